// The entry point: connects the views to the workspace.

import { promptForKey } from "./api.js";
import { listenForDrops, renderData } from "./data_view.js";
import { createBlock, createButton, createElement, getElement, replaceContent } from "./dom.js";
import { renderQuestion } from "./question_view.js";
import { renderJob } from "./result_view.js";
import { showStoredWork } from "./stored_view.js";
import { changes, restoreWork, state } from "./workspace.js";

function renderStatus() {
  const { failure, pendingCount } = state;
  for (const id of ["data", "question"]) getElement(id).ariaBusy = String(pendingCount > 0);
  const content =
    failure &&
    createBlock(
      "spread",
      createElement("p", {}, failure.message),
      failure.retry && createButton("Try again", failure.retry),
    );
  replaceContent(getElement("banner"), content && createBlock("notice error", content));
}

// Leaving a field applies its value. If that redrew the form while the pointer is down, the click would be lost.
let pointerRelease = Promise.resolve();
addEventListener("pointerdown", (event) => {
  if (event.target instanceof HTMLSelectElement) return; // Its menu consumes the release.
  pointerRelease = new Promise((resolve) => {
    for (const type of ["pointerup", "pointercancel", "keydown"])
      addEventListener(type, () => setTimeout(resolve), { once: true });
  });
});

changes.addEventListener("status", renderStatus);
changes.addEventListener("job", renderJob);
changes.addEventListener("draft", async () => {
  await pointerRelease;
  renderData();
  renderQuestion();
});
addEventListener("unhandledrejection", ({ reason }) => {
  state.failure = { message: reason.message };
  renderStatus();
});

getElement("open-stored").onclick = showStoredWork;
getElement("open-key").onclick = async () => {
  if (await promptForKey("Enter the key that the service’s operator gave you, or leave it empty to forget it."))
    restoreWork();
};
listenForDrops();
restoreWork();
