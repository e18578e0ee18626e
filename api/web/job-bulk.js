/* Cancelling and deleting many jobs: those that are ticked, or else all that match the filters. */
import { ApiError, messageOf, send } from "./api.js";
import { confirmed, toast, toastFailure } from "./dialogs.js";
import { plural } from "./format.js";
import { hasEnded } from "./job-table.js";
import { refreshNow } from "./live.js";
import { button } from "./widgets.js";

/** @typedef {import("./types.js").Job} Job */

const CANCEL = {
  verb: "Cancel",
  past: "Cancelled",
  method: "POST",
  suffix: "/cancel",
  consequence: "A cancelled job keeps what it has computed, and can be resumed.",
  applies: (/** @type {Job} */ job) => !hasEnded(job),
};

/** @type {typeof CANCEL} */
const DELETE = {
  verb: "Delete",
  past: "Deleted",
  method: "DELETE",
  suffix: "",
  consequence: "Their results and files are removed for good, even if marked to keep. Jobs that have not ended stay.",
  applies: hasEnded,
};

/** @type {(action: typeof CANCEL, jobs: Job[], untick: (id: number) => void) => Promise<void>} */
async function actOnEach(action, jobs, untick) {
  const what = `${action.verb} ${plural(jobs.length, "job")}`;
  if (!(await confirmed(`${what}?`, action.consequence, what))) return;
  let count = 0;
  let refusal = "";
  for (const { id } of jobs) {
    try {
      await send(action.method, `/v1/jobs/${id}${action.suffix}`);
      untick(id);
      count++;
    } catch (error) {
      refusal = ` ${messageOf(error)}`;
      // A job may have ended or gone meanwhile. Any other failure would only repeat itself.
      if (!(error instanceof ApiError && [404, 409].includes(error.status))) break;
    }
  }
  toast(refusal ? "failed" : "done", `${action.past} ${plural(count, "job")}.${refusal}`);
  refreshNow();
}

/** @type {(action: typeof CANCEL, owner: string, filters: URLSearchParams) => Promise<void>} */
async function actOnMatching(action, owner, filters) {
  const query = new URLSearchParams(filters);
  query.delete("owner");
  const terms = [...query].map(([name, value]) => `${name} “${value}”`).join(" and ");
  query.set("owner", owner);
  const scope = `This is for every job of ${owner}${terms && ` with ${terms}`}, on all pages.`;
  try {
    // What is submitted while the question is open is not meant.
    const [newest] = (await send("GET", "/v1/jobs?limit=1")).jobs;
    query.set("before", String(newest ? newest.id + 1 : 1));
    const question = `${action.verb} all ${terms && "matching "}jobs of ${owner}?`;
    if (!(await confirmed(question, `${scope} ${action.consequence}`, `${action.verb} all`))) return;
    const { count } = await send(action.method, `/v1/jobs${action.suffix}?${query}`);
    toast("done", `${action.past} ${plural(count, "job")}.`);
  } catch (error) {
    toastFailure(error);
  }
  refreshNow();
}

/** @type {(jobs: Job[], untick: (id: number) => void) => HTMLElement[]} */
export function buttonsForTicked(jobs, untick) {
  return [CANCEL, DELETE].map((action) => {
    const some = jobs.filter(action.applies);
    const label = some.length ? `${action.verb} ${some.length}` : action.verb;
    return button(label, () => actOnEach(action, some, untick), { class: "small destructive", disabled: !some.length });
  });
}

/**
 * As in the API, even an admin acts on their own jobs, unless the filter names another owner.
 * @type {(me: import("./types.js").User, filters: URLSearchParams) => HTMLElement[]}
 */
export function buttonsForMatching(me, filters) {
  const owner = filters.get("owner") || me.name;
  if (owner !== me.name && me.role !== "admin") return [];
  const whose = owner === me.name && me.signed_in ? "all mine" : "all";
  return [CANCEL, DELETE].map((action) =>
    button(`${action.verb} ${whose}…`, () => actOnMatching(action, owner, filters), { class: "small quiet" }));
}
