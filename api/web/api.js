/* Requests to the daemon's public API. Every failure becomes an ApiError with a sentence that can be shown. */

export class ApiError extends Error {
  /**
   * @param {number} status 0 for no connection
   * @param {string} message
   * @param {string | null} [field] a JSON pointer to what is at fault
   */
  constructor(status, message, field = null) {
    super(message);
    this.name = "ApiError";
    this.status = status;
    this.field = field;
  }
}

/** What a proxy answers for a daemon that is down, and a daemon while it shuts down. */
const GATEWAY_STATUSES = [502, 503, 504];

/** @param {unknown} error */
export function isConnectionLost(error) {
  return error instanceof ApiError && (error.status === 0 || GATEWAY_STATUSES.includes(error.status));
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/** @param {Response} response */
async function refusalOf(response) {
  const problem = (await response.json().catch(() => null)) || {};
  const message = problem.detail || `The server answered ${response.status} ${response.statusText}.`;
  return new ApiError(response.status, message, problem.field);
}

/**
 * An aborted request throws the browser's AbortError. A 401 also fires `unauthorized` on the window.
 * @template T
 * @param {string} path
 * @param {RequestInit} options
 * @param {(response: Response) => Promise<T>} read
 * @returns {Promise<T>}
 */
async function request(path, options, read) {
  let response;
  try {
    response = await fetch(path, options);
    if (response.ok) return await read(response);
  } catch (error) {
    if (options.signal && options.signal.aborted) throw error;
    throw new ApiError(0, "The daemon cannot be reached.");
  }
  if (response.status === 401) window.dispatchEvent(new Event("unauthorized"));
  throw await refusalOf(response);
}

/** @type {(path: string, signal?: AbortSignal) => Promise<any>} */
export const getJson = (path, signal) => request(path, { signal }, (response) => response.json());

/** @type {(path: string, signal?: AbortSignal) => Promise<ArrayBuffer>} */
export const getBytes = (path, signal) => request(path, { signal }, (response) => response.arrayBuffer());

/** @type {(path: string, signal?: AbortSignal) => Promise<string>} */
export const getText = (path, signal) => request(path, { signal }, (response) => response.text());

/** @type {(path: string, signal?: AbortSignal) => Promise<Blob>} */
export const getBlob = (path, signal) => request(path, { signal }, (response) => response.blob());

/**
 * @param {string} method
 * @param {string} path
 * @param {RequestInit} [options]
 * @returns {Promise<any>} the answer's JSON, or null if it has none
 */
export function send(method, path, options = {}) {
  return request(path, { method, ...options }, async (response) => (response.status === 204 ? null : response.json()));
}
