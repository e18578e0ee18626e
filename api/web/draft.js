/* The job that is being written. It outlives its page, and its text outlives the tab.
 *
 * Storage has no room for files. After a reload, those that came from the daemon are fetched again, and those from the
 * user's disk have to be dropped again. */
import { getBlob, getJson, getText } from "./api.js";
import { fileNamesIn, prettyJson } from "./json-text.js";

/** @typedef {{name: string, data: Blob, url?: string}} Attachment */

/**
 * A draft is never changed, but replaced.
 * @typedef {object} Draft
 * @property {string} text
 * @property {Attachment[]} files
 * @property {boolean} isEdited whether it holds work that would be lost with it
 */

/** @type {Draft} */
export const BLANK = { text: "", files: [], isEdited: false };

/** @type {{key: string, draft: Draft} | null} */
let held = null;

/** @param {string} user */
const keyOf = (user) => `simqd.draft.${user}`;

/** @type {(file: {name: string, url: string}) => Promise<Attachment>} */
const fetchFile = async ({ name, url }) => ({ name, url, data: await getBlob(url) });

/** @type {(user: string) => Promise<Draft>} */
export async function loadDraft(user) {
  if (held && held.key === keyOf(user)) return held.draft;
  try {
    const { text, files, isEdited } = JSON.parse(localStorage.getItem(keyOf(user)) || "");
    // The job that a file came from may be deleted by now. The dry run then says which file is missing.
    const fetched = await Promise.allSettled(files.map(fetchFile));
    return { text, isEdited, files: fetched.flatMap((file) => (file.status === "fulfilled" ? [file.value] : [])) };
  } catch {
    return BLANK;
  }
}

/** @type {(user: string, draft: Draft) => void} */
export function saveDraft(user, draft) {
  held = { key: keyOf(user), draft };
  const files = draft.files.filter((file) => file.url).map(({ name, url }) => ({ name, url }));
  try {
    localStorage.setItem(held.key, JSON.stringify({ ...draft, files }));
  } catch {
    // Storage is full or turned off, so the draft lasts as long as the tab.
  }
}

/**
 * For signing out, after which someone else may use this browser.
 * @param {string} user
 */
export function forgetDraft(user) {
  saveDraft(user, BLANK);
}

/** @type {(example: import("./types.js").Example) => Promise<Draft>} */
export async function draftOfExample(example) {
  const [text, files] = await Promise.all([getText(example.source_url), Promise.all(example.files.map(fetchFile))]);
  return { text, files, isEdited: false };
}

/** @type {(id: string) => Promise<Draft>} */
export async function draftOfJob(id) {
  const path = `/v1/jobs/${encodeURIComponent(id)}`;
  const { spec } = await getJson(path);
  if (!spec) throw new Error(`Job ${id} is not shared, so it cannot be copied.`);
  const files = fileNamesIn(spec).map((name) => fetchFile({ name, url: `${path}/files/${encodeURIComponent(name)}` }));
  return { text: `${prettyJson(spec)}\n`, files: await Promise.all(files), isEdited: false };
}
