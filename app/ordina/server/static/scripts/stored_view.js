// The dialog that lists stored data sets and results.

import { fetchJson } from "./api.js";
import {
  createBlock,
  createButton,
  createElement,
  createHint,
  formatCell,
  formatName,
  getElement,
  replaceContent,
} from "./dom.js";
import { QUESTIONS } from "./questions.js";
import { loadItem } from "./storage.js";
import { deleteStoredItem, openDataset, openJob, state } from "./workspace.js";

const dialog = /** @type {HTMLDialogElement} */ (getElement("stored-dialog"));

export function showStoredWork() {
  replaceContent(
    getElement("stored"),
    createElement("h3", {}, "Data sets"),
    createList("datasets", describeDataset),
    createElement("h3", {}, "Results"),
    createList("jobs", describeJob),
  );
  dialog.showModal();
}

/** @param {DatasetSummary} dataset */
async function describeDataset(dataset) {
  return {
    title: dataset.name ?? "Unnamed data set",
    detail: `${formatCell(dataset.row_count)} rows`,
    open: () => openDataset(dataset),
  };
}

/** @param {Job} job */
async function describeJob(job) {
  /** @type {Run | undefined} */
  const run = await loadItem(`run:${job.id}`);
  const question = Object.values(QUESTIONS).find(({ analyses }) => Object.values(analyses).includes(job.analysis));
  const title = `${question?.title ?? formatName(job.analysis)}${run ? ` of ${run.draft.fileNames.file}` : ""}`;
  return { title, detail: formatName(job.status), open: () => openJob(job) };
}

/**
 * @template {{id: string, created_at: string}} Item
 * @param {"datasets" | "jobs"} collection
 * @param {(item: Item) => Promise<{title: string, detail: string, open: () => unknown}>} describeItem
 */
function createList(collection, describeItem) {
  const [list, footer] = [
    createElement("ul", { className: "stored-list" }),
    createBlock("actions", createHint("Loading…")),
  ];

  /** @param {Item} item */
  async function createEntry(item) {
    const { title, detail, open } = await describeItem(item);
    const date = new Date(item.created_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    const openItem = () => {
      dialog.close();
      open();
    };
    const deleteItem = async () => {
      if (!confirm(`Delete “${title}” from the service?`)) return;
      await deleteStoredItem(collection, item.id);
      if (state.failure) dialog.close();
      else entry.remove();
    };
    const buttons = [
      createButton("Open", openItem, { ariaLabel: `Open ${title}` }),
      createButton("Delete", deleteItem, { ariaLabel: `Delete ${title}` }),
    ];
    const text = createElement("div", {}, createElement("p", {}, title), createHint(`${detail} · ${date}`));
    const entry = createElement("li", { className: "spread" }, text, createBlock("actions", ...buttons));
    return entry;
  }

  /** @param {string} path */
  async function loadPage(path) {
    try {
      const page = await fetchJson(path);
      list.append(...(await Promise.all(page[collection].map(createEntry))));
      replaceContent(
        footer,
        page.next && createButton("Show more", () => loadPage(page.next)),
        !list.children.length && createHint("None yet."),
      );
    } catch (error) {
      replaceContent(footer, createBlock("notice error", /** @type {Error} */ (error).message));
    }
  }

  loadPage(`v1/${collection}`);
  return createElement("div", {}, list, footer);
}
