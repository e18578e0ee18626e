/* The list of jobs. It holds one page, found by id and not by offset, so the number of jobs does not matter. */
import { ApiError, getJson } from "./api.js";
import { el, update } from "./dom.js";
import { integer, plural } from "./format.js";
import { buttonsForMatching, buttonsForTicked } from "./job-bulk.js";
import { FILTER_NAMES, filterForm } from "./job-filters.js";
import { COLUMNS, SUBMITTED, jobTable, listAddress, mayChange } from "./job-table.js";
import { refreshNow } from "./live.js";
import { empty, setTitle } from "./widgets.js";

/** @typedef {import("./types.js").Job} Job */
/** @typedef {import("./types.js").User} User */

const PAGE_JOBS = 50;

/**
 * The API pages towards older jobs only, so the way back is remembered: a page's address gives the one before it.
 * @type {Map<string, string>}
 */
const newerPages = new Map();

/** @type {(filters: URLSearchParams, before: string | null) => URLSearchParams} */
function queryOf(filters, before) {
  return new URLSearchParams(before ? [...filters, ["before", before]] : filters);
}

/** @type {(filters: URLSearchParams, before: string | null, jobs: Job[], hasOlder: boolean) => HTMLElement} */
function pager(filters, before, jobs, hasOlder) {
  const here = listAddress(queryOf(filters, before));
  const last = jobs[jobs.length - 1].id;
  const older = hasOlder ? listAddress(queryOf(filters, String(last))) : null;
  /** @type {(label: string, href: string | null | undefined, onclick?: () => unknown) => HTMLElement} */
  const link = (label, href, onclick) =>
    el("a", { class: "button small", "data-key": label, href, "aria-disabled": !href && "true", onclick }, label);
  return el("div", { class: "card-foot" },
    el("small", { class: "muted" }, plural(jobs.length, "job"), jobs.length > 1 && `, #${jobs[0].id} to #${last}`),
    (before || older) &&
      el("div", { class: "row" },
        link("Newest", before && listAddress(filters)),
        link("Newer", newerPages.get(here)),
        link("Older", older, () => older && newerPages.set(older, here))));
}

/** @type {(filters: URLSearchParams, before: string | null, refusal: string) => HTMLElement} */
function nothingFound(filters, before, refusal) {
  /** @type {(label: string, href: string) => HTMLElement} */
  const link = (label, href) => el("a", { class: "button", href }, label);
  const clear = link("Clear the filters", "#/jobs");
  if (refusal) return empty("error", "The address has a filter that is not valid", refusal, clear);
  if (before) return empty("list", "No older jobs", "This page is past the end.", link("Newest", listAddress(filters)));
  if (String(filters))
    return empty("search", "No job matches", "A name matches by any part. A tag must be given whole.", clear);
  return empty("list", "No jobs yet", "Every job that is submitted appears here.", link("Submit a job", "#/submit"));
}

/** @type {(choosable: Job[], ticked: Set<number>, redraw: () => void) => import("./job-table.js").Column} */
function tickColumn(choosable, ticked, redraw) {
  /** @type {(label: string, jobs: Job[]) => HTMLElement} */
  function box(label, jobs) {
    const checked = jobs.every((job) => ticked.has(job.id));
    const onchange = () => {
      for (const job of jobs) ticked[checked ? "delete" : "add"](job.id);
      redraw();
    };
    return el("input", { type: "checkbox", "aria-label": label, checked, onchange });
  }
  return {
    name: "tick",
    head: choosable.length > 0 && box("Select all on this page", choosable),
    cell: (job) => choosable.includes(job) && box(`Select job ${job.id}`, [job]),
  };
}

/** @type {(me: User, query: URLSearchParams) => import("./types.js").Page} */
export function listPage(me, query) {
  let filters = new URLSearchParams([...query].filter(([name, value]) => value && FILTER_NAMES.includes(name)));
  let before = query.get("before");
  /** @type {{jobs: Job[], next: string | null, refusal?: string}} */
  let found = { jobs: [], next: null };
  /** @type {Set<number>} */
  const ticked = new Set();
  const total = el("p", { class: "muted" }, "\u00a0");
  const results = el("div", { class: "stack" });
  const form = filterForm(filters, (changed) => {
    [filters, before] = [changed, null];
    ticked.clear();
    history.replaceState(null, "", listAddress(filters));
    refreshNow();
  });
  setTitle("Jobs");

  function draw() {
    const { jobs, next, refusal = "" } = found;
    const choosable = jobs.filter((job) => mayChange(me, job));
    const chosen = choosable.filter((job) => ticked.has(job.id));
    const actions = chosen.length
      ? buttonsForTicked(chosen, (id) => ticked.delete(id))
      : buttonsForMatching(me, filters);
    update(results,
      el("div", { class: "card flush" },
        jobs.length === 0 ? nothingFound(filters, before, refusal) : [
          el("div", { class: "list-bar" },
            el("small", { class: "muted" }, chosen.length ? `${chosen.length} selected` : "Newest first"),
            el("div", { class: "row" }, actions)),
          jobTable(jobs, [tickColumn(choosable, ticked, draw), ...COLUMNS, SUBMITTED]),
          pager(filters, before, jobs, next !== null),
        ]));
  }

  /** @type {import("./types.js").Page["refresh"]} */
  async function refresh(status, signal) {
    const asked = queryOf(filters, before);
    asked.set("limit", String(PAGE_JOBS));
    found = await getJson(`/v1/jobs?${asked}`, signal).catch((error) => {
      if (error instanceof ApiError && error.status === 400) return { jobs: [], next: null, refusal: error.message };
      throw error;
    });
    update(total, `${integer(Object.values(status.queue).reduce((sum, count) => sum + count))} on this box`);
    draw();
  }

  return {
    element: el("div", { class: "stack page" }, el("div", null, el("h1", null, "Jobs"), total), form, results),
    refresh,
    concerns: (event, id) => event === "job" || found.jobs.some((job) => job.id === id),
  };
}
