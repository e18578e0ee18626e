/* The place where a picture is drawn: as curves, a map, dots or one number, to fit the page and its theme. */

import { el } from "./dom.js";
import { themeOf } from "./viewer-colours.js";
import { createChart, drawCurves } from "./viewer-curve.js";
import { drawMap } from "./viewer-map.js";
import { clamp } from "./viewer-numbers.js";
import { formatValue } from "./viewer-picture.js";
import { Pointer } from "./viewer-pointer.js";
import { listsVortices } from "./viewer-view.js";
import { drawVortices } from "./viewer-vortices.js";

/** @typedef {import("./viewer-picture.js").Picture} Picture */

const HEIGHT = { least: 260, most: 540, ofWindow: { curve: 0.46, map: 0.56 } };

export class Stage {
  /** @param {(zoom: string | null) => void} onZoom */
  constructor(onZoom) {
    /** @type {Picture | null} */
    this.picture = null;
    /** @type {Chart | null} */
    this.chart = null;
    this.width = 0;
    this.pointer = new Pointer(onZoom);
    this.curve = el("canvas", { class: "viewer-curve", role: "img", "aria-label": "Curve" });
    this.map = el("canvas", { class: "viewer-map", role: "img", "aria-label": "Colour map" });
    this.number = el("p", { class: "viewer-number" });
    this.element = el("div", { class: "viewer-stage" }, this.curve, this.map, this.number, this.pointer.element);
    this.redraw = () => this.show(this.picture);
    // Drawing changes the height, which must not happen inside the observer's own call.
    this.observer = new ResizeObserver(() => {
      if (this.element.clientWidth !== this.width) requestAnimationFrame(this.redraw);
    });
    this.observer.observe(this.element);
    window.addEventListener("themechange", this.redraw);
  }

  /** @param {Picture | null} picture */
  show(picture) {
    const sameAxes = !!picture && !!this.picture && picture.view.drawn.join() === this.picture.view.drawn.join();
    const rank = picture ? picture.view.drawn.length : -1;
    this.picture = picture;
    this.element.hidden = !picture;
    [this.number, this.curve, this.map].forEach((element, i) => element.toggleAttribute("hidden", i !== rank));
    this.width = this.element.clientWidth;
    if (picture && rank === 0) this.number.textContent = formatValue(picture.layers[0], 0, 9);
    this.pointer.cover(picture && rank > 0 && this.width > 0 ? this.draw(picture) : null, sameAxes);
  }

  /** @param {Picture} picture */
  draw(picture) {
    const kind = picture.view.drawn.length === 1 ? "curve" : "map";
    const height = Math.min(window.innerHeight * HEIGHT.ofWindow[kind], this.width);
    const size = { width: this.width, height: Math.round(clamp(height, HEIGHT.least, HEIGHT.most)) };
    if (listsVortices(picture.view.array)) return drawVortices(this.map, picture, size, themeOf(this.element));
    if (kind === "map") return drawMap(this.map, picture, size, themeOf(this.element));
    this.chart = this.chart || createChart(this.curve);
    return drawCurves(this.chart, picture, size, themeOf(this.element));
  }

  destroy() {
    this.picture = null;
    this.observer.disconnect();
    window.removeEventListener("themechange", this.redraw);
    if (this.chart) this.chart.destroy();
  }
}
