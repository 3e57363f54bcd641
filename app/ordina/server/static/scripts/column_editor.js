// The table of columns, with controls to exclude a column, change its type and reorder its levels.

import {
  createBlock,
  createButton,
  createElement,
  createHint,
  createSelect,
  createTable,
  formatCell,
  formatName,
  replaceContent,
} from "./dom.js";
import { setOptions, state } from "./workspace.js";

const TYPES = ["numeric", "ordinal", "binary", "categorical", "multiple_choice", "id"];
const MAX_VISIBLE_COLUMNS = 100;
const MAX_VISIBLE_LEVELS = 6;

/** @type {Record<string, string>} The filter text, by declaration field. */
const filters = {};

/**
 * @param {"columns" | "metadata_columns"} field The option that declares these columns.
 * @param {Column[]} columns
 * @param {Record<string, number> | null} missingCounts
 */
export function createColumnEditor(field, columns, missingCounts) {
  const content = createBlock("stack");
  const isFiltered = columns.length > MAX_VISIBLE_COLUMNS;

  function renderTable() {
    const filter = isFiltered ? (filters[field] ?? "").toLowerCase() : "";
    const matches = [...columns.entries()].filter(([, column]) => column.name.toLowerCase().includes(filter));
    const visible = matches.slice(0, MAX_VISIBLE_COLUMNS);
    const rows = visible.map(([index, column]) => [
      ...createCells(field, column, `${field}-${index}`),
      ...(missingCounts ? [Object.hasOwn(missingCounts, column.name) ? missingCounts[column.name] : null] : []),
    ]);
    const headings = ["Column", "Use", "Type", "Levels", ...(missingCounts ? ["Missing"] : [])];
    const table = Object.assign(createTable(formatName(field), headings, rows), { id: `${field}-table` });
    for (const [index, row] of table.querySelectorAll("tbody tr").entries()) {
      row.classList.toggle("is-excluded", visible[index][1].type === "ignore");
    }
    const isTruncated = matches.length > visible.length;
    replaceContent(
      content,
      table,
      isTruncated && createHint(`The first ${visible.length} of ${formatCell(matches.length)} columns.`),
    );
  }

  const label = "Filter columns by name";
  const search = createElement("input", {
    type: "search",
    id: `${field}-filter`,
    ariaLabel: label,
    placeholder: label,
    value: filters[field] ?? "",
  });
  search.oninput = () => {
    filters[field] = search.value;
    renderTable();
  };
  renderTable();
  return createBlock("stack", isFiltered && search, content);
}

/**
 * Replace the declaration of one column.
 * @param {string} field
 * @param {string} name
 * @param {(declaration: Column | undefined) => Column | null} update Null removes the declaration.
 */
function declareColumn(field, name, update) {
  setOptions(() => {
    const declarations = /** @type {Column[]} */ (state.draft.inputOptions[field] ?? []);
    const updated = update(declarations.find((declaration) => declaration.name === name));
    const others = declarations.filter((declaration) => declaration.name !== name);
    return { [field]: updated ? [...others, updated] : others.length ? others : null };
  });
}

/**
 * @param {string} field
 * @param {Column} column
 * @param {string} id
 */
function createCells(field, column, id) {
  const { name, type = "numeric", levels } = column;
  const isExcluded = type === "ignore";
  const checkbox = createElement("input", {
    type: "checkbox",
    id: `${id}-use`,
    checked: !isExcluded,
    ariaLabel: `Use ${name}`,
  });
  checkbox.onchange = () =>
    declareColumn(field, name, (declaration) => {
      if (!checkbox.checked) return { name, type: "ignore" };
      return declaration ? null : { name, type: "categorical" }; // A column that the file's format excludes needs a type.
    });
  /** @param {string} newType */
  const setType = (newType) =>
    declareColumn(field, name, () => ({
      name,
      type: newType,
      ...(newType === "ordinal" && type !== "binary" && levels && { levels }),
    }));
  /** @type {[string, string][]} */
  const choices = (isExcluded ? [type] : TYPES).map((choice) => [choice, isExcluded ? "Left out" : formatName(choice)]);
  const select = createSelect(choices, type, setType, {
    id: `${id}-type`,
    ariaLabel: `Type of ${name}`,
    disabled: isExcluded,
  });
  const title = createElement("div", {}, name, column.label && createHint(column.label));
  return [title, checkbox, select, type === "ordinal" ? createLevelOrder(field, column, id) : summarizeLevels(levels)];
}

/** @param {Cell[]} levels */
function summarizeLevels(levels = []) {
  const suffix = levels.length > MAX_VISIBLE_LEVELS ? ` and ${levels.length - MAX_VISIBLE_LEVELS} more` : "";
  return (
    levels
      .slice(0, MAX_VISIBLE_LEVELS)
      .map((level) => formatCell(level))
      .join(", ") + suffix
  );
}

/**
 * The levels from low to high. Each has a button that moves it one position later, or the last to the start.
 * @param {string} field
 * @param {Column} column
 * @param {string} id
 */
function createLevelOrder(field, { name, levels = [] }, id) {
  const items = levels.map((level, index) => {
    const isLast = index === levels.length - 1;
    const moved = levels.toSpliced(index, 1).toSpliced(isLast ? 0 : index + 1, 0, level);
    const moveLevel = () =>
      declareColumn(field, name, (declaration) => ({ ...declaration, name, type: "ordinal", levels: moved }));
    const title = `Move ${formatCell(level)} ${isLast ? "to the start" : "later"} in ${name}`;
    const properties = {
      id: `${id}-level-${encodeURIComponent(String(level))}`,
      className: "small",
      ariaLabel: title,
      title,
    };
    return createElement("li", {}, formatCell(level), createButton(isLast ? "↺" : "›", moveLevel, properties));
  });
  return createElement("ol", { className: "levels", ariaLabel: `Levels of ${name}, from low to high` }, ...items);
}
