// Points painted directly into pixels, which is many times faster than one canvas call per point.

import { createElement } from "./dom.js";

/** @param {HTMLCanvasElement} canvas */
function getContext(canvas) {
  return /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { willReadFrequently: true }));
}

/** @param {string} color A CSS colour. */
function convertToPixel(color) {
  const context = getContext(createElement("canvas", { width: 1, height: 1 }));
  context.fillStyle = color;
  context.fillRect(0, 0, 1, 1);
  return new Uint32Array(context.getImageData(0, 0, 1, 1).data.buffer)[0];
}

/** @type {Map<string, number>} */
const pixelByColor = new Map();

/**
 * Paint each point within `area` as a square, which is smaller when more points are visible.
 * @param {DOMRect} area
 * @param {(index: number) => number} getLeft The position of a point in CSS pixels.
 * @param {(index: number) => number} getTop
 * @param {string[]} colors One for each point.
 */
export function paintPoints(area, getLeft, getTop, colors) {
  const [width, height] = [area.width, area.height].map((length) => Math.max(Math.round(length * devicePixelRatio), 1));
  const visible = [...colors.keys()].filter(
    (index) =>
      getLeft(index) >= 0 && getLeft(index) <= area.width && getTop(index) >= 0 && getTop(index) <= area.height,
  );
  const size = Math.round(devicePixelRatio * (visible.length > 20_000 ? 2 : visible.length > 2000 ? 3 : 6));
  const image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  for (const index of visible) {
    const pixel = pixelByColor.get(colors[index]) ?? convertToPixel(colors[index]);
    pixelByColor.set(colors[index], pixel);
    const left = Math.max(Math.min(Math.round(getLeft(index) * devicePixelRatio - size / 2), width - size), 0);
    const top = Math.max(Math.min(Math.round(getTop(index) * devicePixelRatio - size / 2), height - size), 0);
    for (let row = top; row < top + size; row++) pixels.fill(pixel, row * width + left, row * width + left + size);
  }
  const canvas = createElement("canvas", { width, height });
  getContext(canvas).putImageData(image, 0, 0);
  return canvas;
}
