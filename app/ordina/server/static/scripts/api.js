// Calls of the public API. Paths are relative, so the page works under any path prefix.

import { getElement } from "./dom.js";

const KEY_ITEM = `ordina-key:${document.baseURI}`;

export class ApiError extends Error {
  /** @param {Problem} problem The status is 0 if the service could not be reached. */
  constructor(problem) {
    super(problem.detail);
    this.problem = problem;
  }

  get causes() {
    return this.problem.errors.length ? this.problem.errors : [{ message: this.message }];
  }
}

/**
 * @param {number} status
 * @param {string} detail
 */
export function createApiError(status, detail) {
  return new ApiError({ type: "", status, detail, errors: [] });
}

/** @type {Promise<boolean> | null} */
let keyPrompt = null;

/**
 * Ask for an API key, and resolve to whether one was entered. Concurrent callers share one dialog.
 * @param {string} message
 */
export function promptForKey(message) {
  keyPrompt ??= new Promise((resolve) => {
    const dialog = /** @type {HTMLDialogElement} */ (getElement("key-dialog"));
    const input = /** @type {HTMLInputElement} */ (getElement("key-input"));
    getElement("key-message").textContent = message;
    input.value = dialog.returnValue = "";
    dialog.onclose = () => {
      const isSaved = dialog.returnValue === "save";
      if (isSaved) sessionStorage.setItem(KEY_ITEM, input.value.replace(/[^!-~]/g, ""));
      keyPrompt = null;
      resolve(isSaved);
    };
    dialog.showModal();
  });
  return keyPrompt;
}

export function hasKey() {
  return Boolean(sessionStorage.getItem(KEY_ITEM));
}

/**
 * Send a request, and repeat it with a new key after a 401.
 * @param {string} path
 * @param {RequestInit & {headers?: Record<string, string>}} init
 * @returns {Promise<Response>}
 */
export async function sendRequest(path, init = {}) {
  const key = sessionStorage.getItem(KEY_ITEM);
  const headers = { ...init.headers, ...(key && { Authorization: `Bearer ${key}` }) };
  const response = await fetch(path, { ...init, headers }).catch(throwConnectionError);
  if (response.ok) return response;
  const keyMessage = key
    ? "The service does not accept this key. It may have expired."
    : "This service needs an API key.";
  if (response.status === 401 && (await promptForKey(keyMessage))) return sendRequest(path, init);
  if (response.status === 401) throw createApiError(401, keyMessage);
  if (response.headers.get("Content-Type")?.includes("problem+json")) throw new ApiError(await response.json());
  throw createApiError(response.status, `The service answered with the status ${response.status}.`);
}

/** @returns {never} */
function throwConnectionError() {
  throw createApiError(0, "The service cannot be reached. Your work is kept in this browser.");
}

/**
 * @param {string} path
 * @param {Parameters<typeof sendRequest>[1]} [init]
 */
export async function fetchJson(path, init) {
  return (await sendRequest(path, init)).json().catch(throwConnectionError);
}

/**
 * Fetch JSON, or resolve to null as soon as the body exceeds `maxBytes`.
 * @param {string} path
 * @param {number} maxBytes
 */
export async function fetchBoundedJson(path, maxBytes) {
  const reader = /** @type {ReadableStream<Uint8Array<ArrayBuffer>>} */ ((await sendRequest(path)).body).getReader();
  const chunks = [];
  for (let byteCount = 0; byteCount <= maxBytes;) {
    const { done, value } = await reader.read().catch(throwConnectionError);
    if (done) return JSON.parse(await new Blob(chunks).text());
    chunks.push(value);
    byteCount += value.length;
  }
  await reader.cancel();
  return null;
}

/** @param {unknown} value */
export function encodeField(value) {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/**
 * @param {string} path
 * @param {Options} fields
 * @param {Record<string, File>} files
 */
export function postForm(path, fields, files = {}) {
  const body = new FormData();
  for (const [name, file] of Object.entries(files)) body.append(name, file);
  for (const [name, value] of Object.entries(fields)) {
    if (value !== null && value !== undefined) body.append(name, encodeField(value));
  }
  return fetchJson(path, { method: "POST", body });
}
