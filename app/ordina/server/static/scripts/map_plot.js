// A zoomable scatter plot on Plotly.
//
// Plotly's WebGL traces need `eval`, which the content security policy forbids, and its SVG traces are slow past a few
// thousand points. A larger map is therefore painted on a canvas, which Plotly shows as an image between its axes.

import { createApiError } from "./api.js";
import { createElement } from "./dom.js";
import { paintPoints } from "./raster.js";

const MAX_SVG_POINTS = 2000;
const MAX_LABELLED_POINTS = 30;
const HOVER_RADIUS_PIXELS = 14;
const CONFIG = { displayModeBar: false, responsive: true, doubleClick: "reset", showTips: false };

/** @type {Promise<unknown> | null} */
let plotlyLoading = null;

function loadPlotly() {
  plotlyLoading ??= new Promise((resolve, reject) => {
    const onerror = () => {
      plotlyLoading = null;
      reject(createApiError(0, "The plotting library could not be loaded from the service."));
    };
    document.head.append(createElement("script", { src: "page/plotly.min.js", onload: resolve, onerror }));
  });
  return plotlyLoading;
}

/** @type {HTMLElement[]} */
const plotElements = [];

/** Remove the window listeners of the maps that have been drawn. */
export function purgeMaps() {
  for (const element of plotElements.splice(0)) Plotly.purge(element);
}

/** @param {string} text Plotly parses a subset of HTML in every label. */
function escapeLabel(text) {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** @param {number[]} values */
function getPaddedRange(values) {
  const minimum = values.reduce((first, second) => Math.min(first, second));
  const maximum = values.reduce((first, second) => Math.max(first, second));
  const padding = 0.08 * (maximum - minimum) || 1e-9;
  return [minimum - padding, maximum + padding];
}

export class MapPlot {
  element = /** @type {PlotElement} */ (
    /** @type {HTMLElement} */ (createElement("div", { className: "map", role: "img", ariaLabel: "Map of the rows" }))
  );
  #isDrawn = false;

  /**
   * @param {string[]} ids
   * @param {number[][]} coordinates
   */
  constructor(ids, coordinates) {
    this.ids = ids;
    this.coordinates = coordinates;
    this.axes = [0, 1];
    /** @type {string[]} */
    this.colors = [];
    /** @type {number | null} */
    this.selectedIndex = null;
    this.x = this.y = /** @type {number[]} */ ([]);
  }

  /** @param {boolean} resetsZoom */
  async draw(resetsZoom) {
    await loadPlotly();
    [this.x, this.y] = this.axes.map((axis) => this.coordinates.map((point) => point[axis] ?? 0));
    const { x, y, ids, selectedIndex } = this;
    const base = { type: "scatter", mode: "markers", hoverinfo: "skip" };
    const traces = [];
    if (x.length <= MAX_SVG_POINTS) {
      const marker = {
        color: this.colors,
        size: x.length > 400 ? 7 : 11,
        opacity: 0.85,
        line: { color: "#fff", width: 1 },
      };
      const labels = x.length <= MAX_LABELLED_POINTS && {
        mode: "markers+text",
        text: ids.map(escapeLabel),
        textposition: "top center",
      };
      traces.push({ ...base, x, y, marker, ...labels });
    }
    const selected = selectedIndex === null ? [] : [selectedIndex];
    const ring = { symbol: "circle-open", size: 22, color: "#b3261e", line: { width: 3 } };
    traces.push({ ...base, x: selected.map((index) => x[index]), y: selected.map((index) => y[index]), marker: ring });
    const [xaxis, yaxis] = [x, y].map((values, index) => ({
      title: { text: `Axis ${this.axes[index] + 1}` },
      range: resetsZoom ? getPaddedRange(values) : this.#getRanges()[index],
      showgrid: x.length <= MAX_SVG_POINTS, // Plotly draws the grid over an image.
      zeroline: x.length <= MAX_SVG_POINTS,
      gridcolor: "#eef1f4",
      zerolinecolor: "#d5dbe1",
      linecolor: "#aab4be",
      mirror: true,
    }));
    const layout = {
      xaxis,
      yaxis: { ...yaxis, scaleanchor: "x" },
      showlegend: false,
      hovermode: false,
      margin: { l: 52, r: 6, t: 6, b: 46 },
      font: { family: "system-ui, sans-serif", size: 12, color: "#56636f" },
    };
    await Plotly.react(this.element, traces, layout, CONFIG);
    if (!this.#isDrawn) {
      plotElements.push(this.element);
      this.element.on("plotly_relayout", (update) => "images" in update || this.#paintPoints());
    }
    this.#isDrawn = true;
    await this.#paintPoints();
  }

  #getRanges() {
    return [this.element.layout.xaxis.range, this.element.layout.yaxis.range];
  }

  /** The plotting area in the viewport, and the pixel position of each point within it. */
  #getProjection() {
    const area = /** @type {Element} */ (this.element.querySelector(".nsewdrag")).getBoundingClientRect();
    const [[left, right], [bottom, top]] = this.#getRanges();
    return {
      area,
      getLeft: (/** @type {number} */ index) => ((this.x[index] - left) / (right - left)) * area.width,
      getTop: (/** @type {number} */ index) => ((top - this.y[index]) / (top - bottom)) * area.height,
    };
  }

  async #paintPoints() {
    if (this.x.length <= MAX_SVG_POINTS) return;
    const { area, getLeft, getTop } = this.#getProjection();
    const canvas = paintPoints(area, getLeft, getTop, this.colors);
    const [[left, right], [bottom, top]] = this.#getRanges();
    const image = {
      source: canvas.toDataURL(),
      xref: "x",
      yref: "y",
      x: left,
      y: top,
      sizex: right - left,
      sizey: top - bottom,
    };
    await Plotly.relayout(this.element, { images: [{ ...image, sizing: "stretch", layer: "below" }] });
  }

  /**
   * @param {MouseEvent} event
   * @returns {number | null} The index of the point nearest to the pointer, if one is close.
   */
  findPoint(event) {
    if (!this.#isDrawn) return null;
    const { area, getLeft, getTop } = this.#getProjection();
    const [left, top] = [event.clientX - area.left, event.clientY - area.top];
    let nearestIndex = null;
    let nearestSquare = HOVER_RADIUS_PIXELS ** 2;
    for (let index = 0; index < this.x.length; index++) {
      const square = (getLeft(index) - left) ** 2 + (getTop(index) - top) ** 2;
      if (square < nearestSquare) [nearestIndex, nearestSquare] = [index, square];
    }
    return nearestIndex;
  }

  /** @param {number} factor Multiplies both axis ranges, about the selected point or else the centre. */
  zoom(factor) {
    const [xRange, yRange] = this.#getRanges().map(([start, end], axis) => {
      const centre = this.selectedIndex === null ? (start + end) / 2 : [this.x, this.y][axis][this.selectedIndex];
      return [-0.5, 0.5].map((side) => centre + side * factor * (end - start));
    });
    return Plotly.relayout(this.element, { "xaxis.range": xRange, "yaxis.range": yRange });
  }

  /** @param {number | null} index The point to mark. The view moves to it if it is outside. */
  async selectPoint(index) {
    this.selectedIndex = index;
    await this.draw(false);
    if (index === null) return;
    const isVisible = this.#getRanges().every(([start, end], axis) => {
      const value = [this.x, this.y][axis][index];
      return value >= start && value <= end;
    });
    if (!isVisible) await this.zoom(1);
  }
}
