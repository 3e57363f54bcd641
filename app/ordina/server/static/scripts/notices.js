// Problems, with a button for each suggestion, and warnings.

import { createBlock, createButton, createElement, formatMessage } from "./dom.js";
import { setOptions } from "./workspace.js";

/**
 * @param {Cause} cause
 * @param {(options: Options) => unknown} applySuggestion
 */
export function createProblem(cause, applySuggestion = setOptions) {
  const buttons = (cause.suggestions ?? []).map(({ message, options }) =>
    createButton(message.replaceAll("`", ""), () => applySuggestion(options)),
  );
  const message = createElement("p", { role: "alert" }, ...formatMessage(cause.message));
  return createBlock("notice error", message, buttons.length > 0 && createBlock("actions", ...buttons));
}

/** @param {Notice} warning */
export function createWarning(warning) {
  return createBlock("notice", createElement("p", {}, ...formatMessage(warning.message)));
}
