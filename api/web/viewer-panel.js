/* The viewer's card: its parts in order, and what it says when there is nothing to draw. */

import { el, update } from "./dom.js";
import { compareControls, legend } from "./viewer-compare.js";
import { caption, downloads, fillFields, pickers, scaleControls } from "./viewer-controls.js";
import { sliders } from "./viewer-sliders.js";

/**
 * @typedef {import("./viewer.js").Viewer} Viewer
 * @typedef {import("./viewer-view.js").View} View
 */

/** @type {Record<string, string[]>} by the job's state */
const NOTHING_STORED = {
  queued: ["No results yet", "They appear here once the job runs."],
  running: ["No results yet", "They appear here as the job stores them. Some jobs store everything at the end."],
  paused: ["No results yet", "The job was paused before it had stored any. Resume it to go on."],
  failed: ["No results", "The job failed, and left none."],
  cancelled: ["No results", "The job was cancelled before it had stored any."],
  done: ["Nothing to draw", "The job stored no arrays."],
};

/** @type {Record<string, string>} */
const UNFINISHED = {
  queued: "The job is waiting to go on. This is what it has stored so far.",
  paused: "The job is paused. This is what it has stored so far.",
  failed: "The job failed. This is what it had stored by then.",
  cancelled: "The job was cancelled. This is what it had stored by then.",
};

/**
 * @param {Viewer} viewer
 * @param {View | null} view
 * @param {string} state the job's
 */
function message(viewer, view, state) {
  if (viewer.error) {
    return el("div", { class: "notice tone-failed", role: "alert" },
      el("div", {}, el("strong", {}, "The results could not be loaded. "), viewer.error),
      el("button", { type: "button", class: "small", onclick: () => viewer.reload() }, "Try again"));
  }
  if (viewer.stage.picture) return null;
  if (!viewer.source || (view && !view.array.shape.includes(0))) {
    return el("div", { class: "empty" }, el("p", {}, "Loading the results…"));
  }
  const [title, text] = view && state === "done"
    ? [`${view.array.name} is empty`, `Its shape is [${view.array.shape.join(", ")}].`]
    : NOTHING_STORED[state];
  return el("div", { class: "empty" }, el("h3", {}, title), el("p", {}, text));
}

/**
 * @param {Viewer} viewer
 * @param {string} state the job's
 */
function notes(viewer, state) {
  const { picture, pointer: { plot } } = viewer.stage;
  if (!picture) return [];
  const asked = viewer.state.get("array");
  const view = viewer.view();
  const missing = view && asked && asked !== view.array.name &&
        `There is no array “${asked}” to draw${state === "done" ? "" : " so far"}.`;
  return [missing, ...picture.notes, ...(plot ? plot.notes : []), UNFINISHED[state]]
    .map((note) => note && el("li", {}, note));
}

export class Panel {
  /** @param {HTMLElement} stage */
  constructor(stage) {
    this.bar = el("div", { class: "viewer-bar" });
    this.message = el("div", { class: "viewer-message" });
    this.caption = el("p", { class: "viewer-caption" });
    this.legend = el("ul", { class: "viewer-legend" });
    this.sliders = el("div", { class: "viewer-sliders" });
    this.scales = el("div", { class: "viewer-scales" });
    this.compare = el("div", {});
    this.notes = el("ul", { class: "viewer-notes muted" });
    this.element = el("section", { class: "card viewer", "aria-label": "Results" },
      this.bar, this.message, this.caption, stage, this.legend, this.sliders, this.notes, this.scales, this.compare);
  }

  /** @param {Viewer} viewer */
  render(viewer) {
    const { source, job, stage: { picture } } = viewer;
    const view = viewer.view();
    const state = job ? job.state : "queued";
    const drawn = view && picture ? view.drawn.length : 0;
    update(this.bar, source && view && pickers(viewer, source.manifest, view), picture && downloads(picture));
    update(this.message, message(viewer, view, state));
    update(this.caption, picture && caption(picture));
    update(this.legend, picture && legend(viewer, picture));
    update(this.sliders, view && picture && sliders(viewer, view));
    update(this.scales, view && drawn > 0 && scaleControls(viewer, view));
    update(this.compare, view && drawn === 1 && compareControls(viewer, view));
    update(this.notes, notes(viewer, state));
    fillFields(this.element);
    this.element.setAttribute("aria-busy", String(viewer.loading !== null));
  }
}
