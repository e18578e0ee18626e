/* The layer over a plot that reads values and zooms, by mouse, finger or keyboard. */

import { el } from "./dom.js";
import { ROUNDING, clamp, formatScale, fromFraction, toFraction } from "./viewer-numbers.js";

/**
 * @typedef {import("./viewer-numbers.js").Scale} Scale
 * @typedef {{x: number, y: number}} Point
 * @typedef {{width: number, height: number}} Size
 * @typedef {Size & {left: number, top: number}} Area
 *
 * @typedef {object} Plot a curve or a map, as it has been drawn
 * @property {Area} area inside the axes, in CSS pixels
 * @property {Scale} x
 * @property {Scale} y
 * @property {Scale[]} whole each axis that zooms, as it is without zoom
 * @property {Scale} values
 * @property {string[]} notes
 * @property {(point: Point) => Point & {lines: string[]}} probe the stored point that is nearest
 * @property {(point: Point, right: number, up: number) => Point} step to a neighbour
 */

const LEAST_DRAG = 6;
const PAN = 0.25;
const HELP = "Arrow keys read values. Plus and minus zoom, Shift with an arrow pans, and 0 shows everything.";

/** @type {Record<string, [number, number]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] };

/** @type {Record<string, number>} */
const ZOOM_KEYS = { "+": 0.5, "=": 0.5, "-": 2, "0": Infinity };

/** @param {number} length */
const pixels = (length) => `${length}px`;

/** @param {number} fraction */
const percent = (fraction) => `${100 * fraction}%`;

/**
 * A part of a scale, given in fractions of it, moved or cut to lie inside the whole.
 * @param {Scale} scale
 * @param {Scale} whole
 * @param {number[]} fractions
 * @returns {Scale}
 */
function partOf(scale, whole, fractions) {
  const [from, to] = fractions.map((fraction) => toFraction(whole, fromFraction(scale, fraction)));
  if (!(to - from < 0.999)) return whole;
  const start = clamp(from, 0, 1 - (to - from));
  const [low, high] = [start, start + to - from].map((fraction) => fromFraction(whole, fraction));
  return high - low > 1000 * ROUNDING * Math.abs(high) ? { ...whole, low, high } : scale;
}

export class Pointer {
  /** @param {(zoom: string | null) => void} onZoom */
  constructor(onZoom) {
    this.onZoom = onZoom;
    /** @type {Plot | null} */
    this.plot = null;
    /** @type {Point | null} in the data's coordinates, so that it keeps its place from frame to frame */
    this.cursor = null;
    /** @type {Point | null} in fractions of the area */
    this.dragStart = null;
    this.marker = el("div", { class: "viewer-marker", hidden: true });
    this.selection = el("div", { class: "viewer-selection", hidden: true });
    this.readout = el("div", { class: "viewer-readout", role: "status" });
    this.element = el("div", { class: "viewer-area", tabindex: 0, role: "application", "aria-label": `Plot. ${HELP}` },
      this.selection, this.marker, this.readout);
    this.element.addEventListener("pointerdown", (event) => this.press(event));
    this.element.addEventListener("pointermove", (event) => this.move(event));
    this.element.addEventListener("pointerup", (event) => this.release(event));
    this.element.addEventListener("pointercancel", () => this.endDrag());
    // A finger leaves as it lifts, which is when its owner wants to read.
    this.element.addEventListener("pointerleave", (event) => event.pointerType === "touch" || this.point(null));
    this.element.addEventListener("dblclick", () => onZoom(null));
    this.element.addEventListener("keydown", (event) => this.key(event));
  }

  /**
     * @param {Plot | null} plot
     * @param {boolean} sameAxes as the plot before
     */
  cover(plot, sameAxes) {
    this.plot = plot;
    this.element.hidden = !plot;
    if (plot) {
      const [left, top, width, height] = [plot.area.left, plot.area.top, plot.area.width, plot.area.height].map(pixels);
      Object.assign(this.element.style, { left, top, width, height });
    }
    this.point(sameAxes ? this.cursor : null);
  }

  /** @param {Point | null} cursor */
  point(cursor) {
    const { plot } = this;
    this.cursor = cursor;
    const found = plot && cursor && plot.probe(cursor);
    this.marker.hidden = !found;
    this.readout.replaceChildren(...(found ? found.lines.map((line) => el("div", {}, line)) : []));
    if (!plot || !found) return;
    const across = clamp(toFraction(plot.x, found.x) || 0, 0, 1);
    const down = 1 - clamp(toFraction(plot.y, found.y) || 0, 0, 1);
    Object.assign(this.marker.style, { left: percent(across), top: percent(down) });
    const { width, height } = plot.area;
    const [wide, tall] = [this.readout.offsetWidth, this.readout.offsetHeight];
    const left = across * width + 14 + wide <= width ? across * width + 14 : across * width - 14 - wide;
    const top = down * height - 14 - tall >= 0 ? down * height - 14 - tall : down * height + 14;
    const leftmost = Math.min((width - wide) / 2, 0);
    Object.assign(this.readout.style, { left: pixels(Math.max(left, leftmost)), top: pixels(top) });
  }

  /**
     * @param {PointerEvent} event
     * @returns {Point} in fractions of the area, from its lower left corner
     */
  placeOf(event) {
    const box = this.element.getBoundingClientRect();
    return {
      x: clamp((event.clientX - box.left) / box.width, 0, 1),
      y: clamp((box.bottom - event.clientY) / box.height, 0, 1),
    };
  }

  /**
     * The fractions of each axis that a drag has covered, or null for what is still a click.
     * @param {PointerEvent} event
     */
  dragged(event) {
    const { plot, dragStart: start } = this;
    if (!plot || !start) return null;
    const end = this.placeOf(event);
    const across = [start.x, end.x].sort((a, b) => a - b);
    const up = plot.whole.length > 1 ? [start.y, end.y].sort((a, b) => a - b) : [0, 1];
    const least = Math.min((across[1] - across[0]) * plot.area.width, (up[1] - up[0]) * plot.area.height);
    return least >= LEAST_DRAG ? [across, up] : null;
  }

  /** @param {PointerEvent} event */
  press(event) {
    if (event.pointerType !== "touch" && event.button === 0) {
      this.dragStart = this.placeOf(event);
      this.element.setPointerCapture(event.pointerId);
    }
    this.move(event);
  }

  /** @param {PointerEvent} event */
  move(event) {
    if (!this.plot) return;
    const place = this.placeOf(event);
    this.point({ x: fromFraction(this.plot.x, place.x), y: fromFraction(this.plot.y, place.y) });
    const box = this.dragged(event);
    this.selection.hidden = !box;
    if (box) {
      const [[left, right], [bottom, top]] = box;
      this.selection.style.inset = [1 - top, 1 - right, bottom, left].map(percent).join(" ");
    }
  }

  /** @param {PointerEvent} event */
  release(event) {
    const box = this.dragged(event);
    this.endDrag();
    if (box) this.zoomTo(box);
  }

  endDrag() {
    this.dragStart = null;
    this.selection.hidden = true;
  }

  /** @param {number[][]} fractions of each axis as it is now */
  zoomTo(fractions) {
    if (!this.plot) return;
    const { x, y, whole } = this.plot;
    const parts = whole.map((scale, i) => partOf([x, y][i], scale, fractions[i]));
    this.onZoom(parts.every((part, i) => part === whole[i]) ? null : parts.map(formatScale).join());
  }

  /**
     * Around the cursor if there is one, which is also how a finger pans.
     * @param {number} factor the new width over the old
     */
  zoomBy(factor) {
    const { plot, cursor } = this;
    const centre = plot && cursor ? [toFraction(plot.x, cursor.x), toFraction(plot.y, cursor.y)] : [0.5, 0.5];
    this.zoomTo(centre.map((middle) => [middle - factor / 2, middle + factor / 2]));
  }

  /** @param {KeyboardEvent} event */
  key(event) {
    const { plot } = this;
    if (!plot || event.ctrlKey || event.metaKey || event.altKey) return;
    const arrow = ARROWS[event.key];
    if (arrow && event.shiftKey) {
      this.cursor = null;
      this.zoomTo(arrow.map((direction) => [direction * PAN, 1 + direction * PAN]));
    } else if (arrow) {
      const middle = { x: fromFraction(plot.x, 0.5), y: fromFraction(plot.y, 0.5) };
      this.point(this.cursor ? plot.step(this.cursor, ...arrow) : plot.step(middle, 0, 0));
    } else if (event.key in ZOOM_KEYS) {
      this.zoomBy(ZOOM_KEYS[event.key]);
    } else if (event.key === "Escape") {
      this.endDrag();
      this.point(null);
    } else {
      return;
    }
    event.preventDefault();
  }
}
