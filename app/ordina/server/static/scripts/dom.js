// Element construction. Strings always become text nodes, so users' text is never parsed as markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {NoInfer<Partial<HTMLElementTagNameMap[Tag]>>} properties
 * @param {...Child} children Falsy children are skipped.
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...filterChildren(children));
  return element;
}

/** @param {Child[]} children */
function filterChildren(children) {
  return /** @type {(Node | string)[]} */ (children.filter(Boolean));
}

/** @param {string} id */
export function getElement(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Replace the children, and restore the focus, open sections and scroll positions of elements that have an id.
 * @param {HTMLElement} container
 * @param {...Child} children
 */
export function replaceContent(container, ...children) {
  const focusedId = container.contains(document.activeElement) ? document.activeElement?.id : "";
  const previous = [...container.querySelectorAll("details[id], .table-frame[id]")].map((element) => ({
    id: element.id,
    isOpen: element.hasAttribute("open"),
    scroll: { left: element.scrollLeft, top: element.scrollTop },
  }));
  container.replaceChildren(...filterChildren(children));
  for (const { id, isOpen, scroll } of previous) {
    const element = document.getElementById(id);
    if (element instanceof HTMLDetailsElement) element.open = isOpen;
    else element?.scrollTo(scroll);
  }
  if (focusedId) document.getElementById(focusedId)?.focus({ preventScroll: true });
}

/**
 * @param {string} className
 * @param {...Child} children
 */
export function createBlock(className, ...children) {
  return createElement("div", { className }, ...children);
}

/** @param {...Child} children */
export function createHint(...children) {
  return createElement("p", { className: "hint" }, ...children);
}

/**
 * @param {string} text
 * @param {() => unknown} onclick
 * @param {Partial<HTMLButtonElement>} properties
 */
export function createButton(text, onclick, properties = {}) {
  return createElement("button", { type: "button", onclick, ...properties }, text);
}

/**
 * @param {[value: string, label: string][]} choices
 * @param {string} value
 * @param {(value: string) => unknown} onChange
 * @param {Partial<HTMLSelectElement>} properties
 */
export function createSelect(choices, value, onChange, properties = {}) {
  const options = choices.map(([choice, label]) => new Option(label, choice, false, choice === value));
  const select = createElement("select", properties, ...options);
  select.onchange = () => onChange(select.value);
  return select;
}

/**
 * @param {string} id
 * @param {string} text
 * @param {(file: File) => unknown} onChoose
 */
export function createFileButton(id, text, onChoose, className = "") {
  const input = createElement("input", { type: "file", id, className: "visually-hidden" });
  input.onchange = () => input.files?.[0] && onChoose(input.files[0]);
  return createElement("label", { className: `file-button ${className}` }, input, text);
}

/**
 * @param {string} id
 * @param {string} summary
 * @param {...Child} children
 */
export function createDetails(id, summary, ...children) {
  return createElement("details", { id }, createElement("summary", { id: `${id}-summary` }, summary), ...children);
}

/**
 * A scrollable table. The first cell of each row is its header.
 * @param {string} label
 * @param {string[]} headings
 * @param {(Cell | Node)[][]} rows
 */
export function createTable(label, headings, rows) {
  const classNames = headings.map((_, index) => (rows.some((row) => typeof row[index] === "number") ? "number" : ""));
  // Each column shows as many decimals as its longest number, so that the decimal points align.
  const fractionDigits = headings.map((_, index) =>
    Math.max(
      0,
      ...rows.map(({ [index]: cell }) =>
        typeof cell === "number" ? (/\.(\d{1,3})\d*$/.exec(formatCell(cell))?.[1].length ?? 0) : 0,
      ),
    ),
  );
  const header = headings.map((text, index) =>
    createElement("th", { scope: "col", className: classNames[index] }, text),
  );
  const body = rows.map((row) =>
    createElement(
      "tr",
      {},
      ...row.map((cell, index) =>
        createElement(
          index ? "td" : "th",
          { className: classNames[index] },
          cell instanceof Node ? cell : formatCell(cell, fractionDigits[index]),
        ),
      ),
    ),
  );
  const table = createElement(
    "table",
    {},
    createElement("thead", {}, createElement("tr", {}, ...header)),
    createElement("tbody", {}, ...body),
  );
  return createElement("div", { className: "table-frame", role: "group", ariaLabel: label, tabIndex: 0 }, table);
}

/**
 * Tabs with arrow-key navigation. A panel is built when it is first selected.
 * @param {string} id
 * @param {[label: string, build: () => Node][]} entries
 */
export function createTabs(id, entries) {
  /** @type {Node[]} */
  const contents = [];
  const panel = createElement("div", { role: "tabpanel" });
  const tabs = entries.map(([label], index) =>
    createButton(label, () => selectTab(index), { role: "tab", id: `${id}-${index}` }),
  );
  /** @param {number} selectedIndex */
  function selectTab(selectedIndex) {
    for (const [index, tab] of tabs.entries()) {
      Object.assign(tab, { ariaSelected: String(index === selectedIndex), tabIndex: index === selectedIndex ? 0 : -1 });
    }
    panel.setAttribute("aria-labelledby", tabs[selectedIndex].id);
    contents[selectedIndex] ??= entries[selectedIndex][1]();
    panel.replaceChildren(contents[selectedIndex]);
  }
  const list = createElement("div", { role: "tablist" }, ...tabs);
  list.onkeydown = (event) => {
    const step = { ArrowLeft: tabs.length - 1, ArrowRight: 1 }[event.key];
    if (!step) return;
    const index = (tabs.indexOf(/** @type {HTMLButtonElement} */ (event.target)) + step) % tabs.length;
    selectTab(index);
    tabs[index].focus();
  };
  selectTab(0);
  return createElement("div", {}, list, panel);
}

/** @param {Cell | undefined} cell */
export function formatCell(cell, minimumFractionDigits = 0) {
  if (typeof cell === "boolean") return cell ? "yes" : "no";
  if (typeof cell !== "number") return String(cell ?? "–");
  if (Math.abs(cell) >= 1e15 || (cell && Math.abs(cell) < 1e-4)) return cell.toExponential(2);
  return cell.toLocaleString("en", {
    minimumFractionDigits,
    maximumFractionDigits: Math.abs(cell) < 0.01 ? 4 : 3,
    useGrouping: Math.abs(cell) >= 1e4,
  });
}

/** @type {Record<string, string>} */
const LABELS = {
  bray_curtis: "Bray–Curtis",
  f: "F",
  r_squared: "R²",
  p_value: "p-value",
  adjusted_p_value: "Adjusted p-value",
  kendall_w: "Kendall’s W",
};

/** @param {string} name A field or value name, such as `row_weights`. */
export function formatName(name) {
  if (Object.hasOwn(LABELS, name)) return LABELS[name];
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ").replace("unifrac", "UniFrac");
}

/** @param {string} message Text in which backticks enclose code. */
export function formatMessage(message) {
  return message.split(/`([^`]+)`/).map((part, index) => (index % 2 ? createElement("code", {}, part) : part));
}
