/* Fetches the numbers for one view: a curve or a plane, its coordinates, and the curves of other jobs. */

import { extremes, formatQuantity, shortestSingle } from "./viewer-numbers.js";
import { countOf, readCoordinates, readSlice } from "./viewer-source.js";
import {
  PARTS, arrayNamed, axisLabel, defaultIndex, isSweep, lengthOf, listsVortices, quantityOf,
} from "./viewer-view.js";

/**
 * @typedef {import("./viewer-numbers.js").Interval} Interval
 * @typedef {import("./viewer-source.js").Slice} Slice
 * @typedef {import("./viewer-source.js").Source} Source
 * @typedef {import("./viewer-source.js").Span} Span
 * @typedef {import("./viewer-view.js").Listed} Listed
 * @typedef {import("./viewer-view.js").View} View
 *
 * @typedef {object} Axis a whole axis, in the order in which it is stored
 * @property {string} name
 * @property {string} label
 * @property {string} unit
 * @property {number} length
 * @property {number} stride 1, unless it is too long to fetch
 * @property {Float64Array} coordinates of every `stride`-th point
 *
 * @typedef {object} Layer what is drawn of one job
 * @property {number} id
 * @property {string} unit
 * @property {Map<string, Axis>} axes
 * @property {Map<string, number>} fixed
 * @property {Span[]} spans what was fetched of each drawn axis
 * @property {Float64Array[]} points the coordinates along each drawn axis, ascending
 * @property {Float64Array} values in C order
 * @property {boolean} single whether they were stored in single precision
 *
 * @typedef {{view: View, layers: Layer[], notes: string[]}} Picture the job's own layer comes first
 */

/** A curve up to this long is fetched whole, since thinning could skip a narrow peak. A plane gets as many. */
const MOST_POINTS = 2 ** 20;
const MOST_ON_A_SIDE = Math.sqrt(MOST_POINTS);

/**
 * @param {Source} source
 * @param {Listed} array
 * @param {AbortSignal} signal
 */
async function loadAxes(source, array, signal) {
  const axes = await Promise.all(array.axes.map(async (name) => {
    const length = lengthOf(array, name);
    const stride = Math.ceil(length / MOST_POINTS);
    const coordinates = await readCoordinates(source, name, { start: 0, stop: length, step: stride }, signal);
    const listed = arrayNamed(source.manifest, name);
    return { name, label: axisLabel(name), unit: listed ? listed.unit : "", length, stride, coordinates };
  }));
  return new Map(axes.map((axis) => [axis.name, axis]));
}

/** @type {(layer: {axes: Map<string, Axis>}, name: string) => Axis} */
export const axisOf = (layer, name) => /** @type {Axis} */ (layer.axes.get(name));

/** @type {(axis: Axis, index: number) => number} */
export const coordinateAt = ({ coordinates, stride }, index) =>
  coordinates[Math.min(Math.round(index / stride), coordinates.length - 1)];

/**
 * By a plain search, since the values of a sweep come in any order.
 * @param {Axis} axis
 * @param {number} value
 */
function indexNear({ coordinates, stride }, value) {
  let best = 0;
  for (let i = 1; i < coordinates.length; i++) {
    if (Math.abs(coordinates[i] - value) < Math.abs(coordinates[best] - value)) best = i;
  }
  return best * stride;
}

/**
 * The indices that cover an interval, and `margin` more on each side.
 * @param {Axis} axis
 * @param {Interval | undefined} interval
 * @param {number} margin
 * @returns {Span}
 */
export function spanOver(axis, interval, margin) {
  if (!interval) return { start: 0, stop: axis.length, step: 1 };
  const ends = interval.map((end) => indexNear(axis, end));
  let first = Math.min(...ends);
  let last = Math.max(...ends);
  axis.coordinates.forEach((value, i) => {
    if (value >= interval[0] && value <= interval[1]) {
      first = Math.min(first, i * axis.stride);
      last = Math.max(last, i * axis.stride);
    }
  });
  const reach = (margin + 1) * axis.stride - 1;
  return { start: Math.max(first - reach, 0), stop: Math.min(last + reach + 1, axis.length), step: 1 };
}

/**
 * @param {Axis[]} axes the drawn ones
 * @param {Interval[]} zoom
 * @returns {Span[]}
 */
function spansToFetch(axes, zoom) {
  const whole = axes.length === 1 && axes[0].length <= MOST_POINTS;
  const spans = axes.map((axis, i) => spanOver(axis, whole ? undefined : zoom[i], 1));
  return spans.map((span, i) => {
    const across = spans.length === 2 ? Math.min(countOf(spans[1 - i]), MOST_ON_A_SIDE) : 1;
    return { ...span, step: Math.ceil(countOf(span) / Math.floor(MOST_POINTS / across)) };
  });
}

/**
 * @param {import("./viewer-npy.js").Npy} array
 * @param {string} part
 */
function realValues({ values, complex }, part) {
  if (!complex) return values;
  const { of } = PARTS[part || "abs2"];
  return new Float64Array(values.length / 2).map((_, i) => of(values[2 * i], values[2 * i + 1]));
}

/**
 * Both plots search their coordinates by bisection.
 * @param {Float64Array[]} points
 * @param {Float64Array} values
 */
function inAscendingOrder(points, values) {
  if (points.every((along) => along.every((value, i) => i === 0 || along[i - 1] <= value))) return { points, values };
  const [outer, inner = [0]] = points.map((along) => [...along.keys()].sort((a, b) => along[a] - along[b]));
  return {
    points: points.map((along) => along.slice().sort()),
    values: values.map((_, i) =>
      values[outer[Math.floor(i / inner.length)] * inner.length + inner[i % inner.length]]),
  };
}

/**
 * @param {Source} source
 * @param {View} view
 * @param {Map<string, Axis>} axes
 * @param {AbortSignal} signal
 * @returns {Promise<Layer>}
 */
async function loadLayer(source, { array, drawn, fixed, part, zoom }, axes, signal) {
  const spans = spansToFetch(drawn.map((name) => axisOf({ axes }, name)), listsVortices(array) ? [] : zoom);
  /** @type {Slice} */
  const slice = new Map(fixed);
  drawn.forEach((name, i) => slice.set(name, spans[i]));
  const [data, points] = await Promise.all([
    readSlice(source, array.name, slice, signal),
    Promise.all(drawn.map((name, i) => readCoordinates(source, name, spans[i], signal))),
  ]);
  const { unit } = quantityOf(array, part);
  const single = array.dtype === "float32" || array.dtype === "complex64";
  return { id: source.id, unit, axes, fixed, spans, single, ...inAscendingOrder(points, realValues(data, part)) };
}

/**
 * The same curve of another job, as near to this one's time and place as that job has stored one.
 * @param {Source} source
 * @param {View} view
 * @param {Layer} own
 * @param {AbortSignal} signal
 */
async function loadOverlay(source, view, own, signal) {
  const array = arrayNamed(source.manifest, view.array.name);
  if (!array || array.shape.includes(0)) throw new Error(`It has stored no ${view.array.name}.`);
  if (!array.axes.includes(view.drawn[0])) throw new Error(`Its ${array.name} has no axis ${view.drawn[0]}.`);
  const axes = await loadAxes(source, array, signal);
  const fixed = new Map();
  for (const name of array.axes.filter((name) => name !== view.drawn[0])) {
    const index = own.fixed.get(name);
    fixed.set(name, index === undefined ? defaultIndex(array, name)
      : indexNear(axisOf({ axes }, name), coordinateAt(axisOf(own, name), index)));
  }
  return loadLayer(source, { ...view, array, fixed }, axes, signal);
}

/**
 * With no more digits than were stored.
 * @param {Layer} layer
 * @param {number} index into its values
 * @param {number} digits
 */
export function formatValue({ values, single, unit }, index, digits) {
  return formatQuantity(single ? shortestSingle(values[index]) : values[index], unit, digits);
}

/**
 * Such as "t = 3 s, z = 0.1 m".
 * @param {Layer} layer
 */
export function describePosition(layer) {
  return [...layer.fixed].map(([name, index]) => {
    const axis = axisOf(layer, name);
    return `${axis.label} = ${formatQuantity(coordinateAt(axis, index), axis.unit)}`;
  }).join(", ");
}

/**
 * What the picture leaves out or could be mistaken for.
 * @param {View} view
 * @param {Layer} layer
 * @param {Layer} own
 */
function notesOn(view, layer, own) {
  const notes = [];
  const thinned = layer.spans.flatMap(({ step }, i) =>
    (step > 1 ? [`1 point in ${step} along ${axisLabel(view.drawn[i])}`] : []));
  if (thinned.length > 0) {
    notes.push(`Thinned to ${thinned.join(" and ")}, which can hide narrow features. Zoom in for every point.`);
  }
  if (view.drawn.length > 0 && !extremes([layer.values], false)) {
    const why = view.array.axes.some(isSweep) ? " If a point of the sweep has failed, the job's warnings say why." : "";
    notes.push(`Every value here is NaN.${why}`);
  } else if (view.part === "real" && layer.values.every((value) => value === 0)) {
    notes.push("The real part is zero everywhere here. Try the imaginary part.");
  } else if (view.drawn.length > 0 && view.log && layer.values.some((value) => value <= 0)) {
    notes.push(`Values of zero or less ${view.drawn.length > 1 ? "take the lowest colour" : "are left out"}.`);
  }
  if (layer.unit !== own.unit) {
    notes.push(`Its unit is ${layer.unit || "not given"}, and its values are not converted.`);
  }
  return notes.map((note) => (layer === own ? note : `Job ${layer.id}: ${note}`));
}

/**
 * @param {Source} source
 * @param {View} view
 * @param {(id: number) => Promise<Source>} openOther
 * @param {AbortSignal} signal
 * @returns {Promise<Picture>}
 */
export async function loadPicture(source, view, openOther, signal) {
  const own = await loadLayer(source, view, await loadAxes(source, view.array, signal), signal);
  const picture = { view, layers: [own], notes: notesOn(view, own, own) };
  for (const id of view.drawn.length === 1 ? view.compare : []) {
    try {
      const layer = await loadOverlay(await openOther(id), view, own, signal);
      picture.layers.push(layer);
      picture.notes.push(...notesOn(view, layer, own));
    } catch (error) {
      picture.notes.push(`Job ${id} is not drawn. ${/** @type {Error} */ (error).message}`);
    }
  }
  return picture;
}
