/* A list of vortices as dots in the plane, true to shape and coloured by their charge. */

import { PALETTES, SHADES } from "./viewer-colours.js";
import { drawFrame, drawImage } from "./viewer-frame.js";
import { clamp, digitsFor, extremes, formatNumber, scaleOver, toFraction } from "./viewer-numbers.js";
import { paintBar } from "./viewer-raster.js";

/**
 * @typedef {import("./viewer-numbers.js").Scale} Scale
 * @typedef {import("./viewer-pointer.js").Plot} Plot
 * @typedef {import("./viewer-pointer.js").Point} Point
 * @typedef {Point & {charge: number}} Vortex
 */

const COLUMNS = 3;
const RADIUS = 4.5;
/** Of the longer side, left free on each side of the outermost dots. */
const MARGIN = 0.1;

/**
 * A square around all the dots.
 * @param {Vortex[]} vortices
 */
function wholeScales(vortices) {
  const ends = [vortices.map(({ x }) => x), vortices.map(({ y }) => y)]
    .map((along) => extremes([Float64Array.from(along)], false) || [0, 0]);
  // A lone vortex has no length to go by but its distance from the origin.
  const side = Math.max(...ends.map(([low, high]) => high - low)) || Math.max(...ends.flat().map(Math.abs)) || 1;
  const reach = (0.5 + MARGIN) * side;
  return ends.map(([low, high]) => scaleOver([(low + high) / 2 - reach, (low + high) / 2 + reach], false));
}

/**
 * @param {Vortex[]} vortices those in sight
 * @param {Scale} x
 * @param {Scale} y
 * @returns {Pick<Plot, 'probe' | 'step'>}
 */
function readers(vortices, x, y) {
  /** @type {(among: Vortex[], point: Point) => Vortex | undefined} */
  const nearestOf = (among, point) => {
    /** @param {Vortex} vortex */
    const distance = (vortex) => Math.hypot(vortex.x - point.x, vortex.y - point.y);
    return among.reduce((best, vortex) => (distance(vortex) < distance(best) ? vortex : best), among[0]);
  };
  return {
    probe(point) {
      const vortex = nearestOf(vortices, point);
      if (!vortex) return { ...point, lines: ["No vortex is in sight."] };
      const place = [`x = ${formatNumber(vortex.x, digitsFor(x))}`, `y = ${formatNumber(vortex.y, digitsFor(y))}`];
      return { ...vortex, lines: [...place, `charge = ${vortex.charge}`] };
    },
    step(point, right, up) {
      const from = nearestOf(vortices, point) || point;
      const ahead = vortices.filter((vortex) => {
        const [across, above] = [vortex.x - from.x, vortex.y - from.y];
        return across * right + above * up > Math.abs(across * up + above * right) / 2;
      });
      return nearestOf(ahead, from) || from;
    },
  };
}

/**
 * @param {import("./viewer-frame.js").Pen} pen
 * @param {number} left
 * @param {number} top
 * @param {number} fraction along the bar of colours
 */
function drawDot({ context, theme }, left, top, fraction) {
  const shade = clamp(Math.floor(fraction * SHADES), 0, SHADES - 1);
  const [red, green, blue] = new Uint8Array(PALETTES.diverging.buffer, 4 * shade);
  Object.assign(context, { fillStyle: `rgb(${red} ${green} ${blue})`, strokeStyle: theme.text });
  context.beginPath();
  context.arc(left, top, RADIUS, 0, 2 * Math.PI);
  context.fill();
  context.stroke();
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {import("./viewer-picture.js").Picture} picture
 * @param {import("./viewer-pointer.js").Size} size
 * @param {import("./viewer-colours.js").Theme} theme
 * @returns {Plot}
 */
export function drawVortices(canvas, { view, layers: [{ values }] }, size, theme) {
  const vortices = Array.from({ length: values.length / COLUMNS }, (_, row) => {
    const [x, y, charge] = values.subarray(row * COLUMNS, (row + 1) * COLUMNS);
    return { x, y, charge };
  });
  const whole = wholeScales(vortices);
  const [x, y] = view.zoom.length > 0 ? view.zoom.map((interval) => scaleOver(interval, false)) : whole;
  // One more than there is, since the darkest red and blue are hard to tell apart.
  const reach = vortices.reduce((most, { charge }) => Math.max(most, Math.abs(charge) || 0), 0) + 1;
  const colouring = { scale: scaleOver([-reach, reach], false), palette: PALETTES.diverging, cyclic: false };

  const pen = { context: /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d")), theme };
  const aspect = (x.high - x.low) / (y.high - y.low);
  const { area, bar } = drawFrame(pen, size, [x, y, colouring.scale], ["x", "y", "charge"], aspect);
  drawImage(pen, bar, (image) => paintBar(image, colouring));
  pen.context.strokeRect(area.left - 0.5, area.top - 0.5, area.width + 1, area.height + 1);
  const inSight = vortices.filter((at) => at.x >= x.low && at.x <= x.high && at.y >= y.low && at.y <= y.high);
  for (const vortex of inSight) {
    const left = area.left + toFraction(x, vortex.x) * area.width;
    const top = area.top + (1 - toFraction(y, vortex.y)) * area.height;
    drawDot(pen, left, top, toFraction(colouring.scale, vortex.charge));
  }
  return { area, x, y, whole, values: colouring.scale, notes: [], ...readers(inSight, x, y) };
}
