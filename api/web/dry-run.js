/* Asking the daemon about a draft while it is typed.
 *
 * A dry run has to carry the files, and the daemon keeps none of them. Large ones are therefore sent when they are
 * added, or on request, but not while typing. Without them the daemon still finds most mistakes. */
import { ApiError, isConnectionLost, send } from "./api.js";
import { bodyOf } from "./job-request.js";

const TYPING_MS = 400;
const MOST_BYTES_WHILE_TYPING = 256 << 10;
const MOST_BYTES_UNASKED = 32 << 20;

/** @typedef {import("./draft.js").Draft} Draft */

/**
 * @typedef {object} Verdict with none of these, there is nothing to check
 * @property {{device: string, seconds: number, memory_bytes: number, result_bytes: number}} [estimate]
 * @property {string[]} [warnings]
 * @property {ApiError} [error]
 * @property {boolean} [needsFiles] nothing is wrong up to the point where a file that was left out is read
 */

/** @type {(draft: Draft, mostBytes: number, signal: AbortSignal) => Promise<Verdict>} */
async function judge({ text, files }, mostBytes, signal) {
  if (!text.trim()) return {};
  let total = 0;
  const sent = [...files]
    .sort((a, b) => a.data.size - b.data.size)
    .filter((file) => (total += file.data.size) <= mostBytes);
  try {
    return await send("POST", "/v1/jobs?dry_run=1", { body: bodyOf({ text, files: sent }), signal });
  } catch (error) {
    if (!(error instanceof ApiError)) return {};
    const { message } = error;
    const needsFiles = files.some((file) => !sent.includes(file) && message.startsWith(`No file named "${file.name}"`));
    return needsFiles ? { needsFiles } : { error };
  }
}

/** @param {() => void} onChange */
export function createDryRun(onChange) {
  let timer = 0;
  let underWay = new AbortController();
  const state = { verdict: /** @type {Verdict} */ ({}), isPending: false };

  function stop() {
    clearTimeout(timer);
    underWay.abort();
    state.isPending = false;
  }

  /** @type {(draft: Draft, mostBytes: number, delay: number) => void} */
  function start(draft, mostBytes, delay) {
    stop();
    const { signal } = (underWay = new AbortController());
    timer = setTimeout(async () => {
      const verdict = await judge(draft, mostBytes, signal);
      if (signal.aborted) return;
      Object.assign(state, { verdict, isPending: false });
      onChange();
    }, delay);
    state.isPending = true;
    onChange();
  }

  return {
    state,
    stop,
    afterTyping: (/** @type {Draft} */ draft) => start(draft, MOST_BYTES_WHILE_TYPING, TYPING_MS),
    now: (/** @type {Draft} */ draft) => start(draft, MOST_BYTES_UNASKED, 0),
    withAllFiles: (/** @type {Draft} */ draft) => start(draft, Infinity, 0),
    wasCutOff: () => !state.isPending && isConnectionLost(state.verdict.error),
  };
}
