/* The job list's filters. They have the API's names, both here and in the page's address. */
import { getJson } from "./api.js";
import { el } from "./dom.js";
import { capitalised } from "./format.js";

const TYPING_MS = 250;
const STATES = ["running", "queued", "paused", "done", "failed", "cancelled"];

export const FILTER_NAMES = ["name", "state", "type", "owner", "tag"];

/** @type {(select: HTMLSelectElement, value: string, label?: string) => void} */
function offer(select, value, label = value) {
  if (![...select.options].some((option) => option.value === value)) select.append(el("option", { value }, label));
}

/** The choices are a convenience. If they cannot be had, the list's own request says what is wrong. */
async function fetchChoices() {
  const [{ examples }, { users }] = await Promise.all([getJson("/v1/examples"), getJson("/v1/usage")]).catch(() => [
    { examples: [] },
    { users: [] },
  ]);
  return {
    types: /** @type {import("./types.js").Example[]} */ (examples).map((example) => example.type),
    owners: /** @type {import("./types.js").User[]} */ (users).map((user) => user.name),
  };
}

/**
 * @param {URLSearchParams} initial
 * @param {(filters: URLSearchParams) => void} onChange
 */
export function filterForm(initial, onChange) {
  /** @type {(name: string, any: string) => HTMLSelectElement} */
  const select = (name, any) =>
    el("select", { name, "aria-label": capitalised(name), onchange: apply }, el("option", { value: "" }, any));
  /** @type {(name: string, label: string) => HTMLInputElement} */
  const search = (name, label) =>
    el("input", { name, type: "search", placeholder: label, "aria-label": label, autocomplete: "off", oninput });
  const [state, type, owner] = [select("state", "Any state"), select("type", "Any type"), select("owner", "Any owner")];
  const controls = [search("name", "Search by name"), state, type, owner, search("tag", "Tag")];
  let timer = 0;

  function oninput() {
    clearTimeout(timer);
    timer = setTimeout(apply, TYPING_MS);
  }

  function apply() {
    clearTimeout(timer);
    const given = controls.filter((control) => control.value.trim());
    if (form.isConnected) onChange(new URLSearchParams(given.map((control) => [control.name, control.value.trim()])));
  }

  offer(state, "running,queued,paused", "Not ended");
  offer(state, "done,failed,cancelled", "Ended");
  for (const name of STATES) offer(state, name, capitalised(name));
  for (const control of controls) {
    const value = initial.get(control.name) || "";
    if (control instanceof HTMLSelectElement) offer(control, value);
    control.value = value;
  }
  fetchChoices().then(({ types, owners }) => {
    for (const name of types) offer(type, name);
    for (const name of owners) offer(owner, name);
  });
  const form = el("div", { class: "filters", role: "search" }, controls);
  return form;
}
