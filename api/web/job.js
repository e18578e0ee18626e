/* A job's page. The query of its address belongs to the viewer, so that a link shows the same picture. */
import { ApiError, getJson, getText } from "./api.js";
import { el, update } from "./dom.js";
import { ago, capitalised, percent } from "./format.js";
import { jobActions } from "./job-actions.js";
import { detailsCard, downloadsCard, inputsCard, logBody, progressCard, specBody, summaryCard } from "./job-cards.js";
import { stateBadge, tagLink, titleOf } from "./job-table.js";
import { refreshNow } from "./live.js";
import { createViewer } from "./viewer.js";
import { empty, notice, setTitle } from "./widgets.js";

/** @typedef {import("./types.js").Job} Job */
/** @typedef {import("./types.js").User} User */

/** @type {(me: User, job: Job) => import("./dom.js").Child[]} */
function topOf(me, job) {
  return [
    el("div", { class: "page-head" },
      el("div", { class: "job-title" },
        el("h1", null, titleOf(job)),
        el("div", { class: "row muted" },
          stateBadge(job),
          el("span", null, `#${job.id} · ${job.type} · ${job.owner} · ${ago(job.submitted)}`),
          (job.tags || []).map(tagLink))),
      jobActions(me, job)),
    progressCard(job),
    job.error && notice("failed", job.state === "failed" ? "The job failed." : "", job.error),
    ...(job.warnings || []).map((warning) => notice("warning", "", warning)),
  ];
}

/** @param {Job} job */
function privateCard(job) {
  const text = `Only ${job.owner} and admins see its spec, log and results. They can share it, in its settings.`;
  return el("div", { class: "card" }, empty("lock", "This job is not shared", text));
}

/**
 * What is in it is fetched and drawn only while it is open.
 * @param {string} title
 */
function drawer(title) {
  const body = el("div", null);
  const element = el("details", { class: "card flush drawer", "aria-label": title }, el("summary", null, title), body);
  element.addEventListener("toggle", () => element.open && refreshNow());
  return { element, body };
}

/**
 * What only those see who may read the job.
 * @param {number} id
 * @param {URLSearchParams} query
 */
function readersPart(id, query) {
  const viewer = createViewer(id, query, (/** @type {URLSearchParams} */ state) => {
    const address = `#/jobs/${id}`;
    // The user may have followed a link, of which the page has not heard yet.
    if (location.hash.split("?")[0] === address)
      history.replaceState(null, "", String(state) ? `${address}?${state}` : address);
  });
  const downloads = el("div", { class: "stack" });
  const [log, spec] = [drawer("Log"), drawer("Spec")];
  let [viewed, listed] = ["", ""];

  /** @type {(job: Job, signal: AbortSignal) => Promise<void>} */
  async function refresh(job, signal) {
    const version = JSON.stringify([job.state, job.progress, job.finished, job.name]);
    if (version !== viewed) viewer.refresh(job);
    viewed = version;
    if (spec.element.open) update(spec.body, specBody(job));
    if (log.element.open) update(log.body, logBody(job, await getText(`/v1/jobs/${id}/log`, signal)));
    if (version !== listed) update(downloads, downloadsCard(job, await getJson(`/v1/jobs/${id}/results`, signal)));
    listed = version;
  }

  return { elements: [viewer.element, downloads, log.element, spec.element], refresh, destroy: () => viewer.destroy() };
}

/** @type {(me: User, id: number, query: URLSearchParams) => import("./types.js").Page} */
export function jobPage(me, id, query) {
  const [top, wide, narrow] = [0, 1, 2].map(() => el("div", { class: "stack" }));
  /** @type {ReturnType<typeof readersPart> | null} */
  let part = null;
  let [isQueued, wasSeen] = [false, false];
  setTitle(`Job ${id}`);

  function destroy() {
    if (part) part.destroy();
    part = null;
  }

  function showMissing() {
    const text = wasSeen ? "Its results and files are gone with it." : "It may have been deleted.";
    const back = el("a", { class: "button", href: "#/jobs" }, "See all jobs");
    destroy();
    update(top, empty("search", wasSeen ? `Job ${id} was deleted` : `There is no job ${id}`, text, back));
    wide.replaceChildren();
    narrow.replaceChildren();
  }

  /** @type {(job: Job, signal: AbortSignal) => Promise<void>} */
  async function show(job, signal) {
    [isQueued, wasSeen] = [job.state === "queued", true];
    setTitle(`${job.state === "running" ? percent(job.progress) : capitalised(job.state)} · ${titleOf(job)}`);
    update(top, topOf(me, job));
    update(narrow, summaryCard(job), detailsCard(job), inputsCard(job));
    if (!job.spec) {
      destroy();
      return wide.replaceChildren(privateCard(job));
    }
    if (!part) {
      part = readersPart(id, query);
      wide.replaceChildren(...part.elements);
    }
    await part.refresh(job, signal);
  }

  return {
    element: el("div", { class: "stack" }, top, el("div", { class: "columns job-columns" }, wide, narrow)),
    async refresh(status, signal) {
      try {
        await show(await getJson(`/v1/jobs/${id}`, signal), signal);
      } catch (error) {
        if (!(error instanceof ApiError && error.status === 404)) throw error;
        showMissing();
      }
    },
    // A job's place in line moves with every other job.
    concerns: (event, other) => other === id || (isQueued && event === "job"),
    destroy,
  };
}
