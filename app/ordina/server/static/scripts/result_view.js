// Step 3: the progress of a job, and its result.

import { ApiError, fetchBoundedJson, sendRequest } from "./api.js";
import {
  createBlock,
  createButton,
  createDetails,
  createElement,
  createHint,
  createTabs,
  formatCell,
  formatName,
  getElement,
  replaceContent,
} from "./dom.js";
import { createMapExplorer } from "./map_explorer.js";
import { purgeMaps } from "./map_plot.js";
import { createProblem, createWarning } from "./notices.js";
import { createStatistics, listResultTables } from "./result_tables.js";
import { getAnalysisPath, getQueryChoices } from "./schema.js";
import { createSnippets } from "./snippets.js";
import { loadItem } from "./storage.js";
import { cancelJob, isUnfinished, runAnalysis, setOptions, state } from "./workspace.js";

const MAX_MATRIX_BYTES = 8e6;
const MAX_RESULT_BYTES = 4e8;
/** @type {Record<string, string>} */
const DOWNLOAD_LABELS = {
  html: "Report",
  xlsx: "Tables (Excel)",
  csv: "Table (CSV)",
  png: "Figure (PNG)",
  svg: "Figure (SVG)",
  pdf: "Figure (PDF)",
  json: "JSON",
};
const IMAGE_FORMATS = ["png", "svg", "pdf"];

let renderedKey = "";

export function renderJob() {
  const { job } = state;
  getElement("result-section").hidden = !job;
  replaceContent(getElement("progress"), job && isUnfinished(job) && createProgress(job));
  const key = job ? `${job.id} ${isUnfinished(job) || job.status}` : "";
  if (key === renderedKey) return;
  const isNewJob = !renderedKey.startsWith(job?.id ?? "");
  renderedKey = key;
  purgeMaps();
  replaceContent(getElement("result"));
  if (isNewJob) {
    getElement("result-heading").focus({ preventScroll: true });
    getElement("result-section").scrollIntoView();
  }
  if (job?.error)
    replaceContent(
      getElement("result"),
      ...new ApiError(job.error).causes.map((cause) => createProblem(cause, rerunWithOptions)),
    );
  else if (job?.status === "cancelled")
    replaceContent(getElement("result"), createElement("p", {}, "The analysis was cancelled."));
  else if (job?.status === "succeeded")
    replaceContent(
      getElement("result"),
      loadContent(() => createResult(job)),
    );
}

/** @param {Options} options */
async function rerunWithOptions(options) {
  await setOptions(options);
  if (state.inspection) await runAnalysis();
}

/** @param {Job} job */
function createProgress({ progress: { fraction, stage, best_stress: stress } }) {
  const text = `${formatName(stage)}${stress === null ? "" : `, lowest stress ${formatCell(stress)}`}`;
  const bar = createElement("progress", { ariaLabel: "Progress", ...(fraction > 0 && { value: fraction }) });
  return createBlock(
    "stack",
    createBlock("spread", createElement("p", {}, text), createButton("Cancel", cancelJob, { id: "cancel" })),
    bar,
  );
}

/**
 * Return a container that shows a placeholder, and then the content or the reason why it could not be loaded.
 * @param {() => Promise<Node>} createContent
 */
function loadContent(createContent) {
  const container = createBlock("stack");
  async function load() {
    replaceContent(container, createHint("Loading…"));
    try {
      replaceContent(container, await createContent());
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      const retry = error.problem.status !== 422 && createBlock("actions", createButton("Try again", load));
      replaceContent(container, ...error.causes.map((cause) => createProblem(cause, rerunWithOptions)), retry);
    }
  }
  load();
  return container;
}

/** @param {Job} job */
async function createResult(job) {
  const path = getAnalysisPath(job.analysis);
  /** @type {Run | undefined} */
  const run = await loadItem(`run:${job.id}`);
  /** @type {AnalysisResult | null} */
  const result = await fetchBoundedJson(
    `v1/jobs/${job.id}/result`,
    path.endsWith("distances") ? MAX_MATRIX_BYTES : MAX_RESULT_BYTES,
  );
  const plots = getQueryChoices(path, "plot");
  const selection = { plot: plots[0] };
  /** @type {[string, () => Node][]} */
  const tabs = [];
  if (result?.coordinates) tabs.push(["Map", () => createMapExplorer(result, run?.draft.datasetId ?? null)]);
  tabs.push(...(result ? listResultTables(result) : []));
  for (const plot of plots) {
    const isMain = plot === plots[0];
    tabs.push([isMain ? "Figure" : `${formatName(plot)} plot`, () => loadContent(() => createFigure(job, plot))]);
  }
  const views = tabs.length
    ? createTabs("view", tabs)
    : createHint("The result is too large to show here. Download it below.");
  // Figure downloads follow the selected tab.
  const selectPlot = () => {
    const index = [...views.querySelectorAll("[role=tab]")].findIndex((tab) => tab.ariaSelected === "true");
    selection.plot = plots[index - (tabs.length - plots.length)] ?? plots[0];
  };
  const status = createBlock("stack");
  const buttons = Object.keys(DOWNLOAD_LABELS)
    .filter((format) => getQueryChoices(path, "format").includes(format))
    .map((format) =>
      createButton(DOWNLOAD_LABELS[format], () => {
        selectPlot();
        replaceContent(
          status,
          loadContent(() => downloadResult(job, format, IMAGE_FORMATS.includes(format) ? selection.plot : "")),
        );
      }),
    );
  return createBlock(
    "stack",
    result && createStatistics(result),
    ...(result?.warnings ?? []).map(createWarning),
    views,
    createElement("h3", {}, "Download"),
    createBlock("actions", ...buttons),
    status,
    run &&
      createDetails(
        "snippets",
        "Repeat this with curl, Python or the command line",
        createSnippets(job.analysis, path, run),
      ),
  );
}

/**
 * @param {Job} job
 * @param {string} format
 * @param {string} plot
 */
async function fetchFile(job, format, plot) {
  const response = await sendRequest(
    `v1/jobs/${job.id}/result?${new URLSearchParams({ format, ...(plot && { plot }) })}`,
  );
  return URL.createObjectURL(await response.blob());
}

/**
 * @param {Job} job
 * @param {string} plot
 */
async function createFigure(job, plot) {
  const image = createElement("img", {
    className: "figure",
    alt: `${formatName(plot)} plot`,
    src: await fetchFile(job, "svg", plot),
  });
  image.onload = () => URL.revokeObjectURL(image.src);
  return image;
}

/**
 * @param {Job} job
 * @param {string} format
 * @param {string} plot
 */
async function downloadResult(job, format, plot) {
  const download = `${job.analysis}${plot && `-${plot}`}.${format}`;
  const link = createElement("a", { href: await fetchFile(job, format, plot), download });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  return createElement("p", { className: "hint", role: "status" }, `Downloaded ${download}.`);
}
