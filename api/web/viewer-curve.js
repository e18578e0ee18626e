/* Curves, drawn by Chart.js. Ranges, ticks and the choice of points are made here, and match the maps'. */

/* global Chart */
import {
  clamp, digitsFor, extremes, firstFrom, formatQuantity, fromFraction, nearest, scaleOver, ticksOf, toFraction,
  withUnit,
} from "./viewer-numbers.js";
import { axisOf, formatValue } from "./viewer-picture.js";
import { quantityOf } from "./viewer-view.js";

/**
 * @typedef {import("./viewer-colours.js").Theme} Theme
 * @typedef {import("./viewer-numbers.js").Scale} Scale
 * @typedef {import("./viewer-picture.js").Layer} Layer
 * @typedef {import("./viewer-picture.js").Picture} Picture
 * @typedef {import("./viewer-pointer.js").Plot} Plot
 * @typedef {import("./viewer-pointer.js").Point} Point
 */

/** Further below its peak than this, a computed curve is rounding noise, which would take up most of a log scale. */
const LOG_DEPTH = 1e-16;
const HEADROOM = 0.04;
const MOST_MARKED_POINTS = 40;
const MARK = 2.5;
const KEY_STEPS = 200;
const POINTER_REACH = 2;

/**
 * The indices of the points on the scale, and of one more on each side so that the line runs to the edge.
 * @param {Layer} layer
 * @param {Scale} x
 */
function visible({ points: [along] }, x) {
  return [Math.max(firstFrom(along, x.low) - 1, 0), Math.min(firstFrom(along, x.high) + 1, along.length)];
}

/**
 * @param {Picture} picture
 * @param {Scale} x
 * @returns {Scale}
 */
function valueScale({ view: { held, log }, layers }, x) {
  if (held) return scaleOver(held, log);
  const found = extremes(layers.map((layer) => layer.values.subarray(...visible(layer, x))), log);
  const tight = scaleOver(found && log ? [Math.max(found[0], found[1] * LOG_DEPTH), found[1]] : found, log);
  return { low: fromFraction(tight, -HEADROOM), high: fromFraction(tight, 1 + HEADROOM), log };
}

/**
 * Of the points in each column of pixels, the lowest and the highest: no peak is lost, however narrow.
 * @param {Layer} layer
 * @param {Scale} x
 * @param {Scale} y
 * @param {number} columns
 * @returns {Point[]}
 */
function decimate(layer, x, y, columns) {
  const { points: [along], values } = layer;
  /** @param {number} i */
  const shows = (i) => Number.isFinite(values[i]) && (!y.log || values[i] > 0);
  const kept = [];
  const [start, stop] = visible(layer, x);
  let i = x.log ? Math.max(start, firstFrom(along, Number.MIN_VALUE)) : start;
  while (i < stop) {
    const edge = fromFraction(x, (Math.floor(toFraction(x, along[i]) * columns) + 1) / columns);
    let lowest = i;
    let highest = i;
    for (i++; i < stop && along[i] < edge; i++) {
      if (shows(i) && (!shows(lowest) || values[i] < values[lowest])) lowest = i;
      if (shows(i) && (!shows(highest) || values[i] > values[highest])) highest = i;
    }
    kept.push(...new Set([Math.min(lowest, highest), Math.max(lowest, highest)]));
  }
  return kept.map((index) => ({ x: along[index], y: shows(index) ? values[index] : NaN }));
}

/**
 * @param {Point[]} data
 * @param {number} place among the layers
 * @param {Theme} theme
 */
function dataset(data, place, theme) {
  /** @param {number} i */
  const isGap = (i) => !data[i] || Number.isNaN(data[i].y);
  return {
    data,
    borderColor: theme.curves[place],
    backgroundColor: theme.curves[place],
    borderWidth: 1.75,
    borderJoinStyle: "round",
    // Dashes leave the job's own curve in sight where the two agree, and do not rely on colour.
    borderDash: place > 0 ? [7, 4] : [],
    order: -place,
    clip: { left: MARK, right: MARK, top: 0, bottom: 0 },
    pointRadius: data.map((_, i) => (data.length <= MOST_MARKED_POINTS || (isGap(i - 1) && isGap(i + 1)) ? MARK : 0)),
  };
}

/**
 * @param {Scale} scale
 * @param {import("./viewer-numbers.js").Tick[]} ticks
 * @param {string} title
 * @param {Theme} theme
 */
function axisOptions(scale, ticks, title, theme) {
  const font = { family: theme.font, size: 12 };
  return {
    type: scale.log ? "logarithmic" : "linear",
    min: scale.low,
    max: scale.high,
    title: { display: true, text: title, color: theme.text, font: { ...font, size: 13 } },
    grid: { color: theme.border, borderColor: theme.muted },
    /** @param {{ticks: object[]}} axis */
    afterBuildTicks: (axis) => {
      axis.ticks = ticks.map(({ value }) => ({ value }));
    },
    ticks: {
      color: theme.muted,
      font,
      maxRotation: 0,
      autoSkip: false,
      /** @type {(value: number, index: number) => string} */
      callback: (_, index) => ticks[index].label,
    },
  };
}

/**
 * Labels of changing length would shake the plot while it plays.
 * @param {{width: number}} axis
 */
function steadyWidth(axis) {
  axis.width = Math.max(axis.width, 72);
}

/**
 * Where points are denser than pixels, the one nearest the pointer's height, so that a peak can be read.
 * @param {Layer} layer
 * @param {Pick<Plot, 'x' | 'y' | 'area'>} plot
 * @param {Point} point
 */
function pointUnder({ points: [along], values }, { x, y, area }, point) {
  const [start, stop] = [-POINTER_REACH, POINTER_REACH].map((pixels) =>
    firstFrom(along, fromFraction(x, toFraction(x, point.x) + pixels / area.width)));
    /** @param {number} i */
  const distance = (i) => Math.abs(toFraction(y, values[i]) - toFraction(y, point.y));
  let best = nearest(along, point.x);
  for (let i = start; i < stop && stop - start > 2 * POINTER_REACH; i++) {
    if (distance(i) < distance(best)) best = i;
  }
  return best;
}

/**
 * @param {Picture} picture
 * @param {Pick<Plot, 'x' | 'y' | 'area'>} plot
 * @returns {Pick<Plot, 'probe' | 'step'>}
 */
function readers({ view, layers }, plot) {
  const [own] = layers;
  const [along] = own.points;
  const axis = axisOf(own, view.drawn[0]);
  const { name } = quantityOf(view.array, view.part);
  /** @param {number} value */
  const place = (value) => `${axis.label} = ${formatQuantity(value, axis.unit, digitsFor(plot.x))}`;
  /** @type {(layer: Layer, i: number) => string} */
  const reading = (layer, i) => formatValue(layer, i, digitsFor(plot.y));
  return {
    probe(point) {
      const i = pointUnder(own, plot, point);
      const others = layers.slice(1).map((layer) => {
        const j = nearest(layer.points[0], along[i]);
        const there = place(layer.points[0][j]);
        return `job ${layer.id} = ${reading(layer, j)}${there === place(along[i]) ? "" : ` at ${there}`}`;
      });
      return { x: along[i], y: own.values[i], lines: [place(along[i]), `${name} = ${reading(own, i)}`, ...others] };
    },
    step(point, right) {
      const [start, stop] = [firstFrom(along, plot.x.low), visible(own, plot.x)[1]];
      const stride = Math.ceil((stop - start) / KEY_STEPS);
      const i = clamp(nearest(along, point.x) + right * stride, start, stop - 1);
      return { x: along[i], y: own.values[i] };
    },
  };
}

/**
 * @param {Picture} picture
 * @param {Scale} x
 * @param {Scale} y
 * @param {import("./viewer-pointer.js").Size} size
 * @param {Theme} theme
 */
function chartOptions({ view, layers: [own] }, x, y, { width, height }, theme) {
  const axis = axisOf(own, view.drawn[0]);
  const { name, unit } = quantityOf(view.array, view.part);
  const spacing = 80 + 8 * (digitsFor(x) - 6);
  const ticks = ticksOf(x, width, spacing).filter(({ value }) => axis.name !== "state" || Number.isInteger(value));
  return {
    responsive: false,
    maintainAspectRatio: false,
    animation: false,
    parsing: false,
    events: [],
    layout: { padding: { top: 8, right: 16 } },
    plugins: { legend: { display: false }, tooltip: { enabled: false } },
    scales: {
      x: axisOptions(x, ticks, withUnit(axis.label, axis.unit), theme),
      y: { ...axisOptions(y, ticksOf(y, height, 50), withUnit(name, unit), theme), afterFit: steadyWidth },
    },
  };
}

/**
 * @param {Chart} chart
 * @param {Picture} picture
 * @param {import("./viewer-pointer.js").Size} size
 * @param {Theme} theme
 * @returns {Plot}
 */
export function drawCurves(chart, picture, size, theme) {
  const { view, layers } = picture;
  const coordinates = layers.map((layer) => axisOf(layer, view.drawn[0]).coordinates);
  const whole = scaleOver(extremes(coordinates, view.logX), view.logX);
  const x = view.zoom[0] ? scaleOver(view.zoom[0], view.logX) : whole;
  const y = valueScale(picture, x);
  const columns = Math.ceil(size.width * window.devicePixelRatio);
  chart.data.datasets = layers.map((layer, place) => dataset(decimate(layer, x, y, columns), place, theme));
  chart.options = chartOptions(picture, x, y, size, theme);
  chart.update();
  chart.resize(size.width, size.height);
  chart.canvas.style.width = `${size.width}px`;
  chart.canvas.style.height = `${size.height}px`;
  const plot = { x, y, area: chart.chartArea };
  return { ...plot, whole: [whole], values: y, notes: [], ...readers(picture, plot) };
}

/** @param {HTMLCanvasElement} canvas */
export function createChart(canvas) {
  return new Chart(canvas, { type: "line", data: { datasets: [] }, options: { responsive: false, events: [] } });
}
