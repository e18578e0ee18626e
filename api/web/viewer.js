/* A job's results as pictures. It goes by the list of results alone, and knows nothing of the types of job.
 *
 * The choices (viewer-view.js) are the whole state, and live in the page's address. One loop brings the screen up to
 * date with them: it fetches a picture (viewer-picture.js), draws it (viewer-stage.js), and renders the controls
 * (viewer-panel.js). It loads one picture at a time, and drops one that the user has moved on from. */

import { isConnectionLost, messageOf } from "./api.js";
import { recentJobs } from "./viewer-compare.js";
import { Panel } from "./viewer-panel.js";
import { loadPicture } from "./viewer-picture.js";
import { Player } from "./viewer-player.js";
import { Cache, openSource } from "./viewer-source.js";
import { Stage } from "./viewer-stage.js";
import { chooseView, isTime } from "./viewer-view.js";

/**
 * @typedef {import("./viewer-compare.js").Job} Job
 * @typedef {import("./viewer-source.js").Source} Source
 * @typedef {import("./viewer-view.js").Choices} Choices
 */

/** Progress, being rounded, does not tell of every snapshot, so the list of a running job is asked for this often. */
const FOLLOW_MS = 1000;
const RETRY_MS = 3000;
/** Safari refuses more than 100 changes of the address in 30 seconds. */
const ADDRESS_MS = 350;

/** Runs an action once after a delay, however often it is asked for in the meantime. */
class Later {
  /** @param {() => void} action */
  constructor(action) {
    this.action = action;
    this.timer = 0;
  }

  /** @param {number} delay */
  ask(delay) {
    this.timer = this.timer || setTimeout(() => {
      this.timer = 0;
      this.action();
    }, delay);
  }

  cancel() {
    clearTimeout(this.timer);
    this.timer = 0;
  }
}

export class Viewer {
  /**
     * @param {number} id
     * @param {URLSearchParams} state
     * @param {(state: URLSearchParams) => void} onStateChange
     */
  constructor(id, state, onStateChange) {
    this.id = id;
    this.state = state;
    /** @type {Job | null} */
    this.job = null;
    /** @type {Source | null} */
    this.source = null;
    /** @type {Map<number, Promise<Source>>} the jobs that are laid over this one */
    this.others = new Map();
    /** @type {Job[] | null} */
    this.recent = null;
    this.error = "";
    this.cache = new Cache();
    this.old = { list: false, picture: false };
    /** @type {AbortController | null} there while the loop runs */
    this.loading = null;
    this.destroyed = false;
    this.laterReload = new Later(() => (document.hidden ? this.laterReload.ask(FOLLOW_MS) : this.reload()));
    this.laterAddress = new Later(() => onStateChange(new URLSearchParams(this.state)));
    this.player = new Player((axis, index) => this.choose({ [axis]: String(index) }));
    this.stage = new Stage((zoom) => this.choose({ zoom }));
    this.panel = new Panel(this.stage.element);
    this.stage.show(null);
    this.panel.render(this);
  }

  view() {
    const view = this.source && chooseView(this.source.manifest, this.state);
    return view && { ...view, compare: view.compare.filter((id) => id !== this.id) };
  }

  isRunning() {
    return !!this.job && this.job.state === "running";
  }

  /** @param {Job} job */
  refresh(job) {
    const moved = !this.job || this.job.state !== job.state;
    this.job = job;
    if (moved) this.reload();
  }

  reload() {
    this.laterReload.cancel();
    this.old.list = true;
    this.catchUp();
  }

  /** @param {Choices} choices */
  choose(choices) {
    for (const [key, value] of Object.entries(choices)) {
      if (value === null) this.state.delete(key);
      else this.state.set(key, value);
    }
    this.laterAddress.ask(ADDRESS_MS);
    this.old.picture = true;
    this.catchUp();
    this.panel.render(this);
  }

  /**
     * To another array or other axes, for which nothing that is on its way will be of use.
     * @param {Choices} choices
     */
  switchTo(choices) {
    this.player.stop();
    if (this.loading) this.loading.abort();
    this.choose(choices);
  }

  /**
     * @param {string} axis
     * @param {string | null} index null for the default, which for time is the newest
     */
  scrub(axis, index) {
    if (this.player.axis === axis) this.player.stop();
    this.choose({ [axis]: index });
  }

  /** @param {string | null} axis null to stop */
  play(axis) {
    const view = this.view();
    if (view && axis) this.player.start(view, axis);
    else this.player.stop();
    this.panel.render(this);
  }

  /** @param {number[]} ids */
  compareWith(ids) {
    this.others.clear();
    this.choose({ compare: ids.join() || null });
  }

  async listRecent() {
    const before = this.recent || [];
    this.recent = before;
    // Without the list, a job can still be given by its id.
    this.recent = this.job ? await recentJobs(this.job.type).catch(() => before) : before;
    this.panel.render(this);
  }

  async catchUp() {
    if (this.loading) return;
    while ((this.old.list || this.old.picture) && !this.destroyed) {
      this.loading = new AbortController();
      const { signal } = this.loading;
      try {
        await (this.old.list ? this.loadList() : this.loadAndShow(signal));
      } catch (error) {
        if (!signal.aborted) this.fail(error);
      }
    }
    this.loading = null;
    this.panel.render(this);
  }

  async loadList() {
    this.old.list = false;
    const before = JSON.stringify(this.source && this.source.manifest);
    this.source = await openSource(this.id, this.cache);
    if (this.error || this.others.size > 0 || JSON.stringify(this.source.manifest) !== before) this.old.picture = true;
    this.others.clear();
    if (this.isRunning() && !this.destroyed) this.laterReload.ask(FOLLOW_MS);
  }

  /** @param {number} id */
  openOther(id) {
    const other = this.others.get(id) || openSource(id, this.cache);
    this.others.set(id, other);
    return other;
  }

  /** @param {AbortSignal} signal */
  async loadAndShow(signal) {
    this.old.picture = false;
    const view = this.view();
    const picture = this.source && view && !view.array.shape.includes(0)
      ? await loadPicture(this.source, view, (id) => this.openOther(id), signal) : null;
    if (this.old.picture || this.destroyed) return;
    this.error = "";
    this.stage.show(picture);
    if (picture) this.afterShowing(picture.view);
    this.panel.render(this);
  }

  /** @param {import("./viewer-view.js").View} view */
  afterShowing(view) {
    const { axis } = this.player;
    this.player.shown(view);
    if (axis && !this.player.axis && isTime(axis) && this.isRunning()) this.choose({ [axis]: null });
    if (view.drawn.length === 1 && !this.recent) this.listRecent();
  }

  /** @param {unknown} error */
  fail(error) {
    this.error = messageOf(error);
    this.player.stop();
    if (isConnectionLost(error) && !this.destroyed) this.laterReload.ask(RETRY_MS);
  }

  destroy() {
    this.destroyed = true;
    this.player.stop();
    this.laterReload.cancel();
    this.laterAddress.cancel();
    if (this.loading) this.loading.abort();
    this.stage.destroy();
  }
}

/**
 * @param {number | string} jobId
 * @param {URLSearchParams} initialState the choices in the page's address
 * @param {(state: URLSearchParams) => void} onStateChange
 * @returns {{element: HTMLElement, refresh: (job: Job) => void, destroy: () => void}}
 */
export function createViewer(jobId, initialState, onStateChange) {
  const viewer = new Viewer(Number(jobId), new URLSearchParams(initialState), onStateChange);
  return { element: viewer.panel.element, refresh: (job) => viewer.refresh(job), destroy: () => viewer.destroy() };
}
