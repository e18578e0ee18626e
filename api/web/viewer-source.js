/* Fetches slices of one job's arrays, through a cache of bounded size. */

import { getBytes, getJson } from "./api.js";
import { parseNpy } from "./viewer-npy.js";
import { arrayNamed } from "./viewer-view.js";

/**
 * @typedef {import("./viewer-npy.js").Npy} Npy
 * @typedef {import("./viewer-view.js").Manifest} Manifest
 * @typedef {{start: number, stop: number, step: number}} Span
 * @typedef {Map<string, number | Span>} Slice
 * @typedef {{id: number, manifest: Manifest, cache: Cache}} Source
 */

const CACHE_BYTES = 96 * 2 ** 20;
const ENTRY_BYTES = 1024;

/** Drops what was used longest ago. A slice names the end of every axis, so a growing array never makes one stale. */
export class Cache {
  /** @param {number} [room] in bytes */
  constructor(room = CACHE_BYTES) {
    /** @type {Map<string, Npy>} in order of use */
    this.entries = new Map();
    this.room = room;
  }

  /**
     * @param {string} path
     * @param {AbortSignal} signal
     */
  async read(path, signal) {
    const array = this.entries.get(path) || parseNpy(await getBytes(path, signal));
    this.remove(path);
    this.entries.set(path, array);
    this.room -= array.values.byteLength + ENTRY_BYTES;
    for (const oldest of this.entries.keys()) {
      if (this.room >= 0) break;
      this.remove(oldest);
    }
    return array;
  }

  /** @param {string} path */
  remove(path) {
    const array = this.entries.get(path);
    if (array) this.room += array.values.byteLength + ENTRY_BYTES;
    this.entries.delete(path);
  }
}

/**
 * @param {number} id
 * @param {Cache} cache
 * @returns {Promise<Source>}
 */
export async function openSource(id, cache) {
  return { id, manifest: await getJson(`/v1/jobs/${id}/results`), cache };
}

/** @param {Span} span */
export const countOf = ({ start, stop, step }) => Math.ceil((stop - start) / step);

/**
 * @param {number} id
 * @param {string} file an array's name and a format's extension
 * @param {Slice} slice
 * @param {string[]} [options] of the format, each NAME=VALUE
 */
export function slicePath(id, file, slice, options = []) {
  const query = [...slice].map(([axis, pick]) =>
    `${encodeURIComponent(axis)}=${typeof pick === "number" ? pick : `${pick.start}:${pick.stop}:${pick.step}`}`);
  query.push(...options);
  return `/v1/jobs/${id}/results/${encodeURIComponent(file)}${query.length > 0 ? "?" : ""}${query.join("&")}`;
}

/**
 * @param {Source} source
 * @param {string} name
 * @param {Slice} slice
 * @param {AbortSignal} signal
 */
export function readSlice(source, name, slice, signal) {
  return source.cache.read(slicePath(source.id, `${name}.npy`, slice), signal);
}

/**
 * An axis that has no array of coordinates is counted from 0.
 * @param {Source} source
 * @param {string} axis
 * @param {Span} span
 * @param {AbortSignal} signal
 */
export async function readCoordinates(source, axis, span, signal) {
  if (!arrayNamed(source.manifest, axis)) {
    return Float64Array.from({ length: countOf(span) }, (_, i) => span.start + i * span.step);
  }
  return (await readSlice(source, axis, new Map([[axis, span]]), signal)).values;
}
