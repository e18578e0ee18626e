/* What can be done to one job. */
import { messageOf, send } from "./api.js";
import { confirmed, copy, openDialog, toast, toastFailure } from "./dialogs.js";
import { el, update } from "./dom.js";
import { hasEnded, mayChange } from "./job-table.js";
import { refreshNow } from "./live.js";
import { button, field, icon, iconButton, notice } from "./widgets.js";

/** @typedef {import("./types.js").Job} Job */

/** @type {(job: Job, name: string) => Promise<void>} */
function command(job, name) {
  return send("POST", `/v1/jobs/${job.id}/${name}`).catch(toastFailure).then(refreshNow);
}

/** @param {Job} job */
async function remove(job) {
  if (!(await confirmed(`Delete job ${job.id}?`, "Its results and files are removed for good.", "Delete"))) return;
  // Leaving first keeps the page from asking for a job that is gone.
  location.replace("#/jobs");
  try {
    await send("DELETE", `/v1/jobs/${job.id}`);
    refreshNow();
    toast("done", `Deleted job ${job.id}.`);
  } catch (error) {
    toastFailure(error);
  }
}

/**
 * Cancelling asks no question, since Resume undoes it.
 * @type {(me: import("./types.js").User, job: Job) => HTMLElement}
 */
export function jobActions(me, job) {
  const isMine = mayChange(me, job);
  const isActive = job.state === "queued" || (job.state === "running" && !job.requested);
  const toggle = isActive
    ? button("Pause", () => command(job, "pause"), { icon: "pause", key: "toggle" })
    : button("Resume", () => command(job, "resume"), { icon: "play", key: "toggle" });
  return el("div", { class: "row job-actions" },
    isMine && job.state !== "done" && toggle,
    isMine && !hasEnded(job) &&
      button("Cancel", () => command(job, "cancel"), { icon: "cancel", disabled: job.requested === "cancel" }),
    job.spec && el("a", { class: "button", href: `#/submit?from=${job.id}` }, icon("again"), "Edit and run again"),
    isMine && button("Settings", () => editSettings(job), { icon: "settings" }),
    isMine && hasEnded(job) && button("Delete", () => remove(job), { icon: "delete", class: "destructive" }),
    iconButton("link", "Copy the link", () =>
      copy(location.href, job.shared || !me.signed_in ? "Copied the link."
        : "Copied the link. Only the owner and admins see the results until the job is shared.")));
}

/** @type {(input: HTMLInputElement, label: string, help: string) => HTMLElement} */
function option(input, label, help) {
  return el("label", { class: "option" }, input, el("span", null, label, el("small", { class: "muted" }, help)));
}

/**
 * Only what the user touched is sent: a tag may hold a comma, and a priority that an admin sends counts across owners.
 * @param {Record<string, HTMLInputElement>} inputs
 */
function changesIn(inputs) {
  /** @param {HTMLInputElement} input */
  const isTouched = (input) =>
    input.type === "checkbox" ? input.checked !== input.defaultChecked : input.value !== input.defaultValue;
  /** @type {Record<string, unknown>} */
  const values = {
    name: inputs.name.value,
    tags: inputs.tags.value.split(",").map((tag) => tag.trim()).filter(Boolean),
    priority: inputs.priority.valueAsNumber,
    time_limit: inputs.time_limit.value ? inputs.time_limit.valueAsNumber : null,
    shared: inputs.shared.checked,
    keep: inputs.keep.checked,
  };
  return Object.fromEntries(Object.entries(values).filter(([name]) => isTouched(inputs[name])));
}

/** @param {Job} job */
function editSettings(job) {
  const inputs = {
    name: el("input", { name: "name", value: job.name }),
    tags: el("input", { name: "tags", value: (job.tags || []).join(", ") }),
    priority: el("input", { name: "priority", type: "number", min: -10, max: 10, required: true, value: job.priority }),
    time_limit: el("input", { name: "time_limit", type: "number", step: "any", value: job.time_limit }),
    shared: el("input", { name: "shared", type: "checkbox", checked: job.shared }),
    keep: el("input", { name: "keep", type: "checkbox", checked: job.keep }),
  };
  const message = el("div", { class: "stack", role: "alert" });

  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    send("PATCH", `/v1/jobs/${job.id}`, { body: JSON.stringify(changesIn(inputs)) }).then(
      () => refreshNow().then(() => dialog.close()),
      (error) => update(message, notice("failed", "", messageOf(error))));
  }

  const dialog = openDialog(`Settings of job ${job.id}`,
    el("form", { class: "stack", onsubmit },
      field("Name", inputs.name),
      field("Tags", inputs.tags, "With commas between them."),
      el("div", { class: "halves" },
        field("Priority", inputs.priority, "−10 to 10. Higher starts first."),
        field("Time limit", inputs.time_limit, "Seconds. Empty for none.")),
      option(inputs.shared, "Shared", "Every user may read its spec, log and results."),
      option(inputs.keep, "Keep", "The clean-up of old jobs leaves it alone."),
      message,
      el("div", { class: "row buttons" },
        button("Close", () => dialog.close()),
        el("button", { class: "primary" }, "Save"))));
}
