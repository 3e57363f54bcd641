// Form controls, generated from the field schemas of the OpenAPI document.

import { encodeField } from "./api.js";
import { createElement, createSelect, formatMessage, formatName } from "./dom.js";
import { setOptions } from "./workspace.js";

/**
 * @param {string} name
 * @param {FieldSchema} schema
 * @param {unknown} value
 * @param {{choices?: [string, string][], label?: string, description?: string}} overrides
 */
export function createOptionField(name, schema, value, overrides = {}) {
  const { label = formatName(name), description = schema.description ?? "" } = overrides;
  const control = createControl(name, schema, value, overrides.choices);
  const hint = createElement("span", { className: "hint", id: `hint-${name}` }, ...formatMessage(description));
  control.setAttribute("aria-describedby", hint.id);
  return createElement(
    "div",
    { className: "field" },
    createElement("label", { htmlFor: control.id }, label),
    control,
    hint,
  );
}

/**
 * @param {string} name
 * @param {FieldSchema} schema
 * @param {unknown} value
 * @param {[string, string][] | undefined} choices
 */
function createControl(name, schema, value, choices) {
  const id = `option-${name}`;
  const text = formatValue(value);
  /** @param {string} newText */
  const setValue = (newText) => setOptions({ [name]: newText === "" ? null : parseValue(newText, schema) });
  if (choices) return createSelect(choices, text, setValue, { id });
  /** @type {[string, string][] | undefined} */
  const values =
    schema.type === "boolean"
      ? [
          ["true", "Yes"],
          ["false", "No"],
        ]
      : schema.enum?.map((choice) => [choice, formatName(choice)]);
  if (values) return createSelect([["", "Default"], ...values], text, setValue, { id });
  const isNumber = schema.type === "integer" || schema.type === "number";
  const placeholder = schema.items?.enum?.join(", ") ?? "Default";
  const input = createElement("input", {
    id,
    type: isNumber ? "number" : "text",
    step: "any",
    value: text,
    placeholder,
  });
  input.onchange = () => setValue(input.value.trim());
  return input;
}

/** @param {unknown} value */
function formatValue(value) {
  if (value === undefined) return "";
  const isPlainList = Array.isArray(value) && value.every((entry) => /^[\w.*+-]+$/.test(String(entry)));
  return isPlainList ? value.join(",") : encodeField(value);
}

/**
 * Convert numbers and booleans. Lists stay text, which the service splits.
 * @param {string} text
 * @param {FieldSchema} schema
 */
function parseValue(text, schema) {
  if (schema.type === "boolean") return text === "true";
  return schema.type === "integer" || schema.type === "number" ? Number(text) : text;
}
