/* The pieces that pages are made of. */
import { el } from "./dom.js";

/** @typedef {import("./dom.js").Child} Child */

const RING = "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0";
const ICONS = {
  again: "M4 20h4L19 9l-4-4L4 16zM13 7l4 4",
  cancel: `${RING}M9 9l6 6M15 9l-6 6`,
  check: `${RING}M8 12.5l3 3 5-6`,
  close: "M6 6l12 12M18 6L6 18",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  delete: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  error: `${RING}M12 7.5V13M12 16.5v.01`,
  file: "M6 3h8l5 5v13H6zM13 3v6h6",
  info: `${RING}M12 11v5.5M12 7.5v.01`,
  leave: "M10 4H5v16h5M15 8l4 4-4 4M19 12H9",
  link: "M9 15l6-6M11 6l1-1a4.5 4.5 0 0 1 7 7l-1 1M13 18l-1 1a4.5 4.5 0 0 1-7-7l1-1",
  list: "M4 6h16M4 12h16M4 18h10",
  lock: "M5 11h14v10H5zM8 11V7a4 4 0 0 1 8 0v4",
  moon: "M20 14.5A8.5 8.5 0 1 1 9.5 4 7 7 0 0 0 20 14.5z",
  pause: "M8 5v14M16 5v14",
  play: "M7 4.5v15l12-7.5z",
  plus: "M12 5v14M5 12h14",
  search: "M4 11a7 7 0 1 0 14 0a7 7 0 1 0-14 0M16 16l5 5",
  settings: "M4 8h9M17 8h3M4 16h3M11 16h9M13 8a2 2 0 1 0 4 0a2 2 0 1 0-4 0M7 16a2 2 0 1 0 4 0a2 2 0 1 0-4 0",
  sun:
    "M8 12a4 4 0 1 0 8 0a4 4 0 1 0-8 0M12 2v2M12 20v2M2 12h2M20 12h2" +
    "M5 5l1.3 1.3M19 19l-1.3-1.3M5 19l1.3-1.3M19 5l-1.3 1.3",
  terminal: "M4 6l6 6-6 6M13 19h7",
  upload: "M12 16V5M7 9l5-5 5 5M5 20h14",
  warning: "M12 4L2.5 20h19zM12 10v4M12 17v.01",
};
/** @typedef {keyof typeof ICONS} IconName */

/** @param {IconName} name */
export function icon(name) {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  svg.setAttribute("class", "icon");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(namespace, "path")).setAttribute("d", ICONS[name]);
  return svg;
}

/**
 * An update never turns the button under the pointer into one with another label, unless the two share a `key`.
 * @param {string} label
 * @param {() => unknown} onclick
 * @param {{icon?: IconName, class?: string, disabled?: boolean, key?: string}} [options]
 */
export function button(label, onclick, options = {}) {
  const { key = label } = options;
  const attributes = { type: "button", "data-key": key, class: options.class, disabled: options.disabled, onclick };
  return el("button", attributes, options.icon && icon(options.icon), label);
}

/** @type {(name: IconName, label: string, onclick: () => unknown) => HTMLButtonElement} */
export function iconButton(name, label, onclick) {
  return el("button", { type: "button", class: "quiet", title: label, "aria-label": label, onclick }, icon(name));
}

/** @type {(title: string, options: {aside?: Child, class?: string}, ...body: (Child | Child[])[]) => HTMLElement} */
export function card(title, options, ...body) {
  return el("section", { class: `card ${options.class || ""}`, "data-key": title, "aria-label": title },
    el("div", { class: "card-head" }, el("h2", null, title), options.aside),
    ...body);
}

/**
 * @param {IconName} name
 * @param {string} title
 * @param {string} text
 * @param {Child} [action]
 */
export function empty(name, title, text, action) {
  return el("div", { class: "empty" }, icon(name), el("h2", null, title), el("p", null, text), action);
}

/** @type {Record<string, IconName>} */
const ICON_OF_TONE = { info: "info", done: "check", warning: "warning", failed: "error" };

/**
 * @param {"info" | "done" | "warning" | "failed"} tone
 * @param {string} lead
 * @param {Child} text
 * @param {Child} [action]
 */
export function notice(tone, lead, text, action) {
  return el("div", { class: `notice tone-${tone}` },
    icon(ICON_OF_TONE[tone]),
    el("div", null, lead && el("strong", null, lead, " "), text),
    action);
}

/** @type {(fraction: number, label: string, tone?: string) => HTMLElement} */
export function bar(fraction, label, tone = "info") {
  return el("progress", { value: fraction || 0, class: `tone-${tone}`, "aria-label": label });
}

/**
 * Leaves out the pairs that have no value.
 * @param {[string, Child][]} pairs
 */
export function facts(pairs) {
  return el("dl", { class: "facts" },
    pairs
      .filter(([, value]) => value || value === 0)
      .map(([name, value]) => el("div", { "data-key": name }, el("dt", null, name), el("dd", null, value))));
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {string} [help]
 */
export function field(label, control, help) {
  return el("label", { class: "field" },
    el("span", null, label),
    control,
    help && el("small", { class: "muted" }, help));
}

/** @param {string} title */
export function setTitle(title) {
  document.title = `${title} · simqd`;
}
