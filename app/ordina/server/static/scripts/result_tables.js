// The headline numbers and tables of a result. Each appears if the result has its fields.

import { createBlock, createElement, createHint, createTable, formatCell, formatName } from "./dom.js";

const STATISTIC_FIELDS = [
  "stress",
  "stress_p_value",
  "clusters",
  "silhouette",
  "f",
  "r_squared",
  "p_value",
  "kendall_w",
];
const MAX_TABLE_ROWS = 500;
const MAX_MATRIX_SIDE = 40;
const MAX_PROFILE_COLUMNS = 30;

/** @param {AnalysisResult} result */
export function createStatistics(result) {
  /** @type {[string, string][]} */
  const entries = STATISTIC_FIELDS.filter((field) => typeof result[field] === "number").map((field) => [
    field === "clusters" ? "Segments" : formatName(field),
    formatCell(result[field]),
  ]);
  if (result.ids) entries.push(["Rows", formatCell(result.ids.length)]);
  if (result.dropped?.rows.length) entries.push(["Rows dropped", formatCell(result.dropped.rows.length)]);
  if (result.options.metric) entries.push(["Metric", formatName(result.options.metric)]);
  const items = entries.map(([name, value]) =>
    createElement("div", {}, createElement("dt", {}, name), createElement("dd", {}, value)),
  );
  return createElement("dl", { className: "statistics" }, ...items);
}

/**
 * @param {AnalysisResult} result
 * @returns {[string, () => Node][]} Each tab's label and builder.
 */
export function listResultTables(result) {
  /** @type {[unknown, string, () => Node][]} */
  const candidates = [
    [result.profiles, "Profiles", () => createBlock("profiles", ...result.profiles.map(createProfile))],
    [result.candidates, "Number of segments", () => createRecordTable("Counts that were compared", result.candidates)],
    [result.terms, "Tests", () => createTests(result)],
    [result.fits, "Fitted variables", () => createRecordTable("Fit of each variable to the map", result.fits)],
    [result.ordering, "Ranking", () => createConsensus(result)],
    [result.matrix, "Distances", () => createMatrix(result)],
  ];
  return candidates.filter(([field]) => field).map(([, label, build]) => [label, build]);
}

/**
 * A table of the scalar fields of a list of objects.
 * @param {string} title
 * @param {AnalysisResult[]} records
 */
function createRecordTable(title, records) {
  const fields = [...new Set(records.flatMap(Object.keys))].filter((field) =>
    records.every((record) => !(record[field] instanceof Object)),
  );
  const rows = records.slice(0, MAX_TABLE_ROWS).map((record) => fields.map((field) => record[field] ?? null));
  const note =
    records.length > rows.length && createHint(`The first ${rows.length} of ${formatCell(records.length)} rows.`);
  return createBlock("stack", createElement("h3", {}, title), createTable(title, fields.map(formatName), rows), note);
}

/** @param {AnalysisResult} result */
function createTests({ terms, pairwise, dispersion, groups }) {
  return createBlock(
    "stack",
    createRecordTable("Do the groups differ?", terms),
    pairwise && createRecordTable("Pairwise tests", pairwise),
    dispersion &&
      createRecordTable("Do the groups differ in spread?", [
        { test: "Dispersion", f: dispersion.f, p_value: dispersion.p_value },
      ]),
    groups?.length > 0 && createRecordTable("Groups", groups),
  );
}

/** @param {number | null | undefined} fraction */
function formatPercentage(fraction) {
  return typeof fraction === "number" ? `${Math.round(100 * fraction)}%` : "–";
}

/**
 * @param {AnalysisResult} profile
 * @param {number} label
 */
function createProfile(profile, label) {
  /** @type {AnalysisResult[]} */
  const columns = profile.columns.slice(0, MAX_PROFILE_COLUMNS);
  const rows = columns.map(({ name, level, effect_size: effectSize, ...values }) =>
    level === undefined
      ? [name, values.mean, values.overall_mean, effectSize]
      : [
          `${name}: ${level}`,
          formatPercentage(values.fractions[level]),
          formatPercentage(values.overall_fractions[level]),
          effectSize,
        ],
  );
  const title = `Segment ${label}: ${formatCell(profile.size)} rows`;
  return createBlock(
    "stack",
    createElement("h3", {}, title),
    createTable(title, ["Most distinctive first", "Segment", "All rows", "Effect size"], rows),
  );
}

/** @param {AnalysisResult} result */
function createConsensus(result) {
  /** @param {AnalysisResult} consensus */
  const createOrdering = (consensus) => {
    const records = consensus.ordering.map((/** @type {string} */ item, /** @type {number} */ position) => {
      const index = result.items.indexOf(item);
      return {
        item,
        rank: position + 1,
        mean_rank: consensus.mean_ranks[index],
        first_choice: formatPercentage(consensus.first_choice_fractions[index]),
      };
    });
    return createRecordTable(consensus.name ?? "All rankings", records);
  };
  return createBlock("profiles", ...[result, ...(result.groups ?? [])].map(createOrdering));
}

/** @param {AnalysisResult} result */
function createMatrix(result) {
  /** @type {string[]} */
  const ids = result.ids.slice(0, MAX_MATRIX_SIDE);
  const rows = ids.map((id, index) => [id, ...result.matrix[index].slice(0, MAX_MATRIX_SIDE)]);
  const note =
    result.ids.length > ids.length &&
    createHint(`The first ${ids.length} rows and columns. The download has all of them.`);
  return createBlock("stack", createTable("Distances", ["id", ...ids], rows), note);
}
