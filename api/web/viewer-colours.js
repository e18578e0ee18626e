/* Colour maps, the colours of curves, and the page's theme as a canvas needs it. */


/**
 * @typedef {{text: string, muted: string, border: string, font: string, curves: string[]}} Theme
 */

export const SHADES = 256;

/**
 * SHADES pixels, as ImageData holds them, through evenly spaced colours.
 * @param {string} stops
 */
function palette(stops) {
  const colours = stops.split(" ").map((hex) => [0, 2, 4].map((at) => parseInt(hex.slice(at, at + 2), 16)));
  const bytes = new Uint8ClampedArray(4 * SHADES);
  for (let shade = 0; shade < SHADES; shade++) {
    const place = shade / (SHADES - 1) * (colours.length - 1);
    const below = Math.min(Math.floor(place), colours.length - 2);
    const mixed = colours[below].map((level, i) => level + (place - below) * (colours[below + 1][i] - level));
    bytes.set([...mixed, 255], 4 * shade);
  }
  return new Uint32Array(bytes.buffer);
}

/** After Matplotlib's viridis and twilight, and ColorBrewer's RdBu. */
export const PALETTES = {
  sequential: palette("440154 472d7b 3b528b 2c728e 21918c 28ae80 5ec962 addc30 fde725"),
  diverging: palette("053061 2166ac 4393c3 92c5de d1e5f0 f7f7f7 fddbc7 f4a582 d6604d b2182b 67001f"),
  cyclic: palette("e2d9e2 95b5c7 6276ba 592a8f 2f1436 741e4f b25652 cca389 e2d9e2"),
};

/**
 * @param {Element} element one inside the viewer
 * @returns {Theme}
 */
export function themeOf(element) {
  const style = getComputedStyle(element);
  /** @param {string} name */
  const variable = (name) => style.getPropertyValue(name).trim();
  return {
    text: variable("--text"),
    muted: variable("--muted"),
    border: variable("--border"),
    font: style.fontFamily,
    curves: [0, 1, 2, 3, 4, 5].map((i) => variable(`--curve-${i}`)),
  };
}
