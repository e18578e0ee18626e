/* Plays along an axis. It asks for a frame only once the one before is on the screen, so requests cannot pile up. */

import { clamp } from "./viewer-numbers.js";
import { lengthOf } from "./viewer-view.js";

/** @typedef {import("./viewer-view.js").View} View */

const FILM_MS = 5000;
const FRAME_MS = { least: 33, most: 300 };

export class Player {
  /** @param {(axis: string, index: number) => void} onFrame */
  constructor(onFrame) {
    this.onFrame = onFrame;
    /** @type {string | null} */
    this.axis = null;
    this.timer = 0;
    this.askedAt = 0;
  }

  /**
     * From the next frame, or from the first if the last is shown.
     * @param {View} view
     * @param {string} axis
     */
  start(view, axis) {
    this.stop();
    this.axis = axis;
    this.ask(axis, ((view.fixed.get(axis) || 0) + 1) % lengthOf(view.array, axis));
  }

  stop() {
    clearTimeout(this.timer);
    this.axis = null;
  }

  /**
     * @param {string} axis
     * @param {number} index
     */
  ask(axis, index) {
    this.askedAt = performance.now();
    this.onFrame(axis, index);
  }

  /** @param {View} view which is on the screen now */
  shown(view) {
    const { axis } = this;
    const index = axis === null ? undefined : view.fixed.get(axis);
    if (axis === null || index === undefined || index + 1 >= lengthOf(view.array, axis)) {
      this.stop();
      return;
    }
    const due = this.askedAt + clamp(FILM_MS / lengthOf(view.array, axis), FRAME_MS.least, FRAME_MS.most);
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.ask(axis, index + 1), due - performance.now());
  }
}
