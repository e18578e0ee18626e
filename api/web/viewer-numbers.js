/* Scales, ticks and the printing of numbers, for both kinds of plot. */


/**
 * @typedef {[number, number]} Interval
 * @typedef {{low: number, high: number, log: boolean}} Scale
 * @typedef {{value: number, label: string}} Tick
 */

/** Values that differ by less than this share of their size differ by rounding alone. */
export const ROUNDING = 1e-12;

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/**
 * 0 at the scale's low end and 1 at its high end.
 * @param {Scale} scale
 * @param {number} value
 */
export function toFraction({ low, high, log }, value) {
  return log ? Math.log(value / low) / Math.log(high / low) : (value - low) / (high - low);
}

/**
 * @param {Scale} scale
 * @param {number} fraction
 */
export function fromFraction({ low, high, log }, fraction) {
  return log ? low * (high / low) ** fraction : low + fraction * (high - low);
}

/**
 * The least and the greatest of the values that a scale can show, or null if it can show none.
 * @param {Float64Array[]} lists
 * @param {boolean} log
 * @returns {Interval | null}
 */
export function extremes(lists, log) {
  let low = Infinity;
  let high = -Infinity;
  for (const values of lists) {
    for (let i = 0; i < values.length; i++) {
      if (Number.isFinite(values[i]) && (!log || values[i] > 0)) {
        low = Math.min(low, values[i]);
        high = Math.max(high, values[i]);
      }
    }
  }
  return low <= high ? [low, high] : null;
}

/**
 * A scale that has some length, even for a constant or for no values at all.
 * @param {Interval | null} interval
 * @param {boolean} log
 * @returns {Scale}
 */
export function scaleOver(interval, log) {
  const [low, high] = interval || [1, 1];
  if (high - low > ROUNDING * Math.abs(high)) return { low, high, log };
  const margin = Math.abs(high) / 10 || 1;
  return log ? { low: low / 10, high: high * 10, log } : { low: low - margin, high: high + margin, log };
}

/**
 * The first index whose value is at least `value`, or the length.
 * @param {Float64Array} ascending
 * @param {number} value
 */
export function firstFrom(ascending, value) {
  let low = 0;
  let high = ascending.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (ascending[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * @param {Float64Array} ascending
 * @param {number} value
 */
export function nearest(ascending, value) {
  const above = Math.min(firstFrom(ascending, value), ascending.length - 1);
  return above > 0 && value - ascending[above - 1] < ascending[above] - value ? above - 1 : above;
}

/**
 * In a form that can be pasted into a program.
 * @param {number} value
 * @param {number} [digits]
 * @param {number} [size] decides on an exponent, so that the labels of one axis look alike
 */
export function formatNumber(value, digits = 6, size = Math.abs(value)) {
  if (!Number.isFinite(value) || value === 0) return String(value);
  const rounded = Number(value.toPrecision(digits));
  return size >= 1e6 || size < 1e-3 ? rounded.toExponential().replace("e+", "e") : String(rounded);
}

/**
 * The number with the fewest digits that is the same in single precision: 0.1 for 0.10000000149.
 * @param {number} value
 */
export function shortestSingle(value) {
  const single = Math.fround(value);
  // The square of a single may be too small or too large to be one.
  if (single === 0 || !Number.isFinite(single)) return value;
  for (let digits = 1; digits <= 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === single) return short;
  }
  return value;
}

/**
 * Enough digits to tell apart the values on a scale, however far it lies from zero.
 * @param {Scale} scale
 */
export function digitsFor({ low, high }) {
  return clamp(Math.ceil(Math.log10(Math.max(-low, high) / (high - low))) + 4, 6, 15);
}

/**
 * "LOW,HIGH", for the address.
 * @param {Scale} scale
 */
export function formatScale(scale) {
  return [scale.low, scale.high].map((end) => formatNumber(end, digitsFor(scale))).join();
}

/**
 * @param {Scale} scale
 * @param {number} most
 * @returns {Tick[]}
 */
function linearTicks({ low, high }, most) {
  const least = (high - low) / most;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) || 10);
  const size = Math.max(-low, high);
  const digits = clamp(Math.ceil(Math.log10(size / step)) + 1, 1, 15);
  const first = Math.ceil(low / step - 1e-9);
  const count = clamp(Math.floor(high / step + 1e-9) - first + 1, 0, most + 1);
  return Array.from({ length: count }, (_, i) => (first + i) * step)
    .map((value) => ({ value, label: formatNumber(value, digits, size) }));
}

/**
 * @param {Scale} scale
 * @param {number} most
 * @returns {Tick[]}
 */
function logTicks({ low, high }, most) {
  const decades = Math.log10(high) - Math.log10(low);
  const stride = Math.ceil(decades / most);
  const factors = 3 * decades <= most ? [1, 2, 5] : [1];
  const values = [];
  for (let power = stride * Math.floor(Math.log10(low) / stride); power <= Math.log10(high); power += stride) {
    values.push(...factors.map((factor) => Number(`${factor}e${power}`)));
  }
  const size = low < 1e-3 ? low : high;
  return values.filter((value) => value >= low && value <= high)
    .map((value) => ({ value, label: formatNumber(value, 1, size) }));
}

/**
 * Round values along a scale that is `pixels` long, about `spacing` pixels apart or more.
 * @param {Scale} scale
 * @param {number} pixels
 * @param {number} spacing
 */
export function ticksOf(scale, pixels, spacing) {
  const most = Math.max(2, Math.floor(pixels / spacing));
  const choose = scale.log && scale.high >= 10 * scale.low ? logTicks : linearTicks;
  const ticks = choose(scale, most);
  // One label alone tells nothing of the scale.
  return ticks.length > 1 ? ticks : choose(scale, 2 * most + 1);
}

/** @type {(name: string, unit: string) => string} */
export const withUnit = (name, unit) => (unit ? `${name} (${unit})` : name);

/** @type {(value: number, unit: string, digits?: number) => string} */
export const formatQuantity = (value, unit, digits) =>
  (unit && !Number.isNaN(value) ? `${formatNumber(value, digits)} ${unit}` : formatNumber(value, digits));
