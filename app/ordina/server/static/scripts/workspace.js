// The page's state, and every operation that changes it. Views only read the state and call these operations.

import { ApiError, fetchJson, postForm, sendRequest } from "./api.js";
import { getInputKind, QUESTIONS } from "./questions.js";
import { getAnalysisPath, getFormSchema, isReadingOption, loadSchema, pickOptions } from "./schema.js";
import { loadItem, saveItem } from "./storage.js";

const RECONNECT_DELAY_MILLISECONDS = 2000;
// Options that inspection accepts, but that belong to one question.
const QUESTION_FIELDS = ["metric", "group", "row_weights", "transform", "scale", "strata", "plots", "unranked", "axis"];

/** @returns {Draft} */
function createDraft() {
  return {
    datasetId: null,
    fileNames: {},

    inputOptions: {},
    optionsByQuestion: {},
    question: "map",
  };
}

export const state = {
  draft: createDraft(),
  /** @type {Record<string, File>} Empty for a reopened data set. */
  files: {},
  /** @type {Inspection | null} */
  inspection: null,
  /** @type {Cause[]} */
  inputProblems: [],
  /** @type {Cause[]} */
  runProblems: [],
  /** @type {Job | null} */
  job: null,
  /** @type {{message: string, retry?: () => unknown} | null} */
  failure: null,
  pendingCount: 0,
};

export const changes = new EventTarget();

/** @param {...("draft" | "job" | "status")} parts */
function notifyViews(...parts) {
  for (const part of parts) changes.dispatchEvent(new Event(part));
}

let queue = Promise.resolve();

/**
 * Run operations one at a time, so that a slow response cannot overwrite a later edit. A failure is shown with a
 * button that repeats the operation.
 * @param {() => Promise<unknown>} operation
 */
function enqueueOperation(operation) {
  state.pendingCount += 1;
  notifyViews("status");
  queue = queue.then(async () => {
    state.failure = null;
    try {
      await operation();
    } catch (error) {
      state.failure = { message: /** @type {Error} */ (error).message, retry: () => enqueueOperation(operation) };
    }
    state.pendingCount -= 1;
    notifyViews("status");
    if (!state.pendingCount) notifyViews("draft");
  });
  return queue;
}

/**
 * @param {unknown} error
 * @returns {Cause[]} The causes of an error in the input. Any other error is thrown again.
 */
function getInputCauses(error) {
  if (error instanceof ApiError && [400, 413, 422].includes(error.problem.status)) return error.causes;
  throw error;
}

/** @param {unknown} error */
function isNotFound(error) {
  return error instanceof ApiError && error.problem.status === 404;
}

async function saveWork() {
  await saveItem("work", { draft: state.draft, jobId: state.job?.id });
}

export function restoreWork() {
  return enqueueOperation(async () => {
    await loadSchema();
    const { draft, jobId } = (await loadItem("work")) ?? {};
    Object.assign(state, { draft: draft ?? createDraft(), files: (await loadItem("files")) ?? {} });
    await inspectInput();
    if (!jobId) return;
    await fetchJson(`v1/jobs/${jobId}`).then(showJob, (error) => isNotFound(error) || Promise.reject(error));
  });
}

/**
 * Start again from new files, or with `keepsOptions`, change the metadata of the current ones.
 * @param {Record<string, File>} files
 * @param {Partial<Draft>} presets
 */
export function openFiles(files, presets = {}, keepsOptions = false) {
  return enqueueOperation(async () => {
    await loadSchema();
    const copies = Object.entries(files).map(async ([name, file]) => [name, await copyFile(file)]);
    state.files = Object.fromEntries(await Promise.all(copies));
    if (!keepsOptions) {
      state.draft = { ...createDraft(), ...structuredClone(presets) };
      showJob(null);
    }
    const { inputOptions } = state.draft;
    for (const name of Object.keys(inputOptions).filter((name) => name.startsWith("metadata_")))
      delete inputOptions[name];
    state.draft.fileNames = Object.fromEntries(Object.entries(files).map(([name, file]) => [name, file.name]));
    await saveItem("files", state.files);
    if (keepsOptions) await discardDataset();
    await inspectInput();
    await saveWork();
  });
}

/** @param {Partial<Draft>} draft */
async function openDraft(draft) {
  if (draft.datasetId !== state.draft.datasetId) {
    state.files = {};
    await saveItem("files", undefined);
  }
  state.draft = { ...createDraft(), ...draft };
  await inspectInput();
}

/** @param {DatasetSummary} dataset */
export function openDataset(dataset) {
  return enqueueOperation(async () => {
    await openDraft(
      (await loadItem(`draft:${dataset.id}`)) ?? { datasetId: dataset.id, fileNames: { file: dataset.name ?? "data" } },
    );
    showJob(null);
    await saveWork();
  });
}

/** @param {Job} job */
export function openJob(job) {
  return enqueueOperation(async () => {
    await openDraft((await loadItem(`run:${job.id}`))?.draft ?? {});
    showJob(job);
    await saveWork();
  });
}

/** Delete the data set that a change of metadata replaces, unless a result refers to it. */
async function discardDataset() {
  const { datasetId } = state.draft;
  if (datasetId && !(await loadItem(`has-results:${datasetId}`))) await deleteResource("datasets", datasetId);
  state.draft.datasetId = null;
}

/**
 * @param {"datasets" | "jobs"} collection
 * @param {string} id
 */
async function deleteResource(collection, id) {
  await sendRequest(`v1/${collection}/${id}`, { method: "DELETE" }).catch(
    (error) => isNotFound(error) || Promise.reject(error),
  );
  for (const prefix of ["run", "draft", "has-results"]) await saveItem(`${prefix}:${id}`, undefined);
}

/**
 * @param {"datasets" | "jobs"} collection
 * @param {string} id
 */
export function deleteStoredItem(collection, id) {
  return enqueueOperation(async () => {
    await deleteResource(collection, id);
    if (id === state.draft.datasetId) await openDraft({});
    if (id === state.job?.id) showJob(null);
    await saveWork();
  });
}

/** Store the files if they have no data set, and ask the service how it reads the input under the current options. */
async function inspectInput() {
  const { draft, files } = state;
  state.runProblems = state.inputProblems = [];
  try {
    if (!draft.datasetId) state.inspection = null;
    if (!draft.datasetId && !files.file) return;
    const readingOptions = Object.entries(draft.inputOptions).filter(([name]) => isReadingOption(name));
    const { tree: _, ...tables } = files;
    draft.datasetId ??= (await postForm("v1/datasets", Object.fromEntries(readingOptions), tables)).id;
    state.inspection = await requestInspection(draft.inputOptions);
    if (!QUESTIONS[draft.question].analyses[getInputKind(state.inspection)]) draft.question = "map";
    // Some problems depend on the metric and the group.
    state.inputProblems = (await requestInspection(getRunOptions())).problems ?? [];
    await saveItem(`draft:${draft.datasetId}`, draft);
  } catch (error) {
    if (!isNotFound(error)) {
      state.inputProblems = getInputCauses(error);
      return;
    }
    draft.datasetId = null; // It was deleted elsewhere, or belongs to another key.
    await inspectInput();
  }
}

/**
 * @param {Options} options
 * @returns {Promise<Inspection>}
 */
function requestInspection(options) {
  const fields = { ...pickOptions(options, "v1/inspect"), dataset: state.draft.datasetId };
  return postForm("v1/inspect", fields, getMetricFiles(options));
}

/** @param {Options} options */
export function needsTree(options) {
  return String(options.metric).endsWith("unifrac");
}

/**
 * @param {Options} options
 * @returns {Record<string, File>} The files that the metric needs, which a data set does not hold.
 */
function getMetricFiles(options) {
  return needsTree(options) && state.files.tree ? { tree: state.files.tree } : {};
}

/** @param {File} file */
export function setTree(file) {
  return enqueueOperation(async () => {
    state.files.tree = await copyFile(file);
    state.draft.fileNames.tree = file.name;
    await saveItem("files", state.files);
    await applyOptions({});
  });
}

/** @param {File} file A chosen file becomes unreadable when it changes on disk, so its content is copied. */
async function copyFile(file) {
  return new File([await file.arrayBuffer()], file.name);
}

export function getRunPath() {
  const { analyses } = QUESTIONS[state.draft.question];
  return getAnalysisPath(analyses[getInputKind(/** @type {Inspection} */ (state.inspection))]);
}

/** @returns {Options} The user's options for the current question, over the suggested metric and its options. */
export function getRunOptions() {
  const { inputOptions, optionsByQuestion, question } = state.draft;
  const options = { ...inputOptions, ...optionsByQuestion[question] };
  const suggestion = state.inspection?.suggested_metric;
  const usesSuggestion = suggestion && (options.metric ?? suggestion.metric) === suggestion.metric;
  return pickOptions(
    usesSuggestion ? { ...suggestion.options, ...options, metric: suggestion.metric } : options,
    getRunPath(),
  );
}

/** @param {Options} options Null removes an option. */
async function applyOptions(options) {
  const { draft } = state;

  draft.optionsByQuestion[draft.question] ??= {};
  for (const [name, value] of Object.entries(options)) {
    const isShared = name in getFormSchema("v1/inspect") && !QUESTION_FIELDS.includes(name);
    const target = isShared ? draft.inputOptions : draft.optionsByQuestion[draft.question];

    if (value === null) delete target[name];
    else target[name] = value;
  }
  await inspectInput();
  await saveWork();
}

/** @param {Options | (() => Options)} options A function is called once the earlier edits have been applied. */
export function setOptions(options) {
  return enqueueOperation(() => applyOptions(typeof options === "function" ? options() : options));
}

/** @param {string} question */
export function selectQuestion(question) {
  return enqueueOperation(async () => {
    state.draft.question = question;
    await applyOptions({});
  });
}

export function runAnalysis() {
  return enqueueOperation(async () => {
    const options = getRunOptions();
    const { draft } = state;
    try {
      const job = await postForm(
        `${getRunPath()}/jobs`,
        { ...options, dataset: draft.datasetId },
        getMetricFiles(options),
      );
      await saveItem(`run:${job.id}`, { draft, options });
      await saveItem(`has-results:${draft.datasetId}`, true);
      state.runProblems = [];
      showJob(job);
      await saveWork();
    } catch (error) {
      state.runProblems = getInputCauses(error);
    }
  });
}

export function cancelJob() {
  return enqueueOperation(async () => {
    state.job = await fetchJson(`v1/jobs/${state.job?.id}/cancel`, { method: "POST" });
    notifyViews("job");
  });
}

/** @param {Job | null} job */
export function isUnfinished(job) {
  return job?.status === "queued" || job?.status === "running";
}

/** @param {Job | null} job */
function showJob(job) {
  const isFollowed = job?.id === state.job?.id;
  state.job = job;
  notifyViews("job");
  if (job && !isFollowed) followJob(job.id);
}

/**
 * Poll a job while it is shown and unfinished. An outage is reported, and polling continues through it.
 * @param {string} jobId
 */
async function followJob(jobId) {
  let isReconnecting = false;
  while (state.job?.id === jobId && isUnfinished(state.job)) {
    try {
      const job = await fetchJson(`v1/jobs/${jobId}`, { headers: { Prefer: "wait=1" } });
      if (state.job?.id === jobId && isUnfinished(state.job)) state.job = job;
      if (isReconnecting) state.failure = null;
      isReconnecting = false;
      notifyViews("job", "status");
    } catch (error) {
      const { message, problem } = /** @type {ApiError} */ (error);
      isReconnecting = problem.status === 0 || problem.status >= 500;
      state.failure = isReconnecting
        ? { message: `${message} Reconnecting…` }
        : { message, retry: () => followJob(jobId) };
      notifyViews("status");
      if (!isReconnecting) return;
      await new Promise((resolve) => setTimeout(resolve, RECONNECT_DELAY_MILLISECONDS));
    }
  }
}
