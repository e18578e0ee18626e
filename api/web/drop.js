/* Files that are dropped anywhere on the page, or chosen. */
import { el } from "./dom.js";
import { looksLikeJob } from "./json-text.js";
import { empty } from "./widgets.js";

/** More than the daemon takes as a job, and little enough to read at once. */
const MOST_JOB_BYTES = 32 << 20;

/**
 * Windows saves text as UTF-16 too. A textarea has no carriage returns.
 * @param {File} file
 */
async function textOf(file) {
  const data = new Uint8Array(await file.arrayBuffer());
  const encoding = data[0] === 0xff ? "utf-16le" : data[0] === 0xfe ? "utf-16be" : "utf-8";
  return new TextDecoder(encoding).decode(data).replace(/\r\n?/g, "\n");
}

/**
 * Sorts files into the job's JSON and what goes with it.
 * @param {File[]} files
 */
export async function readFiles(files) {
  /** @type {{text: string | null, attachments: import("./draft.js").Attachment[]}} */
  const read = { text: null, attachments: [] };
  for (const file of files) {
    // A folder looks like a file until it is read.
    await (file.size ? file.slice(0, 1) : file).arrayBuffer().catch(() => {
      throw new Error(`${file.name} cannot be read. If it is a folder, drop the files that are in it.`);
    });
    const text = /\.jsonc?$/i.test(file.name) && file.size <= MOST_JOB_BYTES ? await textOf(file) : "";
    if (!looksLikeJob(text)) read.attachments.push({ name: file.name, data: file });
    else if (read.text === null) read.text = text;
    else throw new Error("Several of these files are jobs. Drop one job at a time, with the files that it reads.");
  }
  return read;
}

/**
 * @param {() => boolean} isOpen
 * @param {(files: File[]) => void} take
 */
export function acceptDrops(isOpen, take) {
  const veil = el("div", { class: "drop-veil", hidden: true },
    empty("upload", "Drop to add to a new job", "A job's .json opens in the editor. Other files are sent with it."));
  document.body.append(veil);
  // Each element that the pointer crosses has its own enter and leave.
  let depth = 0;
  /** @type {(type: "dragenter" | "dragleave" | "dragover" | "drop", change: (files: File[]) => unknown) => void} */
  const on = (type, change) =>
    window.addEventListener(type, (event) => {
      if (!event.dataTransfer || !event.dataTransfer.types.includes("Files")) return;
      // Or the browser would leave the page to show the file.
      event.preventDefault();
      change([...event.dataTransfer.files]);
      veil.hidden = depth === 0 || !isOpen();
    });
  on("dragenter", () => depth++);
  on("dragover", () => {});
  on("dragleave", () => (depth = Math.max(0, depth - 1)));
  on("drop", (files) => {
    depth = 0;
    if (isOpen()) take(files);
  });
}
