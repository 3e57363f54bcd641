// What the service offers, read from its OpenAPI document and its list of metrics.

import { fetchJson } from "./api.js";

/** @type {AnalysisResult} */
let openApi = {};
/** @type {{name: string, input: string, description: string}[]} */
let metrics = [];

export async function loadSchema() {
  if (metrics.length) return;
  [openApi, { measures: metrics }] = await Promise.all([fetchJson("docs/openapi.json"), fetchJson("v1/measures")]);
}

/**
 * @param {string} path
 * @returns {FormSchema}
 */
export function getFormSchema(path) {
  const { schema } = openApi.paths[`/${path}`].post.requestBody.content["multipart/form-data"];
  return (schema.$ref ? openApi.components.schemas[schema.$ref.split("/").pop()] : schema).properties;
}

/**
 * @param {string} path
 * @param {string} name
 * @returns {string[]} The values of a query parameter, such as `format`.
 */
export function getQueryChoices(path, name) {
  /** @type {{name: string, schema: FieldSchema}[]} */
  const parameters = openApi.paths[`/${path}`].post.parameters;
  return parameters.find((parameter) => parameter.name === name)?.schema.enum ?? [];
}

/** @param {string} analysis The name that a job has, which is also its route's operation id. */
export function getAnalysisPath(analysis) {
  return (
    Object.keys(openApi.paths)
      .find((path) => openApi.paths[path].post?.operationId === analysis)
      ?.slice(1) ?? ""
  );
}

/** @param {string} input `observations` or `rankings`. */
export function listMetrics(input) {
  return metrics.filter((metric) => metric.input === input);
}

/**
 * Whether an option controls how a file is read. These are the options that exist for each file, apart from the
 * column declarations.
 * @param {string} name
 */
export function isReadingOption(name) {
  const fields = getFormSchema("v1/datasets");
  if (name === "columns" || name === "metadata_columns") return false;
  return name === "input" || name === "items" || (name.startsWith("metadata_") ? name : `metadata_${name}`) in fields;
}

/**
 * @param {Options} options
 * @param {string} path
 * @returns {Options} The options that the route accepts.
 */
export function pickOptions(options, path) {
  const fields = getFormSchema(path);
  return Object.fromEntries(Object.entries(options).filter(([name, value]) => name in fields && value !== null));
}
