/* What floats over the page: questions, short messages, and text to copy. */
import { messageOf } from "./api.js";
import { byId, el } from "./dom.js";
import { button, iconButton, notice } from "./widgets.js";

const TOAST_MS = 8000;

/**
 * Shows one at a time. A failure stays until it is dismissed.
 * @param {"done" | "failed"} tone
 * @param {string} text
 * @param {{label: string, run: () => void}} [action]
 */
export function toast(tone, text, action) {
  const dismiss = () => shown.remove();
  const control = action
    ? button(action.label, () => (dismiss(), action.run()), { class: "small" })
    : iconButton("close", "Dismiss", dismiss);
  control.classList.add("small");
  const shown = notice(tone, "", text, control);
  byId("toasts").replaceChildren(shown);
  if (tone === "done" && !action) setTimeout(dismiss, TOAST_MS);
}

export function dismissToast() {
  byId("toasts").replaceChildren();
}

/** @param {unknown} error */
export function toastFailure(error) {
  toast("failed", messageOf(error));
}

/** @type {(title: string, ...body: import("./dom.js").Child[]) => HTMLDialogElement} */
export function openDialog(title, ...body) {
  const dialog = el("dialog", { "aria-label": title }, el("div", { class: "stack" }, el("h2", null, title), body));
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

/**
 * The focus starts on the harmless answer.
 * @param {string} question
 * @param {string} consequence
 * @param {string} verb
 * @returns {Promise<boolean>}
 */
export function confirmed(question, consequence, verb) {
  const dialog = openDialog(question,
    el("p", { class: "muted" }, consequence),
    el("div", { class: "row buttons" },
      button("Go back", () => dialog.close()),
      button(verb, () => dialog.close("yes"), { class: "primary destructive" })));
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes")));
}

/**
 * Plain HTTP has no navigator.clipboard, except on localhost. The older way works there.
 * @param {string} text
 */
async function writeClipboard(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    /** @param {ClipboardEvent} event */
    const supply = (event) => {
      if (event.clipboardData) event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", supply);
    const worked = document.execCommand("copy");
    document.removeEventListener("copy", supply);
    return worked;
  }
}

/**
 * Where the browser allows no copying at all, this shows the text, selected.
 * @param {string} text
 * @param {string} done what to say afterwards
 */
export async function copy(text, done) {
  if (await writeClipboard(text)) return toast("done", done);
  const shown = el("pre", { tabindex: 0 }, text);
  const dialog = openDialog("Copy this",
    el("p", { class: "muted" }, "The browser does not let this page copy. The text is selected: press Ctrl+C or ⌘C."),
    shown,
    el("div", { class: "row buttons" }, button("Close", () => dialog.close())));
  const selection = getSelection();
  if (selection) selection.selectAllChildren(shown);
}
