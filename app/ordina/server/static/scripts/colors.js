// The colour of each point, and the legend, for one column.

import { createBlock, createElement, createHint, formatCell } from "./dom.js";

export const DEFAULT_COLOR = "#1f6fa8";
const MISSING_COLOR = "#b8c0c8";
const PALETTE = [
  "#0072b2",
  "#e69f00",
  "#009e73",
  "#cc79a7",
  "#56b4e9",
  "#d55e00",
  "#332288",
  "#999933",
  "#882255",
  "#444444",
];
const RAMP_STEP_COUNT = 32;
const MAX_LEGEND_ENTRIES = 100;

/** @param {number} fraction From 0 to 1, in order of increasing lightness. */
function getRampColor(fraction) {
  return `oklch(${(0.32 + 0.52 * fraction).toFixed(3)} 0.13 ${Math.round(305 - 205 * fraction)})`;
}

/**
 * @param {Cell[]} values One for each point.
 * @param {Column} column
 * @returns {{colors: string[], legend: Node}}
 */
export function assignColors(values, column) {
  const isContinuous =
    column.type === "numeric" && values.every((value) => value === null || typeof value === "number");
  return isContinuous ? assignRamp(/** @type {(number | null)[]} */ (values)) : assignPalette(values, column);
}

/** @param {(number | null)[]} values */
function assignRamp(values) {
  const known = values.filter((value) => value !== null);
  const minimum = known.reduce((first, second) => Math.min(first, second), Infinity);
  const maximum = known.reduce((first, second) => Math.max(first, second), -Infinity);
  const steps = Array.from({ length: RAMP_STEP_COUNT + 1 }, (_, step) => getRampColor(step / RAMP_STEP_COUNT));
  const scale = RAMP_STEP_COUNT / (maximum - minimum || 1);
  const colors = values.map((value) => (value === null ? MISSING_COLOR : steps[Math.round((value - minimum) * scale)]));
  const ramp = createBlock("ramp");
  ramp.style.background = `linear-gradient(to right, ${steps.join(", ")})`;
  const range =
    known.length > 0 && createBlock("spread", createHint(formatCell(minimum)), createHint(formatCell(maximum)));
  return {
    colors,
    legend: createElement("div", {}, ramp, range, known.length < values.length && createHint("Grey is missing.")),
  };
}

/**
 * @param {Cell[]} values
 * @param {Column} column
 */
function assignPalette(values, column) {
  const present = new Set(values);
  const sorted = [...present].filter((value) => value !== null).sort(compareCells);
  const levels = [...new Set([...(column.levels ?? []).filter((level) => present.has(level)), ...sorted])];
  /** @param {number} index */
  const getColor = (index) => {
    if (column.type === "ordinal") return getRampColor(index / Math.max(levels.length - 1, 1));
    return PALETTE[index] ?? `hsl(${Math.round((index * 137.5) % 360)}, 60%, ${35 + 12 * (index % 3)}%)`;
  };
  const colorByLevel = new Map(levels.map((level, index) => [level, getColor(index)]));
  if (present.has(null)) colorByLevel.set(null, MISSING_COLOR);
  const entries = [...colorByLevel].slice(0, MAX_LEGEND_ENTRIES).map(([level, color]) => {
    const swatch = createElement("span", { className: "swatch" });
    swatch.style.background = color;
    return createElement("li", {}, swatch, level === null ? "Missing" : formatCell(level));
  });
  const legend = createElement("ul", { className: "legend", ariaLabel: "Legend", tabIndex: 0 }, ...entries);
  return { colors: values.map((value) => colorByLevel.get(value) ?? MISSING_COLOR), legend };
}

const collator = new Intl.Collator("en", { numeric: true });

/**
 * @param {Cell} first
 * @param {Cell} second
 */
function compareCells(first, second) {
  return collator.compare(String(first), String(second));
}
