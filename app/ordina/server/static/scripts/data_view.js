// Step 1: choosing files, and how the service reads them.

import { sendRequest } from "./api.js";
import { createColumnEditor } from "./column_editor.js";
import {
  createBlock,
  createButton,
  createDetails,
  createElement,
  createFileButton,
  createHint,
  createTable,
  formatCell,
  getElement,
  replaceContent,
} from "./dom.js";
import { createProblem, createWarning } from "./notices.js";
import { createOptionField } from "./option_fields.js";
import { getInputKind } from "./questions.js";
import { getFormSchema, isReadingOption } from "./schema.js";
import { openFiles, state } from "./workspace.js";

const MAX_PREVIEW_COLUMNS = 50;

/** @type {{title: string, description: string, files: Record<string, string>, presets: Partial<Draft>}[]} */
const EXAMPLES = [
  {
    title: "Stream insects",
    description: "Counts of 18 families at 48 sites, with land use and water measurements.",
    files: { file: "streams.csv", metadata: "stream_sites.csv" },
    presets: { optionsByQuestion: { map: { group: "land_use" }, differences: { group: "land_use" } } },
  },
  {
    title: "Library survey",
    description: "300 visitors’ agreement with six statements, with their age and membership.",
    files: { file: "library_survey.csv", metadata: "library_visitors.csv" },
    presets: { question: "segments" },
  },
  {
    title: "Park priorities",
    description: "120 residents’ rankings of six improvements.",
    files: { file: "park_priorities.csv" },
    presets: { question: "consensus", inputOptions: { input: "ranks" } },
  },
];

/** @type {[string, string][]} */
const INPUT_CHOICES = [
  ["observations", "A table with one row per observation"],
  ["long", "A long table of id, variable and value"],
  ["ranks", "Ranks, with one column per item"],
  ["orderings", "Orderings of items from best to worst"],
  ["dissimilarities", "Distances or dissimilarities"],
  ["similarities", "Similarities"],
];

export function renderData() {
  const { draft, inspection } = state;
  if (!draft.fileNames.file || !(draft.datasetId || state.files.file)) {
    replaceContent(getElement("data"), ...createStart());
    return;
  }
  replaceContent(
    getElement("data"),
    createFileSummary(),
    ...state.inputProblems.map((cause) => createProblem(cause)),
    ...(inspection?.warnings ?? []).filter(({ code }) => code !== "doubtful_column").map(createWarning),
    ...(inspection ? createDescription(inspection) : []),
    createReadingOptions(),
  );
}

/** Accept a drop anywhere on the page. A second file is the metadata, as is a file dropped on the metadata button. */
export function listenForDrops() {
  document.ondragover = (event) => {
    event.preventDefault();
    document.body.classList.add("is-dragging");
  };
  document.ondragleave = () => document.body.classList.remove("is-dragging");
  document.ondrop = (event) => {
    event.preventDefault();
    document.body.classList.remove("is-dragging");
    const [file, metadata] = event.dataTransfer?.files ?? [];
    const isMetadata = event.target instanceof Element && event.target.querySelector(":scope > #choose-metadata");
    if (file && isMetadata) setMetadata(file);
    else if (file) openFiles({ file, ...(metadata && { metadata }) });
  };
}

/** @param {File} [metadata] */
function setMetadata(metadata) {
  openFiles({ file: state.files.file, ...(metadata && { metadata }) }, {}, true);
}

function createStart() {
  const dropZone = createBlock(
    "drop-zone",
    createElement("h3", {}, "Drop a file here"),
    createFileButton("choose-file", "Choose a file", (file) => openFiles({ file }), "primary"),
    createHint("A table, rankings or distances: CSV, Excel, SPSS, Stata, Parquet, BIOM, or a survey export."),
  );
  const examples = EXAMPLES.map((example) => {
    const button = createButton("", () => openExample(example), { className: "choice" });
    button.append(
      createElement("strong", {}, example.title),
      createElement("span", { className: "hint" }, example.description),
    );
    return button;
  });
  return [dropZone, createElement("h3", {}, "Or try a simulated example"), createBlock("choices", ...examples)];
}

/** @param {(typeof EXAMPLES)[number]} example */
async function openExample({ files, presets }) {
  const downloads = Object.entries(files).map(async ([field, name]) => [
    field,
    new File([await (await sendRequest(`page/examples/${name}`)).blob()], name),
  ]);
  await openFiles(Object.fromEntries(await Promise.all(downloads)), presets);
}

function createFileSummary() {
  const { draft, inspection, files } = state;
  const facts = inspection ? [`${formatCell(inspection.row_count)} rows`] : [];
  if (inspection?.columns.length) facts.push(`${formatCell(inspection.columns.length)} columns`);
  if (draft.fileNames.metadata) facts.push(`metadata from ${draft.fileNames.metadata}`);
  const buttons = createBlock(
    "actions",
    files.file && !files.metadata && createFileButton("choose-metadata", "Add metadata", setMetadata),
    files.metadata && createButton("Remove metadata", () => setMetadata()),
    createButton("Start again", () => openFiles({})),
  );
  return createBlock(
    "spread",
    createElement("div", {}, createElement("h3", {}, draft.fileNames.file), createHint(facts.join(" · "))),
    buttons,
  );
}

/** @param {Inspection} inspection */
function createDescription(inspection) {
  const { columns, metadata_columns: metadataColumns = [], missing_counts: missingCounts } = inspection;
  const categories = new Map(Object.entries(inspection.categories));
  const usedNames = columns.map(({ name }) => name).filter((name) => Object.hasOwn(missingCounts, name));
  const width = Math.min(Math.max(0, ...inspection.rows.map((row) => row.length)), MAX_PREVIEW_COLUMNS);
  const names = Array.from({ length: width }, (_, index) => usedNames[index] ?? String(index + 1));
  const rows = inspection.rows
    .slice(0, 5)
    .map((row, index) => [inspection.ids[index], ...names.map((_, column) => row[column] ?? null)]);
  const preview = Object.assign(createTable("The first rows", ["id", ...names], rows), { id: "preview" });
  /** @param {Column} column A categorical column's values are listed by frequency, which implies no order. */
  const addLevels = (column) => ({ levels: categories.get(column.name)?.map(({ value }) => value), ...column });
  const hasTypes = getInputKind(inspection) === "observations";
  return [
    preview,
    hasTypes &&
      createDetails(
        "columns",
        `Columns: ${summarizeTypes(columns)}`,
        createColumnEditor("columns", columns.map(addLevels), missingCounts),
      ),
    metadataColumns.length > 0 &&
      createDetails(
        "metadata",
        `Metadata: ${summarizeTypes(metadataColumns)}`,
        createColumnEditor("metadata_columns", metadataColumns.map(addLevels), null),
      ),
  ];
}

/** @param {Column[]} columns */
function summarizeTypes(columns) {
  const groups = Map.groupBy(
    columns.filter(({ type }) => type !== "id"),
    ({ type = "numeric" }) => type,
  );
  return [...groups]
    .map(([type, { length }]) => `${formatCell(length)} ${type === "ignore" ? "left out" : type.replace("_", " ")}`)
    .join(", ");
}

function createReadingOptions() {
  const { inputOptions, fileNames } = state.draft;
  const schemas = getFormSchema("v1/datasets");
  const input = String(inputOptions.input ?? state.inspection?.input ?? "observations");
  const names = Object.keys(schemas).filter((name) => name !== "input" && isReadingOption(name));
  const fields = names
    .filter((name) => fileNames.metadata || !name.startsWith("metadata_") || name === "metadata_sheet")
    .map((name) => createOptionField(name, schemas[name], inputOptions[name]));
  const inputField = createOptionField("input", schemas.input, input, {
    choices: INPUT_CHOICES,
    label: "The file holds",
    description: "",
  });
  const summary = `Read as ${INPUT_CHOICES.find(([value]) => value === input)?.[1].toLowerCase()}`;
  return createDetails("reading-options", summary, createBlock("fields", inputField, ...fields));
}
