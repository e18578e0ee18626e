/* Keeping the page current.
 *
 * An event only says that the page is stale. The page then fetches what it shows, at most once a second. So nothing
 * accumulates in a tab that stays open, a flood of events costs no more than one, and polling is the same code on a
 * timer. A hidden tab does nothing, and gives up its stream, since a browser allows six connections to a host. */
import { ApiError, isConnectionLost } from "./api.js";

const LEAST_GAP_MS = 1000;
const POLL_MS = 2000;
/** No event tells of a drain, or of a device that went down. */
const HEARTBEAT_MS = 10000;
/** A cable that is pulled gives no error, only silence. */
const GIVE_UP_MS = 30000;
/** A refresh that is slow is followed by a rest this many times as long. */
const REST_PER_WORK = 4;
const LONGEST_REST_MS = 5000;
const FIRST_RETRY_MS = 1000;
const LAST_RETRY_MS = 30000;

/** @typedef {"connecting" | "live" | "polling" | "offline"} Connection */

/**
 * @typedef {object} Subject
 * @property {(signal: AbortSignal) => Promise<void>} refresh
 * @property {(event: string, id: number) => boolean} concerns
 * @property {(connection: Connection, failure: unknown) => void} report `failure` is what the last refresh threw
 */

/** @type {Subject | null} */
let subject = null;
/** @type {EventSource | null} */
let stream = null;
/** @type {"connecting" | "live" | "polling"} */
let mode = "connecting";
/** @type {AbortController | null} */
let underWay = null;
/** @type {unknown} */
let failure = null;
let isStale = false;
let restUntil = 0;
let retryMs = FIRST_RETRY_MS;
let refreshTimer = 0;
let streamTimer = 0;

function report() {
  if (subject) subject.report(isConnectionLost(failure) ? "offline" : mode, failure);
}

function scheduleRefresh() {
  const interval = mode === "live" && !failure ? HEARTBEAT_MS : POLL_MS;
  clearTimeout(refreshTimer);
  refreshTimer = setTimeout(refreshNow, Math.max(restUntil - performance.now(), isStale ? 0 : interval));
}

function markStale() {
  isStale = true;
  if (!underWay) scheduleRefresh();
}

function abandonRefresh() {
  clearTimeout(refreshTimer);
  if (underWay) underWay.abort();
  underWay = null;
}

/** For after the user did something. It overtakes a refresh that is under way, whose answer may be older. */
export async function refreshNow() {
  abandonRefresh();
  if (!subject) return;
  const own = (underWay = new AbortController());
  const began = performance.now();
  const deadline = setTimeout(() => own.abort(), GIVE_UP_MS);
  isStale = false;
  const thrown = await subject.refresh(own.signal).then(() => null, (error) => error);
  clearTimeout(deadline);
  if (underWay !== own) return;

  const wasOffline = isConnectionLost(failure);
  const took = performance.now() - began;
  underWay = null;
  failure = own.signal.aborted ? new ApiError(0, "The daemon does not answer.") : thrown;
  restUntil = performance.now() + Math.min(Math.max(LEAST_GAP_MS, REST_PER_WORK * took), LONGEST_REST_MS);
  if (failure && !(failure instanceof ApiError)) console.error(failure);
  if (wasOffline && !failure) openStream();
  report();
  if (!document.hidden) scheduleRefresh();
}

/** @param {MessageEvent} event */
function takeEvent(event) {
  if (!isStale && subject && subject.concerns(event.type, JSON.parse(event.data).id)) markStale();
}

function closeStream() {
  clearTimeout(streamTimer);
  if (stream) stream.close();
  stream = null;
}

/* An EventSource does not say why it failed, and after a refusal it never tries again. So the retries are made here,
 * and the refresh finds out whether the daemon is gone, the sign-in has expired, or only the stream is blocked. */
function openStream() {
  closeStream();
  if (!subject || document.hidden) return;
  stream = new EventSource("/v1/events");
  for (const name of ["job", "progress", "deleted"]) stream.addEventListener(name, takeEvent);
  stream.onopen = () => {
    mode = "live";
    retryMs = FIRST_RETRY_MS;
    report();
    markStale();
  };
  stream.onerror = () => {
    closeStream();
    streamTimer = setTimeout(openStream, retryMs);
    retryMs = Math.min(2 * retryMs, LAST_RETRY_MS);
    mode = "polling";
    markStale();
  };
}

function followVisibility() {
  closeStream();
  abandonRefresh();
  mode = "connecting";
  openStream();
  if (!document.hidden) refreshNow();
}

/** @param {Subject | null} next what to keep current from now on; null stops */
export function follow(next) {
  subject = next;
  failure = null;
  followVisibility();
}

document.addEventListener("visibilitychange", followVisibility);
