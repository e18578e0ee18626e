/* Choosing other jobs to lay over a curve, and the legend that names them. */

import { getJson } from "./api.js";
import { el } from "./dom.js";
import { option } from "./viewer-controls.js";
import { describePosition } from "./viewer-picture.js";
import { MOST_COMPARED } from "./viewer-view.js";

/**
 * @typedef {import("./viewer.js").Viewer} Viewer
 * @typedef {import("./viewer-picture.js").Picture} Picture
 * @typedef {import("./viewer-view.js").View} View
 * @typedef {{id: number, type: string, name: string | null, state: string}} Job
 */

const RECENT = 50;
const LONGEST_NAME = 48;

/**
 * The newest jobs of a type that have run and that the user may read: the list gives no summary for the others.
 * @param {string} type
 * @returns {Promise<Job[]>}
 */
export async function recentJobs(type) {
  const query = new URLSearchParams({ type, state: "running,paused,done,failed,cancelled", limit: String(RECENT) });
  /** @type {{jobs: Job[]}} */
  const { jobs } = await getJson(`/v1/jobs?${query}`);
  return jobs.filter((job) => "summary" in job);
}

/**
 * @param {Viewer} viewer
 * @param {number} id
 */
function nameOf({ job, recent }, id) {
  const known = [job, ...(recent || [])].find((other) => other && other.id === id);
  const name = (known && known.name) || "";
  return `Job ${id}${name && ": "}${name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME)}…` : name}`;
}

/**
 * @param {Viewer} viewer
 * @param {View} view
 */
export function compareControls(viewer, { compare }) {
  const offered = (viewer.recent || []).filter(({ id }) => id !== viewer.id && !compare.includes(id));
  const disabled = compare.length >= MOST_COMPARED;
  /** @param {HTMLInputElement | HTMLSelectElement} field */
  const add = (field) => {
    const id = Number(field.value);
    field.value = "";
    if (id > 0 && id !== viewer.id && !compare.includes(id)) viewer.compareWith([...compare, id]);
  };
  return el("form", {
    class: "viewer-compare",
    onsubmit: (event) => {
      event.preventDefault();
      add(event.target.elements.other);
    },
  },
  el("span", {}, "Compare with"),
  el("select", {
    name: "recent", "aria-label": "A recent job to compare with", disabled,
    onfocus: () => viewer.listRecent(), onchange: (event) => add(event.target),
  }, option("", offered.length > 0 ? "a recent job…" : "no other recent job"), offered.map(({ id }) => {
    return el("option", { value: id, "data-key": id }, nameOf(viewer, id));
  })),
  el("input", {
    name: "other", type: "text", inputmode: "numeric", pattern: "[1-9][0-9]{0,14}", size: 7, autocomplete: "off",
    placeholder: "or job id", title: "The number of a job", "aria-label": "The id of a job to compare with", disabled,
  }),
  el("button", { type: "submit", class: "small", disabled }, "Add"));
}

/**
 * @param {Viewer} viewer
 * @param {Picture} picture
 */
export function legend(viewer, { view, layers }) {
  if (view.drawn.length !== 1 || view.compare.length === 0) return [];
  return [viewer.id, ...view.compare].map((id, entry) => {
    const place = layers.findIndex((layer) => layer.id === id);
    const position = place < 0 ? "not drawn" : describePosition(layers[place]);
    return el("li", { "data-key": id },
      el("span", { class: place < 0 ? "viewer-swatch" : `viewer-swatch curve-${place}` }),
      entry === 0 ? nameOf(viewer, id) : el("a", { href: `#/jobs/${id}` }, nameOf(viewer, id)),
      el("span", { class: "muted" }, position),
      entry > 0 && el("button", {
        type: "button", class: "quiet small", "aria-label": `Remove job ${id}`, title: "Remove",
        onclick: () => viewer.compareWith(view.compare.filter((other) => other !== id)),
      }, "×"));
  });
}
