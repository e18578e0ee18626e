/* Numbers and times as people read them. */

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds === 0) return "0 s";
  if (seconds < 0.9995) return `${Math.max(1, Math.round(seconds * 1000))} ms`;
  if (seconds < 9.95) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  if (whole < 60) return `${whole} s`;
  if (whole < 600) return twoUnits(whole, 60, "min", "s");
  const minutes = Math.round(seconds / 60);
  if (minutes < 60) return `${minutes} min`;
  return minutes < 24 * 60 ? twoUnits(minutes, 60, "h", "min") : twoUnits(Math.round(minutes / 60), 24, "d", "h");
}

/**
 * For an estimate, whose seconds mean nothing once it runs to minutes.
 * @param {number} seconds
 */
export function roughly(seconds) {
  return seconds < 90 ? `${Math.max(1, Math.round(seconds))} s` : duration(60 * Math.round(seconds / 60));
}

/** @type {(count: number, ratio: number, large: string, small: string) => string} */
function twoUnits(count, ratio, large, small) {
  return `${Math.floor(count / ratio)} ${large}${count % ratio ? ` ${count % ratio} ${small}` : ""}`;
}

/** @param {number} count */
export function bytes(count) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
  let unit = 0;
  for (; count >= 1000 && unit < units.length - 1; unit++) count /= 1024;
  return `${count.toFixed(unit > 0 && count < 99.95 ? 1 : 0)} ${units[unit]}`;
}

/**
 * Rounds down, so that only what is finished shows 100%.
 * @param {number} fraction
 */
export const percent = (fraction) => `${Math.floor(fraction * 100)}%`;

/** @param {number} count */
export const integer = (count) => count.toLocaleString("en");

/** @type {(count: number, noun: string) => string} */
export const plural = (count, noun) => `${integer(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {string} text */
export const sentence = (text) => (text.endsWith(".") ? text : `${text}.`);

/**
 * A value of a summary, in which a sweep gives [min, max].
 * @param {unknown} value
 * @returns {string}
 */
export function quantity(value) {
  if (Array.isArray(value)) {
    const texts = value.map(quantity);
    return texts.length === 2 ? [...new Set(texts)].join(" to ") : texts.join(", ");
  }
  if (typeof value !== "number") return value === null ? "–" : String(value);
  if (Number.isSafeInteger(value)) return String(value);
  const short = Number(value.toPrecision(6));
  return Math.abs(short) < 1e-3 || Math.abs(short) >= 1e6 ? short.toExponential() : String(short);
}

const DAY = new Intl.DateTimeFormat(undefined, { day: "numeric", month: "short", year: "numeric" });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** @param {string | number} time */
export const moment = (time) => MOMENT.format(new Date(time));

/** @param {string} time */
export function ago(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)} h ago` : DAY.format(new Date(time));
}
