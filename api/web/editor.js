/* The JSON editor: a plain textarea with invisible text, over a coloured copy that wraps in the same places. So undo,
 * selection, screen readers and a phone's keyboard all work as they do anywhere, and Tab leaves the field. */
import { el, update } from "./dom.js";
import { findPointer, highlighted } from "./json-text.js";

/** @typedef {{line: number, start: number, end: number}} Place lines count from 1 */

/**
 * Where the daemon's complaint points to: a field, or the line and column at which the text stops being JSON.
 * @param {string} text
 * @param {import("./api.js").ApiError} error
 * @returns {Place | null}
 */
export function placeOf(text, error) {
  const token = error.field ? findPointer(text, error.field) : null;
  if (token) return { line: text.slice(0, token.start).split("\n").length, start: token.start, end: token.end };
  const position = error.status === 400 && /at line (\d+), column (\d+)/.exec(error.message);
  if (!position) return null;
  const lines = text.split("\n").slice(0, Number(position[1]));
  const last = lines[lines.length - 1];
  const start = lines.join("\n").length - last.length + Math.min(Number(position[2]) - 1, last.length);
  return { line: lines.length, start, end: start };
}

/** @param {(text: string) => void} onInput */
export function createEditor(onInput) {
  const copy = el("pre", { "aria-hidden": "true" });
  const area = el("textarea", {
    id: "job-text",
    "aria-label": "The job, as JSON",
    "aria-describedby": "problem",
    placeholder: "Write or paste a job here, start from an example, or drop its .json file on the page.",
    spellcheck: "false",
    autocapitalize: "off",
    autocomplete: "off",
    autocorrect: "off",
    oninput() {
      paint();
      onInput(area.value);
    },
    onkeydown: keepIndent,
  });
  let markedLine = 0;

  function paint() {
    const lines = highlighted(area.value);
    copy.classList.toggle("unnumbered", lines.length === 1 && area.value.includes("\n"));
    update(copy, lines.map((pieces, index) => el("div", { class: index + 1 === markedLine && "at-fault" }, pieces)));
  }

  /** @param {KeyboardEvent} event */
  function keepIndent(event) {
    if (event.key !== "Enter" || event.ctrlKey || event.metaKey || event.isComposing) return;
    const before = area.value.slice(0, area.selectionStart);
    const line = before.slice(before.lastIndexOf("\n") + 1);
    const indent = line.slice(0, line.length - line.trimStart().length) + (/[{[]\s*$/.test(line) ? "  " : "");
    // Unlike setting the value, this can be undone.
    if (document.execCommand("insertText", false, `\n${indent}`)) event.preventDefault();
  }

  return {
    element: el("div", { class: "editor" }, copy, area),
    /** @param {string} text */
    setText(text) {
      if (area.value !== text) area.value = text;
      paint();
    },
    /**
     * What is typed while another text is on its way would be lost.
     * @param {boolean} isBusy
     */
    setBusy(isBusy) {
      area.readOnly = isBusy;
    },
    /** @param {Place | null} place */
    mark(place) {
      const line = place ? place.line : 0;
      area.setAttribute("aria-invalid", String(line > 0));
      if (line === markedLine) return;
      markedLine = line;
      paint();
    },
    /** @param {Place} place */
    goTo(place) {
      area.setSelectionRange(place.start, place.end);
      area.focus();
      const line = copy.querySelector(".at-fault");
      if (line) line.scrollIntoView({ block: "center" });
    },
  };
}
