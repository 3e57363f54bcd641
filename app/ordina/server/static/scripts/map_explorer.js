// The interactive map: colour by a column, search by id, and a row's values on hover.

import { assignColors, DEFAULT_COLOR } from "./colors.js";
import { DatasetValues } from "./dataset_values.js";
import {
  createBlock,
  createButton,
  createElement,
  createHint,
  createSelect,
  formatCell,
  replaceContent,
} from "./dom.js";
import { MapPlot } from "./map_plot.js";

const MAX_TOOLTIP_VALUES = 10;
const MAX_COLOR_CHOICES = 1000;
const HOVER_DELAY_MILLISECONDS = 80;

/**
 * @param {AnalysisResult} result
 * @param {string | null} datasetId The source of the rows' values, if it is known.
 */
export function createMapExplorer(result, datasetId) {
  const plot = new MapPlot(result.ids, result.coordinates);
  const dataset = datasetId && result.options.axis !== "columns" ? new DatasetValues(datasetId) : null;
  /** @param {number} index */
  const describeRow = (index) => createRowDescription(result, dataset, index);
  const tooltip = createElement("div", { className: "tooltip", role: "tooltip", hidden: true });
  const zoomButtons = createBlock(
    "actions",
    createButton("+", () => plot.zoom(0.5), { ariaLabel: "Zoom in" }),
    createButton("−", () => plot.zoom(2), { ariaLabel: "Zoom out" }),
    createButton("Reset view", () => plot.draw(true)),
  );
  listenForHover(plot, tooltip, describeRow);
  const controls = createBlock(
    "stack",
    createColorControl(plot, result, dataset),
    createAxisControl(plot),
    createSearch(plot, describeRow),
    zoomButtons,
    createHint("Drag on the map to zoom. Point at a row for its values."),
  );
  return createBlock("map-layout", createBlock("map-frame", plot.element, tooltip), controls);
}

/**
 * @param {MapPlot} plot
 * @param {AnalysisResult} result
 * @param {DatasetValues | null} dataset
 */
function createColorControl(plot, result, dataset) {
  /** @type {{column: Column, getValues: () => Promise<Cell[]> | Cell[]}[]} */
  const variables = [];
  if (result.labels) variables.push({ column: { name: "Segment" }, getValues: () => result.labels });
  if (result.point_stress)
    variables.push({ column: { name: "Share of stress", type: "numeric" }, getValues: () => result.point_stress });
  const [field, legend] = [createElement("label", { className: "field" }), createBlock("stack")];
  let latestChoice = "";

  /** @param {string} choice An index into `variables`, or empty for one colour. */
  async function applyColors(choice, resetsZoom = false) {
    latestChoice = choice;
    try {
      const variable = choice ? variables[Number(choice)] : null;
      const assignment = variable && assignColors(await variable.getValues(), variable.column);
      if (choice !== latestChoice) return;
      plot.colors = assignment?.colors ?? plot.ids.map(() => DEFAULT_COLOR);
      await plot.draw(resetsZoom);
      replaceContent(legend, assignment?.legend);
    } catch (error) {
      replaceContent(legend, createBlock("notice error", /** @type {Error} */ (error).message));
    }
  }

  async function loadColumns() {
    // The map does not need its data set, which may have been deleted.
    const columns = (await dataset?.listColumns().catch(() => null)) ?? [];
    for (const column of sortMetadataFirst(columns, (entry) => entry).slice(0, MAX_COLOR_CHOICES)) {
      variables.push({
        column,
        getValues: () => /** @type {DatasetValues} */ (dataset).getColumnValues(column.name, result.ids),
      });
    }
    const initialIndex = result.labels
      ? 0
      : variables.findLastIndex(({ column }) => column.name === result.options.group);
    const initialChoice = initialIndex < 0 ? "" : String(initialIndex);
    /** @type {[string, string][]} */
    const choices = variables.map(({ column }, index) => [String(index), column.name]);
    replaceContent(
      field,
      "Colour by",
      createSelect([["", "Nothing"], ...choices], initialChoice, applyColors, { id: "color" }),
    );
    await applyColors(initialChoice, true);
  }

  loadColumns();
  return createBlock("stack", field, legend);
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => Column} getColumn
 */
function sortMetadataFirst(items, getColumn) {
  return items.toSorted(
    (first, second) => Number(getColumn(second).source === "metadata") - Number(getColumn(first).source === "metadata"),
  );
}

/** @param {MapPlot} plot */
function createAxisControl(plot) {
  const axes = [...plot.coordinates[0].keys()];
  if (axes.length < 3) return null;
  /** @type {[string, string][]} */
  const choices = axes.flatMap((first) =>
    axes
      .slice(first + 1)
      .map((second) => /** @type {[string, string]} */ ([`${first},${second}`, `${first + 1} and ${second + 1}`])),
  );
  const select = createSelect(choices, "0,1", (choice) => {
    plot.axes = choice.split(",").map(Number);
    plot.draw(true);
  });
  return createElement("label", { className: "field" }, "Axes", select);
}

/**
 * @param {MapPlot} plot
 * @param {(index: number) => Node} describeRow
 */
function createSearch(plot, describeRow) {
  const input = createElement("input", { type: "search", id: "search", placeholder: plot.ids[0] });
  const output = createElement("div", { role: "status" });
  input.oninput = () => {
    const text = input.value.trim();
    const lowercaseText = text.toLowerCase();
    const exactIndex = plot.ids.indexOf(text);
    const index =
      exactIndex >= 0 || !text ? exactIndex : plot.ids.findIndex((id) => id.toLowerCase().includes(lowercaseText));
    replaceContent(output, index >= 0 ? describeRow(index) : text && createHint("No id matches."));
    if ((plot.selectedIndex ?? -1) !== index) plot.selectPoint(index < 0 ? null : index);
  };
  return createBlock("stack", createElement("label", { className: "field" }, "Find an id", input), output);
}

/**
 * @param {MapPlot} plot
 * @param {HTMLElement} tooltip
 * @param {(index: number) => Node} describeRow
 */
function listenForHover(plot, tooltip, describeRow) {
  /** @type {number | undefined} */
  let timer;
  const hideTooltip = () => {
    clearTimeout(timer);
    tooltip.hidden = true;
  };
  /** @param {MouseEvent} event */
  const showTooltip = (event) => {
    const index = plot.findPoint(event);
    tooltip.hidden = index === null;
    if (index === null) return;
    const frame = plot.element.getBoundingClientRect();
    const [left, top] = [event.clientX - frame.left, event.clientY - frame.top];
    const [isRight, isLow] = [left > frame.width / 2, top > frame.height / 2];
    tooltip.style.inset = `${top}px auto auto ${left}px`;
    tooltip.style.translate = `${isRight ? "calc(-100% - 12px)" : "12px"} ${isLow ? "calc(-100% - 12px)" : "12px"}`;
    tooltip.replaceChildren(describeRow(index));
  };
  plot.element.onpointermove = plot.element.onclick = (event) => {
    clearTimeout(timer);
    timer = setTimeout(showTooltip, HOVER_DELAY_MILLISECONDS, event);
  };
  plot.element.onmouseleave = hideTooltip;
}

/**
 * @param {AnalysisResult} result
 * @param {DatasetValues | null} dataset
 * @param {number} index
 */
function createRowDescription(result, dataset, index) {
  const list = createElement("dl", { className: "row-values" });
  /**
   * @param {string} name
   * @param {Cell} value
   */
  const appendValue = (name, value) =>
    list.append(createElement("dt", {}, name), createElement("dd", {}, formatCell(value)));
  if (result.labels) appendValue("Segment", result.labels[index]);
  const description = createElement("div", {}, createElement("strong", {}, result.ids[index]), list);
  dataset?.getRowValues(result.ids[index]).then(
    (entries) => {
      // In a wide table of counts, the nonzero cells are the informative ones.
      const informative = entries.length > MAX_TOOLTIP_VALUES ? entries.filter(([, value]) => value !== 0) : entries;
      const shown = sortMetadataFirst(informative, ([column]) => column).slice(0, MAX_TOOLTIP_VALUES);
      for (const [column, value] of shown) appendValue(column.name, value);
      if (shown.length < entries.length)
        description.append(createHint(`and ${formatCell(entries.length - shown.length)} more columns`));
    },
    () => description.append(createHint("The row’s values are not available.")),
  );
  return description;
}
