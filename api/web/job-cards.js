/* The parts of a job's page. */
import { copy } from "./dialogs.js";
import { el } from "./dom.js";
import { bytes, duration, moment, percent, quantity, sentence } from "./format.js";
import { hasEnded, listAddress, timeLeft } from "./job-table.js";
import { fileNamesIn, highlighted, prettyJson } from "./json-text.js";
import { bar, button, card, facts, icon } from "./widgets.js";

/** @typedef {import("./types.js").Job} Job */

/**
 * @typedef {object} Stored an array of the results
 * @property {string} name
 * @property {number[]} shape
 * @property {string[]} axes
 * @property {string} [unit]
 * @property {string} [description]
 * @property {string[]} formats
 */

/**
 * @typedef {{name: string, description: string, url: string, most_bytes?: number, axes?: string[],
 *   needs_point?: boolean}} ResultFile
 */
/** @typedef {{arrays: Stored[], files: ResultFile[], main: string | null}} Results */

const SHOWN_ARRAYS = 4;
const SHOWN_LOG_CHARACTERS = 50000;

/** @param {Job} job */
function activityOf(job) {
  if (job.requested) return "Saving its state, and stopping.";
  if (job.state === "running") return `Running on ${job.device}.`;
  if (job.state === "paused") return "Paused. It goes on from here when it is resumed.";
  const place = job.queue_position ? `No. ${job.queue_position} in line. ` : "";
  return place + (job.waiting_for ? sentence(`Waits for ${job.waiting_for}`) : "");
}

/** @param {Job} job */
export function progressCard(job) {
  return !hasEnded(job) &&
    el("section", { class: "card job-progress", "aria-label": "Progress" },
      el("strong", null, percent(job.progress)),
      el("span", null, activityOf(job)),
      el("span", { class: "muted" }, timeLeft(job)),
      bar(job.progress, "Progress", job.state));
}

/** @param {Job} job */
export function summaryCard(job) {
  const entries = Object.entries(job.summary || {});
  return entries.length > 0 &&
    card("Summary", { class: "summary" },
      facts(entries.map(([name, value]) => [name, el("span", { title: JSON.stringify(value) }, quantity(value))])));
}

/** @param {Job} job */
export function detailsCard(job) {
  return card("Details", {},
    facts([
      ["Owner", el("a", { href: listAddress({ owner: job.owner }) }, job.owner)],
      ["Device", job.device],
      ["Slurm job", job.slurm_job ? String(job.slurm_job) : null],
      ["Submitted", moment(job.submitted)],
      ["Started", job.started && moment(job.started)],
      ["Ended", job.finished && moment(job.finished)],
      ["Run time", job.started && duration(job.run_seconds)],
      ["Time limit", job.time_limit ? duration(job.time_limit) : null],
      ["Priority", job.priority],
      ["Readable by", job.shared ? "Every user" : "Owner and admins"],
      ["Stored", hasEnded(job) && job.stored_bytes !== undefined && bytes(job.stored_bytes)],
      ["Kept", job.keep && "Exempt from clean-up"],
    ]));
}

/**
 * @param {string} name
 * @param {string} href
 */
function fileLink(name, href) {
  return el("a", { class: "file", href, download: name }, icon("file"), el("span", null, name));
}

/** @param {Job} job */
export function inputsCard(job) {
  const names = fileNamesIn(job.spec);
  return names.length > 0 &&
    card("Input files", {},
      names.map((name) => fileLink(name, `/v1/jobs/${job.id}/files/${encodeURIComponent(name)}`)));
}

/** @type {(job: Job, array: Stored) => HTMLElement} */
function arrayRow(job, array) {
  const { name, shape, axes, unit, description } = array;
  /** @param {string} format */
  const link = (format) =>
    el("a", {
      href: `/v1/jobs/${job.id}/results/${encodeURIComponent(name)}.${format}`,
      download: `job-${job.id}-${name}.${format}`,
      "aria-label": `${name} as ${format}`,
    }, format);
  return el("li", { "data-key": name },
    el("div", null,
      el("code", null, name),
      el("small", { class: "muted", title: axes.join(" × ") }, ` ${shape.join(" × ")}${unit ? ` · ${unit}` : ""}`),
      el("small", { class: "muted description" }, description)),
    el("div", { class: "formats" }, array.formats.map(link)));
}

/** @param {ResultFile} file */
function fileRow({ name, description, url, most_bytes: size, axes = [], needs_point: needsPoint }) {
  if (needsPoint) {
    const first = axes.map((axis) => `${axis}=0`).join("&");
    const how = `${description}, of the first point. For another, change ${first} in the link.`;
    return el("li", null, fileLink(name, `${url}?${first}`), el("small", { class: "muted" }, how));
  }
  const note = size ? `${description}, up to ${bytes(size)}` : description;
  return el("li", null, fileLink(name, url), el("small", { class: "muted" }, note));
}

/** @type {(job: Job, results: Results) => HTMLElement | false} */
export function downloadsCard(job, { arrays, files, main }) {
  /** @param {Stored} array */
  const weight = (array) => (array.name === main ? 100 : array.axes.includes(array.name) ? -1 : array.axes.length);
  const rows = [...arrays].sort((a, b) => weight(b) - weight(a)).map((array) => arrayRow(job, array));
  const folded = rows.length > SHOWN_ARRAYS + 1 ? rows.splice(SHOWN_ARRAYS) : [];
  const others = files.filter((file) => file.name !== "results.h5");
  const aside = job.state === "done"
    ? el("a", { class: "button small", href: `/v1/jobs/${job.id}/results.h5`, download: `job-${job.id}.h5` },
      icon("download"), "Everything, as HDF5")
    : el("small", { class: "muted" }, "what has been stored so far");
  return arrays.length + others.length > 0 &&
    card("Downloads", { class: "flush downloads", aside },
      el("ul", null,
        others.map(fileRow),
        rows),
      folded.length > 0 &&
        el("details", null, el("summary", null, `${folded.length} more arrays`), el("ul", null, folded)));
}

/** @param {Job} job */
export function specBody(job) {
  const text = prettyJson(job.spec);
  return [
    el("pre", { tabindex: 0 }, highlighted(text).map((line) => el("div", null, line))),
    el("div", { class: "card-foot" },
      el("small", { class: "muted" }, "With every default filled in."),
      button("Copy", () => copy(text, "Copied the spec."), { icon: "copy", class: "small" })),
  ];
}

/** @type {(job: Job, log: string) => HTMLElement[]} */
export function logBody(job, log) {
  const isCut = log.length > SHOWN_LOG_CHARACTERS;
  const shown = isCut ? log.slice(log.indexOf("\n", log.length - SHOWN_LOG_CHARACTERS) + 1) : log;
  return [
    el("div", { class: "log", tabindex: 0 }, el("pre", { class: !log && "muted" }, shown || "The log is empty.")),
    el("div", { class: "card-foot" },
      el("small", { class: "muted" }, isCut && "This is only the end of it."),
      el("a", { class: "button small", href: `/v1/jobs/${job.id}/log`, download: `job-${job.id}.log` },
        icon("download"), "Download")),
  ];
}
