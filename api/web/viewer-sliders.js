/* A slider for each axis that is not drawn: time, the position of a slice, the points of a sweep. */

import { el } from "./dom.js";
import { option, picker } from "./viewer-controls.js";
import { formatQuantity } from "./viewer-numbers.js";
import { coordinateAt } from "./viewer-picture.js";
import { axisLabel, isSweep, isTime, lengthOf } from "./viewer-view.js";

/**
 * @typedef {import("./viewer.js").Viewer} Viewer
 * @typedef {import("./viewer-view.js").View} View
 */

const MOST_LISTED_POINTS = 500;

/**
 * @param {Viewer} viewer
 * @param {string} name of an axis
 * @param {number} index
 */
function positionText({ stage: { picture } }, name, index) {
  const axis = picture && picture.layers[0].axes.get(name);
  return axis && index < axis.length ? formatQuantity(coordinateAt(axis, index), axis.unit) : "…";
}

/**
 * @param {Viewer} viewer
 * @param {string} axis
 */
function liveButton(viewer, axis) {
  return el("button", {
    type: "button", class: "small viewer-live", title: "Follow the newest snapshot",
    "aria-pressed": String(!viewer.state.has(axis)), onclick: () => viewer.scrub(axis, null),
  }, "Live");
}

/**
 * @param {Viewer} viewer
 * @param {string} axis
 * @param {number} index
 * @param {number} length
 */
function slider(viewer, axis, index, length) {
  const label = axisLabel(axis);
  const playing = viewer.player.axis === axis;
  const text = positionText(viewer, axis, index);
  const action = `${playing ? "Stop playing" : "Play"} ${label}`;
  return el("div", { class: "viewer-slider", "data-key": axis },
    el("button", {
      type: "button", class: playing ? "viewer-play playing" : "viewer-play", "aria-label": action, title: action,
      disabled: length < 2, onclick: () => viewer.play(playing ? null : axis),
    }),
    el("span", { class: "viewer-axis" }, label),
    el("input", {
      type: "range", name: axis, min: 0, max: length - 1, "data-value": index, "aria-label": label,
      "aria-valuetext": text, oninput: (event) => viewer.scrub(axis, event.target.value),
    }),
    isSweep(axis) && length <= MOST_LISTED_POINTS
      ? picker(axis, `Value of ${label}`, String(index), (point) => viewer.scrub(axis, point),
        Array.from({ length }, (_, point) => option(point, positionText(viewer, axis, point))))
      : el("span", { class: "viewer-position" }, text),
    el("span", { class: "muted viewer-count" }, `${index + 1} of ${length}`),
    isTime(axis) && viewer.isRunning() && liveButton(viewer, axis));
}

/**
 * @param {Viewer} viewer
 * @param {View} view
 */
export function sliders(viewer, { array, fixed }) {
  return [...fixed]
    .filter(([axis]) => lengthOf(array, axis) > 1 || (isTime(axis) && viewer.isRunning()))
    .map(([axis, index]) => slider(viewer, axis, index, lengthOf(array, axis)));
}
