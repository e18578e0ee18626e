/* The page for a new job. `#/submit?from=7` starts from job 7 and its files. */
import { ApiError, getJson, isConnectionLost, send } from "./api.js";
import { copy, dismissToast, toast, toastFailure } from "./dialogs.js";
import { el, update } from "./dom.js";
import { BLANK, draftOfExample, draftOfJob, loadDraft, saveDraft } from "./draft.js";
import { readFiles } from "./drop.js";
import { createDryRun } from "./dry-run.js";
import { createEditor, placeOf } from "./editor.js";
import { bytes } from "./format.js";
import { bodyOf, curlCommand, newIdempotencyKey } from "./job-request.js";
import { estimateCard, examplesCard, filesCard } from "./submit-cards.js";
import { button, notice, setTitle } from "./widgets.js";

/** @typedef {import("./draft.js").Draft} Draft */

/** @type {SubmitPage | null} */
let openPage = null;
/** @type {File[]} dropped on another page, on their way to this one */
let dropped = [];

/**
 * The same draft is sent under the same key until it is accepted, so a retry after a lost answer makes no second job.
 * @type {WeakMap<Draft, string>}
 */
const idempotencyKeys = new WeakMap();

/** @param {File[]} files */
export function takeDroppedFiles(files) {
  if (openPage) return openPage.addFiles(files);
  dropped = files;
  location.hash = "#/submit";
}

export class SubmitPage {
  /**
   * @param {import("./types.js").User} me
   * @param {URLSearchParams} query
   */
  constructor(me, query) {
    this.me = me;
    this.draft = BLANK;
    /** @type {import("./types.js").Example[] | null} */
    this.examples = null;
    this.isSending = false;
    this.mostUploadBytes = Infinity;
    /** Changes that take a while are made one after the other. */
    this.changes = Promise.resolve();
    this.dryRun = createDryRun(() => this.draw());
    this.editor = createEditor((text) => {
      this.keep({ ...this.draft, text, isEdited: true });
      this.dryRun.afterTyping(this.draft);
    });
    this.picker = el("input", { type: "file", multiple: true, hidden: true, onchange: () => this.takeChosen() });
    this.problem = el("div", { id: "problem", role: "status" });
    this.buttons = el("div", { class: "row submit-buttons" });
    this.side = el("div", { class: "stack" });
    this.element = this.layOut();

    openPage = this;
    setTitle("New job");
    this.draw();
    this.begin(query.get("from"));
  }

  layOut() {
    /** @param {KeyboardEvent} event */
    const onkeydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && this.submit();
    return el("div", { class: "stack page", onkeydown },
      el("div", { class: "page-head" },
        el("div", null,
          el("h1", null, "New job"),
          el("p", { class: "muted" }, "JSON, in which comments are allowed. Ctrl+Enter submits it.")),
        this.buttons),
      el("div", { class: "columns" },
        el("div", { class: "card flush sheet" }, this.editor.element, this.problem),
        this.side),
      this.picker);
  }

  /** @param {string | null} from */
  begin(from) {
    this.change(async () => this.show(await loadDraft(this.me.name)));
    if (from) {
      // Or a reload would throw away the edits.
      history.replaceState(null, "", "#/submit");
      this.change(async () => this.replace(await draftOfJob(from)));
    }
    if (dropped.length) this.addFiles(dropped.splice(0));
  }

  /** @param {() => Promise<void>} make */
  change(make) {
    this.changes = this.changes.then(async () => {
      this.editor.setBusy(true);
      await make().catch(toastFailure);
      this.editor.setBusy(false);
    });
  }

  /** @param {Draft} draft */
  keep(draft) {
    this.draft = draft;
    saveDraft(this.me.name, draft);
  }

  /** @param {Draft} draft */
  show(draft) {
    if (openPage !== this) return;
    this.keep(draft);
    this.editor.setText(draft.text);
    this.dryRun.now(draft);
  }

  /** @param {Draft} draft */
  replace(draft) {
    const old = this.draft;
    if (openPage === this && old.isEdited && old.text.trim())
      toast("done", "Your draft was replaced.", { label: "Undo", run: () => this.show(old) });
    this.dryRun.state.verdict = {};
    this.show(draft);
  }

  /** @param {File[]} files */
  addFiles(files) {
    this.change(async () => {
      const { text, attachments } = await readFiles(files);
      // The daemon refuses these before they are sent whole, which a browser may take for a lost connection.
      const huge = attachments.find((file) => file.data.size > this.mostUploadBytes);
      if (huge) throw new Error(`${huge.name} is over the ${bytes(this.mostUploadBytes)} that a request may have.`);
      // Files that were fetched for the old text go with it. The user's own may have been dropped for the new one.
      const kept = this.draft.files.filter((old) => text === null || !old.url);
      const all = [...new Map([...kept, ...attachments].map((file) => [file.name, file])).values()];
      if (text === null) this.show({ ...this.draft, files: all });
      else this.replace({ text, files: all, isEdited: false });
    });
  }

  takeChosen() {
    this.addFiles([...(this.picker.files || [])]);
    this.picker.value = "";
  }

  async submit() {
    const { draft } = this;
    if (this.isSending || !draft.text.trim()) return;
    const key = idempotencyKeys.get(draft) || newIdempotencyKey();
    idempotencyKeys.set(draft, key);
    this.isSending = true;
    this.dryRun.stop();
    dismissToast();
    this.draw();
    try {
      const job = await send("POST", "/v1/jobs", { body: bodyOf(draft), headers: { "Idempotency-Key": key } });
      idempotencyKeys.delete(draft);
      if (openPage !== this) return toast("done", `Submitted job ${job.id}.`);
      if (this.draft === draft) this.keep({ ...draft, isEdited: false });
      location.hash = `#/jobs/${job.id}`;
    } catch (error) {
      this.isSending = false;
      this.tellRefusal(error, draft);
    }
  }

  /**
   * @param {unknown} error
   * @param {Draft} sent
   */
  tellRefusal(error, sent) {
    if (isConnectionLost(error)) {
      // The browser gives the same error for a file that was changed on disk since it was added.
      const files = sent.files.some((file) => !file.url) ? " If a file has changed on disk, add it again." : "";
      toast("failed", `No answer came. Submit again: that cannot make a second job.${files}`);
    } else if (error instanceof ApiError && openPage === this) {
      this.dryRun.state.verdict = { error };
      this.problem.scrollIntoView({ block: "nearest" });
    } else {
      toastFailure(error);
    }
    this.draw();
  }

  copyAsCurl() {
    const needsToken = Boolean(this.me.signed_in);
    const files = this.draft.files.length ? " Run it in the folder that has the files." : "";
    const token = needsToken ? " It reads your token from SIMQ_TOKEN." : "";
    copy(curlCommand(this.draft, needsToken), `Copied.${token}${files}`);
  }

  drawProblem() {
    const { error } = this.dryRun.state.verdict;
    const isShown = error !== undefined && !isConnectionLost(error);
    const place = isShown ? placeOf(this.draft.text, error) : null;
    const jump = place && button(`Line ${place.line}`, () => this.editor.goTo(place), { class: "small" });
    this.editor.mark(place);
    update(this.problem, isShown && notice("failed", error.field || "", error.message, jump));
  }

  draw() {
    const { draft, dryRun } = this;
    const disabled = !draft.text.trim();
    /** @param {string} name */
    const remove = (name) => this.show({ ...draft, files: draft.files.filter((file) => file.name !== name) });
    this.drawProblem();
    update(this.buttons,
      button("Clear", () => this.change(async () => this.replace(BLANK)), { class: "quiet" }),
      button("Copy as curl", () => this.copyAsCurl(), { icon: "terminal", disabled }),
      button(this.isSending ? "Sending…" : "Submit", () => this.submit(), { class: "primary", key: "send", disabled }));
    update(this.side,
      estimateCard(dryRun.state, () => dryRun.withAllFiles(draft)),
      filesCard(draft.files, () => this.picker.click(), remove),
      this.examples &&
        examplesCard(this.examples, (example) => this.change(async () => this.replace(await draftOfExample(example)))));
  }

  /**
   * @param {import("./types.js").Status} status
   * @param {AbortSignal} signal
   */
  async refresh(status, signal) {
    this.mostUploadBytes = status.limits.upload_bytes;
    if (this.dryRun.wasCutOff()) this.dryRun.afterTyping(this.draft);
    if (this.examples) return;
    this.examples = (await getJson("/v1/examples", signal)).examples;
    this.draw();
  }

  concerns() {
    return false;
  }

  destroy() {
    openPage = null;
    this.dryRun.stop();
    dismissToast();
  }
}
