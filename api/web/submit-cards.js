/* The parts of the page for a new job. */
import { isConnectionLost } from "./api.js";
import { el } from "./dom.js";
import { bytes, roughly } from "./format.js";
import { button, card, facts, icon, iconButton, notice } from "./widgets.js";

/** @typedef {import("./types.js").Example} Example */
/** @typedef {import("./dry-run.js").Verdict} Verdict */

/** @type {(verdict: Verdict, isPending: boolean) => HTMLElement | false} */
function verdictBadge({ estimate, error }, isPending) {
  if (isPending) return el("span", { class: "badge tone-queued" }, "Checking");
  if (error && !isConnectionLost(error)) return el("span", { class: "badge tone-failed" }, "Cannot run");
  return estimate !== undefined && el("span", { class: "badge tone-done" }, "Ready");
}

/** @type {(verdict: Verdict, checkWithFiles: () => void) => import("./dom.js").Child[]} */
function verdictBody({ estimate, warnings = [], error, needsFiles }, checkWithFiles) {
  /** @param {string} text */
  const remark = (text) => el("p", { class: "muted" }, text);
  if (needsFiles)
    return [
      remark("No mistakes so far. The rest depends on large files, which are not sent while you type."),
      button("Check with the files", checkWithFiles),
    ];
  if (error) return [remark(isConnectionLost(error) ? error.message : "There is no estimate until the job is valid.")];
  if (!estimate) return [remark("The job is checked as you type. Its time and memory appear here.")];
  return [
    facts([
      ["Device", estimate.device],
      ["Run time", estimate.seconds < 1 ? "under a second" : `about ${roughly(estimate.seconds)}`],
      ["Memory", bytes(estimate.memory_bytes)],
      ["Results", bytes(estimate.result_bytes)],
    ]),
    ...warnings.map((warning) => notice("warning", "", warning)),
  ];
}

/**
 * @param {{verdict: Verdict, isPending: boolean}} state
 * @param {() => void} checkWithFiles
 */
export function estimateCard({ verdict, isPending }, checkWithFiles) {
  return card("Estimate", { class: "estimate", aside: verdictBadge(verdict, isPending) },
    el("div", { class: "stack", "aria-busy": String(isPending) }, verdictBody(verdict, checkWithFiles)));
}

/**
 * @param {import("./draft.js").Attachment[]} files
 * @param {() => void} choose
 * @param {(name: string) => void} remove
 */
export function filesCard(files, choose, remove) {
  return card("Files", { aside: button("Add files", choose, { icon: "plus", class: "small" }) },
    files.map(({ name, data }) =>
      el("div", { class: "file", "data-key": name },
        icon("file"),
        el("span", null, name),
        el("small", { class: "muted" }, bytes(data.size)),
        iconButton("close", `Remove ${name}`, () => remove(name)))),
    files.length === 0 &&
      el("p", { class: "muted" },
        "Drop files anywhere on the page, and name them in the job: ", el("code", null, '{"file": "atoms.xyz"}')));
}

/** @type {(examples: Example[], choose: (example: Example) => void) => HTMLElement} */
export function examplesCard(examples, choose) {
  return card("Examples", { class: "examples" },
    examples.map((example) =>
      el("button", { type: "button", "aria-label": example.title, onclick: () => choose(example) },
        el("span", null, example.title),
        el("span", { class: "tag" }, example.type))));
}
