/* A colour map: its scales, its colours, and the values that it holds at a place. */

import { PALETTES } from "./viewer-colours.js";
import { drawFrame, drawImage } from "./viewer-frame.js";
import { clamp, digitsFor, extremes, formatQuantity, nearest, scaleOver, withUnit } from "./viewer-numbers.js";
import { axisOf, formatValue } from "./viewer-picture.js";
import { paintBar, paintPlane } from "./viewer-raster.js";
import { isPhase, isSpace, quantityOf } from "./viewer-view.js";

/**
 * @typedef {import("./viewer-colours.js").Theme} Theme
 * @typedef {import("./viewer-numbers.js").Scale} Scale
 * @typedef {import("./viewer-picture.js").Axis} Axis
 * @typedef {import("./viewer-picture.js").Picture} Picture
 * @typedef {import("./viewer-pointer.js").Plot} Plot
 * @typedef {import("./viewer-pointer.js").Size} Size
 */

const LOG_DEPTH = 1e-10;
/** Data counts as signed once its smaller side is this share of its larger: not for a slight undershoot. */
const SIGNED_SHARE = 0.1;
/** A body that is longer than this, against its width, would be a hairline if it were drawn to scale. */
const MOST_ASPECT = 12;
const KEY_STEPS = 100;

/**
 * @param {Picture} picture
 * @returns {import("./viewer-raster.js").Colouring}
 */
function colouringOf({ view, layers: [{ values }] }) {
  const { held, log } = view;
  if (isPhase(view) && !log && (!held || held[1] - held[0] > 6.28)) {
    return { scale: scaleOver(held || [-Math.PI, Math.PI], false), palette: PALETTES.cyclic, cyclic: true };
  }
  let [low, high] = held || extremes([values], log) || [1, 1];
  if (!held && log) low = Math.max(low, high * LOG_DEPTH);
  const reach = Math.max(-low, high);
  const signed = view.part === "real" || view.part === "imag" || Math.min(-low, high) > SIGNED_SHARE * reach;
  if (!held && !log && signed) [low, high] = [-reach, reach];
  const palette = low < 0 && low === -high ? PALETTES.diverging : PALETTES.sequential;
  return { scale: scaleOver([low, high], log), palette, cyclic: false };
}

/**
 * To the outer edges of the first and the last cell.
 * @param {Axis} axis
 */
function wholeScale({ coordinates }) {
  const sorted = coordinates.slice().sort();
  const last = sorted.length - 1;
  return scaleOver([1.5 * sorted[0] - sorted[1] / 2, 1.5 * sorted[last] - sorted[last - 1] / 2], false);
}

/**
 * @param {Picture} picture
 * @param {Scale[]} scales across, up, and of the colours
 * @returns {Pick<Plot, 'probe' | 'step'>}
 */
function readers({ view, layers: [layer] }, scales) {
  const { points } = layer;
  const { name } = quantityOf(view.array, view.part);
  return {
    probe(point) {
      const [i, j] = [nearest(points[0], point.x), nearest(points[1], point.y)];
      const lines = [points[0][i], points[1][j]].map((value, side) => {
        const axis = axisOf(layer, view.drawn[side]);
        return `${axis.label} = ${formatQuantity(value, axis.unit, digitsFor(scales[side]))}`;
      });
      lines.push(`${name} = ${formatValue(layer, i * points[1].length + j, digitsFor(scales[2]))}`);
      return { x: points[0][i], y: points[1][j], lines };
    },
    step(point, right, up) {
      const [x, y] = [[point.x, right], [point.y, up]].map(([value, direction], side) => {
        const along = points[side];
        const index = nearest(along, value) + direction * Math.ceil(along.length / KEY_STEPS);
        return along[clamp(index, nearest(along, scales[side].low), nearest(along, scales[side].high))];
      });
      return { x, y };
    },
  };
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Picture} picture
 * @param {Size} size
 * @param {Theme} theme
 * @returns {Plot}
 */
export function drawMap(canvas, picture, size, theme) {
  const { view, layers: [layer] } = picture;
  const pen = { context: /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d")), theme };
  const axes = view.drawn.map((name) => axisOf(layer, name));
  const whole = axes.map(wholeScale);
  const [x, y] = view.zoom.length > 0 ? view.zoom.map((interval) => scaleOver(interval, false)) : whole;
  const colouring = colouringOf(picture);
  const { name, unit } = quantityOf(view.array, view.part);

  const inSpace = view.drawn.every(isSpace) && axes[0].unit === axes[1].unit;
  const aspect = (x.high - x.low) / (y.high - y.low);
  const toScale = inSpace && Math.max(aspect, 1 / aspect) <= MOST_ASPECT;
  const titles = [...axes.map((axis) => withUnit(axis.label, axis.unit)), withUnit(name, unit)];
  const { area, bar } = drawFrame(pen, size, [x, y, colouring.scale], titles, toScale ? aspect : null);
  drawImage(pen, area, (image) => paintPlane(image, layer, [x, y], colouring));
  drawImage(pen, bar, (image) => paintBar(image, colouring));

  const notes = inSpace && !toScale ? ["The two axes are not to the same scale."] : [];
  return { area, x, y, whole, values: colouring.scale, notes, ...readers(picture, [x, y, colouring.scale]) };
}
