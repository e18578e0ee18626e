/* What surrounds a colour map on its canvas: the axes, and the place of the bar. Lengths are in CSS pixels. */

import { digitsFor, ticksOf, toFraction } from "./viewer-numbers.js";

/**
 * @typedef {import("./viewer-numbers.js").Scale} Scale
 * @typedef {import("./viewer-pointer.js").Area} Area
 * @typedef {import("./viewer-pointer.js").Size} Size
 * @typedef {{context: CanvasRenderingContext2D, theme: import("./viewer-colours.js").Theme}} Pen
 */

const TOP = 10;
const BOTTOM = 46;
const TICK = 5;
const TITLE = 24;
const TICK_SPACING = { across: 70, up: 36 };
/** The room for the bar's labels is more than they usually need, so that the map stays still while it plays. */
const BAR = { gap: 12, thickness: 14, leastLength: 140, labels: 48 };
/** On a narrower canvas the bar lies under the map, and leaves the width to it. */
const NARROW = 480;
const NARROW_MARGIN = 22;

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
 * @param {Pen} pen
 * @param {Area} area
 * @param {(image: ImageData) => void} paint
 */
export function drawImage({ context, theme }, { left, top, width, height }, paint) {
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
 * Centres the map, and a bar beside it or under it, in the room that there is.
 * @param {Size} size
 * @param {number[]} labels the widths of the labels on the left and on the bar
 * @param {number | null} aspect
 * @returns {{area: Area, bar: Area}}
 */
function layOut(size, labels, aspect) {
  const before = TITLE + labels[0];
  const after = size.width < NARROW ? NARROW_MARGIN : BAR.gap + BAR.thickness + labels[1] + TITLE;
  const room = { width: Math.max(size.width - before - after, 1), height: size.height - TOP - BOTTOM };
  const width = Math.ceil(aspect ? Math.min(room.width, room.height * aspect) : room.width);
  const height = Math.ceil(aspect ? Math.min(room.height, width / aspect) : room.height);
  const left = before + Math.floor((room.width - width) / 2);
  if (size.width < NARROW) {
    const bar = { left: before, top: TOP + height + BOTTOM + TICK, width: room.width, height: BAR.thickness };
    return { area: { left, top: TOP, width, height }, bar };
  }
  const length = Math.max(height, BAR.leastLength);
  const bar = { left: left + width + BAR.gap, top: TOP, width: BAR.thickness, height: length };
  return { area: { left, top: TOP + Math.floor((length - height) / 2), width, height }, bar };
}

/**
 * Sizes the canvas and draws the axes. Returns the places that are left for the map and the bar.
 * @param {Pen} pen
 * @param {Size} size the most that may be used
 * @param {Scale[]} scales across, up, and of the colours
 * @param {string[]} titles of the same
 * @param {number | null} aspect the map's width over its height, or null to fill the room
 */
export function drawFrame(pen, size, [x, y, colours], titles, aspect) {
  const labels = [labelWidth(pen, y, size.height), Math.max(labelWidth(pen, colours, size.height), BAR.labels)];
  const { area, bar } = layOut(size, labels, aspect);
  clearTo(pen, { width: size.width, height: bar.top + bar.height + BOTTOM });
  drawBottomAxis(pen, area, x, titles[0]);
  drawSideAxis(pen, area, y, titles[1], -labels[0]);
  if (size.width < NARROW) drawBottomAxis(pen, bar, colours, titles[2]);
  else drawSideAxis(pen, bar, colours, titles[2], labels[1]);
  return { area, bar };
}
