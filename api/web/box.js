/* The overview: the devices, the queue, and who has used how much. */
import { getJson, send } from "./api.js";
import { confirmed, toastFailure } from "./dialogs.js";
import { el, update } from "./dom.js";
import { bytes, capitalised, duration, integer, plural } from "./format.js";
import { COLUMNS, jobTable, listAddress, titleOf } from "./job-table.js";
import { refreshNow } from "./live.js";
import { bar, button, card, empty, setTitle } from "./widgets.js";

/** @typedef {import("./types.js").Job} Job */
/** @typedef {import("./types.js").Status} Status */
/** @typedef {import("./types.js").User} User */

const SHOWN_QUEUED = 10;
const SHOWN_ENDED = 5;
const ENDED = "done,failed,cancelled";
const OF_ENDED = COLUMNS.map((column) => (column.name === "progress" ? { ...column, head: "Outcome" } : column));

export function openBox() {
  return send("DELETE", "/v1/drain").then(refreshNow, toastFailure);
}

async function drainBox() {
  const consequence = "Running jobs are saved and go back into the queue. Nothing starts until the box is opened.";
  if (await confirmed("Drain the box?", consequence, "Drain")) send("PUT", "/v1/drain").then(refreshNow, toastFailure);
}

/** @param {Status} status */
function counts(status) {
  return el("div", { class: "counts card flush" },
    ["running", "queued", "paused", "done", "failed"].map((state) =>
      el("a", { class: `tone-${state}`, href: listAddress({ state }) },
        el("span", null, capitalised(state)),
        el("strong", null, integer(status.queue[state])))));
}

/** @type {(status: Status, jobs: Job[], showMore: (() => void) | null) => HTMLElement} */
function queueCard(status, jobs, showMore) {
  if (jobs.length === 0) {
    const isNew = Object.values(status.queue).every((count) => count === 0);
    const start = el("a", { class: "button", href: "#/submit" }, isNew ? "Start from an example" : "Submit a job");
    const text = isNew ? "Run an example to see what the box can do, or drop a job's JSON on this page."
      : "Nothing is running or waiting.";
    return card("Queue", { class: "flush" }, empty("list", isNew ? "No jobs yet" : "The queue is empty", text, start));
  }
  const hidden = status.queue.running + status.queue.queued - jobs.length;
  return card("Queue", { class: "flush", aside: el("small", { class: "muted" }, "in the order of starting") },
    jobTable(jobs, COLUMNS),
    hidden > 0 && jobs.length >= SHOWN_QUEUED &&
      el("div", { class: "card-foot" },
        el("a", { href: listAddress({ state: "queued" }) }, `and ${plural(hidden, "more job")}`),
        showMore && button("Show more", showMore, { class: "small" })));
}

/** @type {(label: string, text: string, fraction: number) => HTMLElement} */
function gauge(label, text, fraction) {
  return el("div", { class: "gauge" },
    el("div", { class: "row spread" }, el("span", { class: "muted" }, label), text),
    bar(fraction, label));
}

/** @type {(device: import("./types.js").Device, jobs: Job[]) => HTMLElement} */
function deviceCard(device, jobs) {
  const { running, slots, memory_bytes: memory, memory_used_bytes: used } = device;
  const [label, tone] = {
    starting: ["Starting", "queued"],
    down: ["Down", "failed"],
    ready: running.length ? ["Busy", "running"] : ["Idle", "done"],
  }[device.state];
  /** @param {number} id */
  const link = (id) => {
    const job = jobs.find((other) => other.id === id);
    return el("a", { href: `#/jobs/${id}`, "data-key": id },
      el("span", { class: "muted" }, `#${id} `), job && titleOf(job));
  };
  return card(device.name, { class: "device", aside: el("span", { class: `badge tone-${tone}` }, label) },
    el("p", { class: "muted" }, device.problem || device.model),
    gauge("Load", `${running.length} of ${plural(slots, "slot")}`, running.length / slots),
    memory > 0 && gauge("Memory", `${bytes(used)} of ${bytes(memory)}`, used / memory),
    running.length > 0 && el("div", { class: "device-jobs" }, running.map(link)));
}

/** @type {(me: User, status: Status, usage: {half_life_seconds: number, users: User[]}) => HTMLElement} */
function usageCard(me, status, usage) {
  const hasGpu = status.devices.some((device) => device.name.startsWith("gpu"));
  const [kind, other] = /** @type {("gpu" | "cpu")[]} */ (hasGpu ? ["gpu", "cpu"] : ["cpu", "gpu"]);
  const users = [...usage.users].sort((a, b) => b.recent_seconds[kind] - a.recent_seconds[kind]);
  const sum = users.reduce((total, user) => total + user.recent_seconds[kind], 0);
  /** @param {User} user */
  const row = (user) =>
    el("div", { class: "gauge", "data-key": user.name },
      el("div", { class: "row spread" },
        el("a", { href: listAddress({ owner: user.name }) }, user.name,
          el("span", { class: "muted" }, user.removed ? " (removed)" : user.name === me.name && " (you)")),
        el("span", { title: `${duration(user.total_seconds[kind])} in all` }, duration(user.recent_seconds[kind]))),
      bar(user.recent_seconds[kind] / sum, `Share of ${user.name}`),
      el("small", { class: "muted" },
        [
          user.jobs.running && `${integer(user.jobs.running)} running`,
          user.jobs.queued && `${integer(user.jobs.queued)} queued`,
          user.recent_seconds[other] >= 1 && `${duration(user.recent_seconds[other])} of ${other.toUpperCase()}`,
          user.recent_seconds.slurm >= 1 && `${duration(user.recent_seconds.slurm)} on Slurm`,
          `${bytes(user.stored_bytes)} stored`,
        ].filter(Boolean).join(" · ")));
  return card("Usage", { class: "usage", aside: el("small", { class: "muted" }, `recent ${kind.toUpperCase()} time`) },
    users.map(row),
    el("small", { class: "muted" },
      `Whoever has used least goes first. Past use counts half after ${duration(usage.half_life_seconds)}.`));
}

/** @type {(me: User, status: Status) => HTMLElement} */
function heading(me, status) {
  return el("div", { class: "page-head" },
    el("div", null,
      el("h1", null, "Overview"),
      el("p", { class: "muted" },
        `${plural(status.devices.length, "device")} · ${bytes(status.disk_free_bytes)} disk free`)),
    me.role === "admin" && !status.draining && button("Drain the box", drainBox, { icon: "pause" }));
}

/** @type {(me: User) => import("./types.js").Page} */
export function boxPage(me) {
  const mostQueued = 200;
  const element = el("div", { class: "stack page" });
  let shownQueued = SHOWN_QUEUED;
  setTitle("Overview");

  function showMore() {
    shownQueued = Math.min(3 * shownQueued, mostQueued);
    refreshNow();
  }

  /** @type {import("./types.js").Page["refresh"]} */
  async function refresh(status, signal) {
    const [queue, ended, usage] = await Promise.all([
      getJson(`/v1/jobs?order=queue&limit=${status.queue.running + shownQueued}`, signal),
      getJson(`/v1/jobs?state=${ENDED}&limit=${SHOWN_ENDED}`, signal),
      getJson("/v1/usage", signal),
    ]);
    const seeAll = el("a", { href: listAddress({ state: ENDED }) }, el("small", null, "See all"));
    update(element,
      heading(me, status),
      el("div", { class: "columns" },
        el("div", { class: "stack" },
          counts(status),
          queueCard(status, queue.jobs, shownQueued < mostQueued ? showMore : null),
          ended.jobs.length > 0 && card("Ended", { class: "flush", aside: seeAll }, jobTable(ended.jobs, OF_ENDED))),
        el("div", { class: "stack" },
          status.devices.map((device) => deviceCard(device, queue.jobs)),
          usageCard(me, status, usage))));
  }

  return { element, refresh, concerns: () => true };
}
