/* What surrounds every page: the top bar, the banners and the footer. */
import { messageOf } from "./api.js";
import { openBox } from "./box.js";
import { byId, el, update } from "./dom.js";
import { moment } from "./format.js";
import { button, icon, iconButton, notice } from "./widgets.js";

/** @typedef {import("./types.js").User} User */

/**
 * @typedef {object} Outlook
 * @property {import("./live.js").Connection} connection
 * @property {unknown} failure what the last refresh threw
 * @property {import("./types.js").Status | null} status
 * @property {number} updated when the page was last fetched, or 0
 */

const CONNECTIONS = {
  connecting: { label: "Connecting", tone: "queued", help: "Opening the event stream." },
  live: { label: "Live", tone: "done", help: "Changes appear as they happen." },
  polling: { label: "Polling", tone: "warning", help: "The event stream is down, so the page asks every few seconds." },
  offline: { label: "Offline", tone: "failed", help: "The daemon cannot be reached." },
};

/** @type {(href: string, label: string, isCurrent: boolean) => HTMLElement} */
function tab(href, label, isCurrent) {
  return el("a", { href, "aria-current": isCurrent && "page" }, label);
}

/** @type {(me: User, outlook: Outlook, signOut: () => void) => HTMLElement} */
function topBar(me, outlook, signOut) {
  const { label, tone, help } = CONNECTIONS[outlook.connection];
  const isDark = document.documentElement.dataset.theme === "dark";
  const isWriting = location.hash.startsWith("#/submit");
  const toggle = () => window.dispatchEvent(new Event("themetoggle"));
  return el("div", { class: "top-bar" },
    button("Skip to the content", () => byId("page").focus(), { class: "skip" }),
    el("a", { class: "brand", href: "#/" }, el("img", { src: "/app/icon.svg", alt: "" }), "simqd"),
    el("nav", { "aria-label": "Pages" },
      tab("#/", "Overview", location.hash.length <= "#/".length),
      tab("#/jobs", "Jobs", location.hash.startsWith("#/jobs")),
      el("a", { class: `button ${isWriting ? "" : "primary"}`, href: "#/submit" }, icon("plus"), "New job")),
    el("div", { class: "session" },
      el("span", { id: "connection", class: `badge tone-${tone}`, title: help }, label),
      iconButton(isDark ? "sun" : "moon", isDark ? "Switch to light" : "Switch to dark", toggle),
      me.signed_in && el("a", { class: "who", href: `#/jobs?owner=${encodeURIComponent(me.name)}` }, me.name),
      me.signed_in === "cookie" && iconButton("leave", "Sign out", signOut)));
}

/** @type {(me: User, outlook: Outlook) => import("./dom.js").Child[]} */
function banners(me, { connection, failure, status, updated }) {
  if (connection === "offline") {
    const age = updated ? ` What you see is from ${moment(updated)}.` : "";
    return [notice("failed", "Connection lost.", `${messageOf(failure)}${age} The page keeps trying.`)];
  }
  const broken = status ? status.devices.filter((device) => device.state === "down") : [];
  const opener = me.role === "admin" && button("Open the box", openBox, { class: "small" });
  return [
    Boolean(failure) && notice("failed", "The page could not be updated.", messageOf(failure)),
    status !== null && status.draining &&
      notice("warning", "The box is drained.", "It takes jobs, but starts none until an admin opens it.", opener),
    ...broken.map((device) => notice("failed", `${device.name} is not working.`, device.problem)),
  ];
}

/** @type {(me: User, outlook: Outlook, signOut: () => void) => void} */
export function drawFrame(me, outlook, signOut) {
  update(byId("top"), topBar(me, outlook, signOut));
  update(byId("banners"), banners(me, outlook));
  update(byId("bottom"),
    outlook.status && [
      el("span", null, `simqd ${outlook.status.version}`),
      el("a", { href: "/openapi.json" }, "OpenAPI"),
      el("a", { href: "/metrics" }, "Metrics"),
    ]);
  document.body.classList.toggle("offline", outlook.connection === "offline");
}

export function clearFrame() {
  for (const id of ["top", "banners", "bottom", "toasts"]) byId(id).replaceChildren();
  document.body.classList.remove("offline");
}
