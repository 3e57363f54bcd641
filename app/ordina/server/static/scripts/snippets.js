// The curl, Python and command-line equivalents of a run.

import { encodeField, hasKey } from "./api.js";
import { createBlock, createButton, createElement, createTabs } from "./dom.js";
import { FUNCTION_NAMES } from "./questions.js";
import { needsTree } from "./workspace.js";

/** @param {string} text */
function quoteForShell(text) {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/**
 * @param {unknown} value
 * @returns {string}
 */
function formatPython(value) {
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (Array.isArray(value)) return `[${value.map(formatPython).join(", ")}]`;
  if (typeof value !== "object") return JSON.stringify(value);
  return `{${Object.entries(value)
    .map(([key, entry]) => `${JSON.stringify(key)}: ${formatPython(entry)}`)
    .join(", ")}}`;
}

/**
 * @param {string} path
 * @param {Record<string, string>} fileNames
 * @param {Options} options
 */
function formatCurl(path, fileNames, options) {
  const words = [
    `curl ${quoteForShell(new URL(path, document.baseURI).href)}`,
    ...(hasKey() ? ['-H "Authorization: Bearer $ORDINA_KEY"'] : []),
    ...Object.entries(fileNames).map(
      ([field, name]) => `-F ${quoteForShell(`${field}=@${/[",;\\]/.test(name) ? JSON.stringify(name) : name}`)}`,
    ),
    // Unlike -F, --form-string gives no meaning to @, < or ; in a value.
    ...Object.entries(options).map(
      ([name, value]) => `--form-string ${quoteForShell(`${name}=${encodeField(value)}`)}`,
    ),
  ];
  return words.join(" \\\n  ");
}

/**
 * @param {string} analysis
 * @param {Record<string, string>} fileNames
 * @param {Options} options
 */
function formatPythonCall(analysis, { file, ...otherFiles }, options) {
  const keywords = Object.entries({ ...otherFiles, ...options }).map(
    ([name, value]) => `${name}=${formatPython(value)}`,
  );
  const lines = [formatPython(file), ...keywords].map((argument) => `    ${argument},\n`);
  return `import ordina\n\nresult = ordina.${FUNCTION_NAMES[analysis]}(\n${lines.join("")})`;
}

/**
 * @param {string} analysis
 * @param {Record<string, string>} fileNames
 * @param {Options} options
 */
function formatCommand(analysis, { file, ...otherFiles }, options) {
  const flags = Object.entries({ ...otherFiles, ...options }).map(([name, value]) => {
    const flag = name.replaceAll("_", "-");
    if (typeof value === "boolean") return `--${value ? "" : "no-"}${flag}`;
    return `--${flag}=${quoteForShell(encodeField(value))}`;
  });
  const command = `ordina ${analysis.replaceAll("_", "-")} ${quoteForShell(file.startsWith("-") ? `./${file}` : file)}`;
  return [command, ...flags].join(" \\\n  ");
}

/** @param {string} code */
function createCodeBlock(code) {
  const block = createElement("pre", {}, code);
  const button = createButton("Copy", async () => {
    // The Clipboard API exists only on HTTPS and localhost.
    const isCopied = await navigator.clipboard?.writeText(code).then(
      () => true,
      () => false,
    );
    if (!isCopied) getSelection()?.selectAllChildren(block);
    button.textContent = isCopied ? "Copied" : "Selected: press Ctrl+C";
  });
  return createBlock("", block, button);
}

/**
 * @param {string} analysis
 * @param {string} path
 * @param {Run} run
 */
export function createSnippets(analysis, path, { draft, options }) {
  const { tree: _, ...tableNames } = draft.fileNames;
  const fileNames = needsTree(options) ? draft.fileNames : tableNames;
  return createTabs("snippet", [
    ["curl", () => createCodeBlock(formatCurl(path, fileNames, options))],
    ["Python", () => createCodeBlock(formatPythonCall(analysis, fileNames, options))],
    ["Command line", () => createCodeBlock(formatCommand(analysis, fileNames, options))],
  ]);
}
