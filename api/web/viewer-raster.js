/* Turns a plane of values, on coordinates that need not be evenly spaced, into pixels. */

import { SHADES } from "./viewer-colours.js";
import { clamp, firstFrom, fromFraction, nearest, toFraction } from "./viewer-numbers.js";

/**
 * @typedef {import("./viewer-numbers.js").Scale} Scale
 * @typedef {{scale: Scale, palette: Uint32Array, cyclic: boolean}} Colouring
 */

/**
 * For each pixel along a scale, the range of the points that lie in it, or else the nearest one.
 * @param {Float64Array} points
 * @param {Scale} scale
 * @param {number} pixels
 * @param {boolean} single one point for a pixel, for angles, whose mean has no meaning
 */
function pointsByPixel(points, scale, pixels, single) {
  return Array.from({ length: pixels }, (_, pixel) => {
    const [start, stop] = [pixel, pixel + 1].map((edge) => firstFrom(points, fromFraction(scale, edge / pixels)));
    if (stop - start > 1 && !single) return { start, stop };
    const index = nearest(points, fromFraction(scale, (pixel + 0.5) / pixels));
    return { start: index, stop: index + 1 };
  });
}

/**
 * NaN is left clear.
 * @param {Colouring} colouring
 * @param {number} value
 */
function colourOf({ scale, palette }, value) {
  if (Number.isNaN(value)) return 0;
  const fraction = value <= scale.low ? 0 : toFraction(scale, value);
  return palette[clamp(Math.floor(fraction * SHADES), 0, SHADES - 1)];
}

/**
 * @param {import("./viewer-picture.js").Layer} layer
 * @param {{start: number, stop: number}} column
 * @param {{start: number, stop: number}} row
 */
function meanOver({ points, values }, column, row) {
  let sum = 0;
  let count = 0;
  for (let i = column.start; i < column.stop; i++) {
    for (let j = row.start; j < row.stop; j++) {
      const value = values[i * points[1].length + j];
      if (!Number.isNaN(value)) {
        sum += value;
        count++;
      }
    }
  }
  return sum / count;
}

/**
 * Fills an image, with the second axis pointing up.
 * @param {ImageData} image
 * @param {import("./viewer-picture.js").Layer} layer
 * @param {Scale[]} scales
 * @param {Colouring} colouring
 */
export function paintPlane(image, layer, scales, colouring) {
  const { width, height } = image;
  const pixels = new Uint32Array(image.data.buffer);
  const columns = pointsByPixel(layer.points[0], scales[0], width, colouring.cyclic);
  const rows = pointsByPixel(layer.points[1], scales[1], height, colouring.cyclic).reverse();
  /** @type {(ranges: typeof rows, i: number) => boolean} */
  const repeats = (ranges, i) =>
    i > 0 && ranges[i].start === ranges[i - 1].start && ranges[i].stop === ranges[i - 1].stop;
  rows.forEach((row, down) => {
    const first = down * width;
    if (repeats(rows, down)) {
      pixels.copyWithin(first, first - width, first);
      return;
    }
    columns.forEach((column, i) => {
      pixels[first + i] = repeats(columns, i)
        ? pixels[first + i - 1]
        : colourOf(colouring, meanOver(layer, column, row));
    });
  });
}

/**
 * Along the image's longer side, upwards or to the right.
 * @param {ImageData} image
 * @param {Colouring} colouring
 */
export function paintBar({ data, width, height }, { palette }) {
  const pixels = new Uint32Array(data.buffer);
  for (let i = 0; i < pixels.length; i++) {
    const fraction = width > height ? (i % width + 0.5) / width : 1 - (Math.floor(i / width) + 0.5) / height;
    pixels[i] = palette[Math.floor(fraction * SHADES)];
  }
}
