/* Where the dashboard starts: who is signed in, and which page the address names. */
import { ApiError, getJson, isConnectionLost, messageOf, send } from "./api.js";
import { boxPage } from "./box.js";
import { closeDialogs, toastFailure } from "./dialogs.js";
import { byId, el } from "./dom.js";
import { forgetDraft } from "./draft.js";
import { acceptDrops } from "./drop.js";
import { clearFrame, drawFrame } from "./frame.js";
import { listPage } from "./job-list.js";
import { jobPage } from "./job.js";
import { follow, refreshNow } from "./live.js";
import { signInPage } from "./sign-in.js";
import { SubmitPage, takeDroppedFiles } from "./submit.js";
import { empty, setTitle } from "./widgets.js";

/** @typedef {import("./types.js").Page} Page */
/** @typedef {import("./types.js").User} User */

const RETRY_MS = 2000;

/** @type {User | null} */
let me = null;
/** @type {Page | null} */
let page = null;
/** @type {import("./frame.js").Outlook} */
let outlook = { connection: "connecting", failure: null, status: null, updated: 0 };

/** @returns {Page} */
function missingPage() {
  setTitle("No such page");
  const home = el("a", { class: "button", href: "#/" }, "Go to the overview");
  const element = empty("search", "No such page", "The address may have been cut short.", home);
  return { element, refresh: async () => {}, concerns: () => false };
}

/** @param {User} user */
function pageOfAddress(user) {
  const [path, ...rest] = location.hash.slice(1).split("?");
  const query = new URLSearchParams(rest.join("?"));
  const job = /^\/jobs\/(\d{1,15})$/.exec(path);
  if (job) return jobPage(user, Number(job[1]), query);
  if (path === "/jobs") return listPage(user, query);
  if (path === "/submit") return new SubmitPage(user, query);
  return path === "" || path === "/" ? boxPage(user) : missingPage();
}

function leavePage() {
  if (page && page.destroy) page.destroy();
  page = null;
  closeDialogs();
}

function draw() {
  if (me) drawFrame(me, outlook, signOut);
}

function showPage() {
  if (!me) return;
  leavePage();
  page = pageOfAddress(me);
  byId("page").replaceChildren(page.element);
  draw();
}

/** @param {AbortSignal} signal */
async function refresh(signal) {
  const [status, user] = await Promise.all([getJson("/v1/status", signal), getJson("/v1/me", signal)]);
  // All tabs share the cookie, and another may have signed in as someone else.
  if (me && (user.name !== me.name || user.role !== me.role)) return enter(user);
  outlook.status = status;
  if (page) await page.refresh(status, signal);
  outlook.updated = Date.now();
}

/** @param {User} user */
function enter(user) {
  me = user;
  outlook = { connection: "connecting", failure: null, status: null, updated: 0 };
  showPage();
  follow({
    refresh,
    concerns: (event, id) => page !== null && page.concerns(event, id),
    report(connection, failure) {
      Object.assign(outlook, { connection, failure });
      draw();
    },
  });
}

/**
 * The address stays, so that signing in leads back to the same page.
 * @param {string} [reason]
 */
function askForToken(reason) {
  me = null;
  follow(null);
  leavePage();
  clearFrame();
  byId("page").replaceChildren(signInPage(reason, enter));
  byId("token").focus();
}

async function signOut() {
  const user = me;
  if (!user) return;
  // Or a refresh could meet the end of the sign-in first, and call it expired.
  follow(null);
  try {
    await send("DELETE", "/v1/login");
    forgetDraft(user.name);
    askForToken();
  } catch (error) {
    if (me) enter(me);
    toastFailure(error);
  }
}

async function start() {
  try {
    enter(await getJson("/v1/me"));
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    if (error.status === 401) return askForToken();
    const title = isConnectionLost(error) ? "No connection" : "The daemon refuses this page";
    byId("page").replaceChildren(empty("error", title, `${messageOf(error)} This page keeps trying.`));
    setTimeout(start, RETRY_MS);
  }
}

window.addEventListener("hashchange", () => {
  if (!me) return;
  showPage();
  scrollTo(0, 0);
  byId("page").focus({ preventScroll: true });
  refreshNow();
});
window.addEventListener("unauthorized", () => {
  if (me) askForToken(me.signed_in ? "Your sign-in has expired. Sign in to go on." : "This box now needs a token.");
});
window.addEventListener("themechange", draw);
acceptDrops(() => me !== null, takeDroppedFiles);
start();
