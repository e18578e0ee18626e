/* A colour map on a canvas, with its axes and its bar. */

import { PALETTES } from "./viewer-colours.js";
import {
  clamp, digitsFor, extremes, formatQuantity, nearest, scaleOver, ticksOf, toFraction, withUnit,
} from "./viewer-numbers.js";
import { axisOf } from "./viewer-picture.js";
import { paintBar, paintPlane } from "./viewer-raster.js";
import { isPhase, isSpace, quantityOf } from "./viewer-view.js";

/**
 * @typedef {import('./viewer-colours.js').Theme} Theme
 * @typedef {import('./viewer-numbers.js').Scale} Scale
 * @typedef {import('./viewer-picture.js').Axis} Axis
 * @typedef {import('./viewer-picture.js').Picture} Picture
 * @typedef {import('./viewer-pointer.js').Area} Area
 * @typedef {import('./viewer-pointer.js').Plot} Plot
 * @typedef {import('./viewer-pointer.js').Size} Size
 * @typedef {{context: CanvasRenderingContext2D, theme: Theme}} Pen
 */

const LOG_DEPTH = 1e-10;
/** Data counts as signed once its smaller side is this share of its larger: not for a slight undershoot. */
const SIGNED_SHARE = 0.1;
/** A body that is longer than this, against its width, would be a hairline if it were drawn to scale. */
const MOST_ASPECT = 12;
const KEY_STEPS = 100;

// In CSS pixels.
const TOP = 10;
const BOTTOM = 46;
const TICK = 5;
const TITLE = 24;
const BAR = { gap: 12, width: 14, leastHeight: 120, leastLabels: 40 };
const TICK_SPACING = { across: 70, up: 44 };

/**
 * @param {Picture} picture
 * @returns {import('./viewer-raster.js').Colouring}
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
 * @param {Pen} pen
 * @param {Scale} scale
 * @param {number} pixels
 */
function labelWidth({ context, theme }, scale, pixels) {
  context.font = `12px ${theme.font}`;
  const widths = ticksOf(scale, pixels, TICK_SPACING.up).map(({ label }) => context.measureText(label).width);
  return Math.ceil(Math.max(0, ...widths)) + 2 * TICK;
}

/**
 * Centres the map and its bar in the room that there is.
 * @param {Size} size
 * @param {number[]} labels the widths of the labels on the left and on the bar
 * @param {number | null} aspect the map's width over its height, or null to fill the room
 */
function layOut(size, labels, aspect) {
  const before = TITLE + labels[0];
  const after = BAR.gap + BAR.width + labels[1] + TITLE;
  const room = { width: Math.max(size.width - before - after, 1), height: size.height - TOP - BOTTOM };
  const width = Math.ceil(aspect ? Math.min(room.width, room.height * aspect) : room.width);
  const height = Math.ceil(aspect ? Math.min(room.height, width / aspect) : room.height);
  const left = before + Math.floor((room.width - width) / 2);
  const bar = { left: left + width + BAR.gap, top: TOP, width: BAR.width, height: Math.max(height, BAR.leastHeight) };
  return { area: { left, top: TOP + Math.floor((bar.height - height) / 2), width, height }, bar };
}

/**
 * @param {Pen} pen
 * @param {Area} area
 * @param {(image: ImageData) => void} paint
 */
function drawImage({ context, theme }, { left, top, width, height }, paint) {
  /** @param {number} length */
  const device = (length) => Math.max(Math.round(length * window.devicePixelRatio), 1);
  const image = context.createImageData(device(width), device(height));
  paint(image);
  context.putImageData(image, device(left), device(top));
  context.strokeStyle = theme.muted;
  context.strokeRect(left - 0.5, top - 0.5, width + 1, height + 1);
}

/**
 * @param {Pen} pen
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {number} angle
 */
function drawTitle({ context, theme }, text, x, y, angle) {
  context.save();
  context.translate(x, y);
  context.rotate(angle);
  Object.assign(context, { font: `13px ${theme.font}`, fillStyle: theme.text, textAlign: "center" });
  context.fillText(text, 0, 0);
  context.restore();
}

/**
 * @param {Pen} pen
 * @param {Area} area
 * @param {Scale} scale
 * @param {string} title
 */
function drawBottomAxis(pen, { left, top, width, height }, scale, title) {
  pen.context.textAlign = "center";
  for (const { value, label } of ticksOf(scale, width, TICK_SPACING.across + 8 * (digitsFor(scale) - 6))) {
    const x = left + toFraction(scale, value) * width;
    pen.context.fillRect(Math.round(x - 0.5), top + height, 1, TICK);
    pen.context.fillText(label, x, top + height + 15);
  }
  drawTitle(pen, title, left + width / 2, top + height + 35, 0);
}

/**
 * @param {Pen} pen
 * @param {Area} area
 * @param {Scale} scale
 * @param {string} title
 * @param {number} reach the labels' width: negative on the area's left, positive on its right
 */
function drawSideAxis(pen, { left, top, width, height }, scale, title, reach) {
  const side = Math.sign(reach);
  const edge = side < 0 ? left : left + width;
  pen.context.textAlign = side < 0 ? "right" : "left";
  for (const { value, label } of ticksOf(scale, height, TICK_SPACING.up)) {
    const y = top + (1 - toFraction(scale, value)) * height;
    pen.context.fillRect(edge, Math.round(y - 0.5), side * TICK, 1);
    pen.context.fillText(label, edge + side * (TICK + 3), y);
  }
  drawTitle(pen, title, edge + reach + side * TITLE / 2, top + height / 2, -Math.PI / 2);
}

/**
 * @param {Pen} pen
 * @param {Size} size
 */
function clearTo({ context, theme }, { width, height }) {
  const ratio = window.devicePixelRatio;
  Object.assign(context.canvas, { width: Math.round(width * ratio), height: Math.round(height * ratio) });
  Object.assign(context.canvas.style, { width: `${width}px`, height: `${height}px` });
  context.scale(ratio, ratio);
  Object.assign(context, { font: `12px ${theme.font}`, fillStyle: theme.muted, textBaseline: "middle" });
}

/**
 * @param {Picture} picture
 * @param {Scale[]} scales across, up, and of the colours
 * @returns {Pick<Plot, 'probe' | 'step'>}
 */
function readers({ view, layers: [layer] }, scales) {
  const { points, values } = layer;
  const { name, unit } = quantityOf(view.array, view.part);
  return {
    probe(point) {
      const [i, j] = [nearest(points[0], point.x), nearest(points[1], point.y)];
      const lines = [points[0][i], points[1][j]].map((value, side) => {
        const axis = axisOf(layer, view.drawn[side]);
        return `${axis.label} = ${formatQuantity(value, axis.unit, digitsFor(scales[side]))}`;
      });
      lines.push(`${name} = ${formatQuantity(values[i * points[1].length + j], unit, digitsFor(scales[2]))}`);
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
  const labels = [y, colouring.scale].map((scale) => labelWidth(pen, scale, size.height));
  labels[1] = Math.max(labels[1], BAR.leastLabels);
  const { area, bar } = layOut(size, labels, toScale ? aspect : null);

  clearTo(pen, { width: size.width, height: TOP + bar.height + BOTTOM });
  drawImage(pen, area, (image) => paintPlane(image, layer, [x, y], colouring));
  drawImage(pen, bar, (image) => paintBar(image, colouring));
  drawBottomAxis(pen, area, x, withUnit(axes[0].label, axes[0].unit));
  drawSideAxis(pen, area, y, withUnit(axes[1].label, axes[1].unit), -labels[0]);
  drawSideAxis(pen, bar, colouring.scale, withUnit(name, unit), labels[1]);

  const notes = inSpace && !toScale ? ["The two axes are not to the same scale."] : [];
  return { area, x, y, whole, values: colouring.scale, notes, ...readers(picture, [x, y, colouring.scale]) };
}
