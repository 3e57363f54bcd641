// Step 2: the question and its options.

import {
  createBlock,
  createButton,
  createDetails,
  createElement,
  createFileButton,
  formatMessage,
  formatName,
  getElement,
  replaceContent,
} from "./dom.js";
import { createProblem } from "./notices.js";
import { createOptionField } from "./option_fields.js";
import { getInputKind, QUESTIONS } from "./questions.js";
import { getFormSchema, isReadingOption, listMetrics } from "./schema.js";
import { getRunOptions, getRunPath, needsTree, runAnalysis, selectQuestion, setTree, state } from "./workspace.js";

const COLUMN_FIELDS = ["group", "strata", "plots", "row_weights"];
const HIDDEN_FIELDS = /^(dataset|save_model|columns|initial|shepard|(queries|metadata)_.*)$/;
/** @type {Record<string, {label: string, description: string}>} Shorter texts for the options that every user sees. */
const MAIN_FIELD_TEXTS = {
  group: { label: "Group", description: "A column that assigns each row to a group." },
  strata: { label: "Blocks", description: "Rows are compared only within their block, such as a site." },
  pairwise: { label: "Pairwise tests", description: "Also test every two groups." },
  clusters: { label: "Number of segments", description: "Leave it empty to choose it from the data." },
  row_weights: { label: "Row weights", description: "A column of survey weights or counts." },
};

export function renderQuestion() {
  const { inspection, draft } = state;
  getElement("question-section").hidden = !inspection;
  if (!inspection) return;
  const question = QUESTIONS[draft.question];
  const schemas = getFormSchema(getRunPath());
  const options = getRunOptions();
  const hasMetric = getInputKind(inspection) !== "dissimilarities";
  const names = Object.keys(schemas).filter(
    (name) =>
      schemas[name].format !== "binary" &&
      !isReadingOption(name) &&
      !HIDDEN_FIELDS.test(name) &&
      (name !== "metric" || hasMetric),
  );
  /** @param {string} name */
  const createField = (name) =>
    createOptionField(name, schemas[name], options[name], describeField(name, options, inspection));
  const mainNames = question.mainFields.filter((name) => names.includes(name));
  const advancedNames = names.filter((name) => !mainNames.includes(name));
  const setNames = advancedNames.filter((name) => name in options).map((name) => formatName(name).toLowerCase());
  const suggestion = inspection.suggested_metric;
  const hasProblems = state.inputProblems.length > 0;
  replaceContent(
    getElement("question"),
    createQuestionChoices(inspection),
    createBlock("fields", ...mainNames.map(createField)),
    needsTree(options) &&
      createBlock(
        "actions",
        createFileButton("choose-tree", "Choose a tree (Newick)", setTree),
        state.files.tree?.name,
      ),
    suggestion &&
      mainNames.includes("metric") &&
      createBlock(
        "notice information",
        createElement(
          "p",
          {},
          createElement("strong", {}, `Suggested: ${formatName(suggestion.metric)}. `),
          ...formatMessage(suggestion.reason),
        ),
      ),
    createDetails(
      "advanced",
      `Advanced options${setNames.length ? ` (set: ${setNames.join(", ")})` : ""}`,
      createBlock("fields", ...advancedNames.map(createField)),
    ),
    ...state.runProblems.map((cause) => createProblem(cause)),
    createBlock(
      "actions",
      createButton(question.action, runAnalysis, { id: "run", className: "primary" }),
      hasProblems && createElement("a", { href: "#data-heading" }, "Step 1 has open questions about the data."),
    ),
  );
}

/** @param {Inspection} inspection */
function createQuestionChoices(inspection) {
  const choices = Object.entries(QUESTIONS).map(([name, { title, description, analyses }]) => {
    const disabled = !analyses[getInputKind(inspection)];
    const properties = { type: "radio", name: "question", id: `question-${name}`, className: "visually-hidden" };
    const radio = createElement("input", {
      ...properties,
      disabled,
      checked: name === state.draft.question,
      onchange: () => selectQuestion(name),
    });
    const text = disabled ? `Needs ${Object.keys(analyses).join(" or ")} as the input.` : description;
    return createElement(
      "label",
      { className: "choice" },
      radio,
      createElement("strong", {}, title),
      createElement("span", { className: "hint" }, text),
    );
  });
  return createElement("fieldset", { className: "choices", ariaLabel: "Question" }, ...choices);
}

/**
 * The choices and texts that the OpenAPI document cannot give, because they depend on the input.
 * @param {string} name
 * @param {Options} options
 * @param {Inspection} inspection
 * @returns {Parameters<typeof createOptionField>[3]}
 */
function describeField(name, options, inspection) {
  const inputKind = getInputKind(inspection);
  if (name === "metric") {
    const metrics = listMetrics(inputKind);
    /** @type {[string, string][]} */
    const choices = metrics.map((metric) => [metric.name, formatName(metric.name)]);
    if (!inspection.suggested_metric) choices.unshift(["", "Default"]);
    return { choices, description: metrics.find((metric) => metric.name === options.metric)?.description };
  }
  if (!COLUMN_FIELDS.includes(name)) return MAIN_FIELD_TEXTS[name];
  const columns = [...(inspection.metadata_columns ?? []), ...(inputKind === "observations" ? inspection.columns : [])];
  const candidates = columns.filter(({ type }) => type !== "id" && (name !== "row_weights" || type === "numeric"));
  const columnNames = new Set([...candidates.slice(0, 1000).map((column) => column.name), String(options[name] ?? "")]);
  columnNames.delete("");
  return {
    ...MAIN_FIELD_TEXTS[name],
    choices: [["", "None"], ...[...columnNames].map((text) => /** @type {[string, string]} */ ([text, text]))],
  };
}
