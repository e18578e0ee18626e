/* A job in a line, and tables of them. */
import { el } from "./dom.js";
import { ago, capitalised, duration, moment, percent, plural, roughly } from "./format.js";
import { bar, icon } from "./widgets.js";

/** @typedef {import("./types.js").Job} Job */

/**
 * @typedef {object} Column
 * @property {string} name its class
 * @property {import("./dom.js").Child} head
 * @property {(job: Job) => import("./dom.js").Child | import("./dom.js").Child[]} cell
 */

/** @param {Job} job */
export const hasEnded = (job) => ["done", "failed", "cancelled"].includes(job.state);

/** @type {(me: import("./types.js").User, job: Job) => boolean} */
export const mayChange = (me, job) => me.role === "admin" || (job.owner === me.name && job.warnings !== undefined);

/** @param {Job} job */
export const titleOf = (job) => job.name.trim() || `Unnamed ${job.type} job`;

/** @param {Record<string, string> | URLSearchParams} filters */
export function listAddress(filters) {
  const query = String(new URLSearchParams(filters));
  return query ? `#/jobs?${query}` : "#/jobs";
}

/** @param {Job} job */
export function stateBadge(job) {
  const stopping = job.requested && { cancel: "Cancelling", pause: "Pausing" }[job.requested];
  return el("span", { class: `badge tone-${job.state}` }, stopping || capitalised(job.state));
}

/** @param {string} tag */
export const tagLink = (tag) => el("a", { class: "tag", href: listAddress({ tag }) }, tag);

/** @param {Job} job */
export function timeLeft(job) {
  if (job.eta_seconds === null) return "";
  const time = roughly(job.eta_seconds);
  return job.state === "running" ? `${time} left` : `done in about ${time}`;
}

/** @param {Job} job */
function nameCell(job) {
  const shownTags = 3;
  const tags = job.tags || [];
  return [
    el("a", { class: "job-name", href: `#/jobs/${job.id}`, title: job.name }, titleOf(job)),
    el("div", { class: "job-line" },
      el("span", null, `#${job.id} · ${job.type}`, el("span", { class: "on-phone" }, ` · ${job.owner}`)),
      tags.slice(0, shownTags).map(tagLink),
      tags.length > shownTags && el("span", null, `+${tags.length - shownTags}`)),
  ];
}

/** @param {Job} job */
function progressCell(job) {
  if (job.state === "running" || job.state === "paused") {
    const where = job.state === "running" && job.device ? ` on ${job.device}` : "";
    return [
      el("div", { class: "row spread" },
        el("span", null, percent(job.progress), el("span", { class: "muted" }, where)),
        el("span", { class: "muted" }, timeLeft(job))),
      bar(job.progress, `Progress of job ${job.id}`, job.state),
    ];
  }
  if (job.state === "queued") {
    const place = job.queue_position && `No. ${job.queue_position} in line`;
    return [
      el("div", null, capitalised([place, timeLeft(job)].filter(Boolean).join(", "))),
      job.waiting_for && el("div", { class: "muted" }, `Waits for ${job.waiting_for}`),
    ];
  }
  if (job.error) return el("div", { class: "muted clamped", title: job.error }, job.error);
  const warnings = (job.warnings || []).length;
  return [
    el("div", { class: "muted" }, job.started ? `Ran ${duration(job.run_seconds)} on ${job.device}` : "Never started"),
    warnings > 0 && el("div", { class: "warned" }, icon("warning"), plural(warnings, "warning")),
  ];
}

/** @type {Column[]} */
export const COLUMNS = [
  { name: "name", head: "Job", cell: nameCell },
  { name: "owner", head: "Owner", cell: (job) => el("a", { href: listAddress({ owner: job.owner }) }, job.owner) },
  { name: "state", head: "State", cell: stateBadge },
  { name: "progress", head: "Progress", cell: progressCell },
];

/** @type {Column} */
export const SUBMITTED = {
  name: "when",
  head: "Submitted",
  cell: (job) => el("time", { datetime: job.submitted, title: moment(job.submitted) }, ago(job.submitted)),
};

/** @type {(jobs: Job[], columns: Column[]) => HTMLElement} */
export function jobTable(jobs, columns) {
  /** @param {Job} job */
  const row = (job) =>
    el("tr", { "data-key": job.id }, columns.map(({ name, cell }) => el("td", { class: name }, cell(job))));
  return el("table", { class: "jobs" },
    el("thead", null, el("tr", null, columns.map(({ name, head }) => el("th", { class: name, scope: "col" }, head)))),
    el("tbody", null, jobs.map(row)));
}
