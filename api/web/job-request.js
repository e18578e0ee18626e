/* A draft as a request: for the browser, and as a command for a shell. */

/** @typedef {Pick<import("./draft.js").Draft, "text" | "files">} Content */

/** @param {Content} draft */
export function bodyOf({ text, files }) {
  if (files.length === 0) return text;
  const form = new FormData();
  // As a string, its line ends would be rewritten.
  form.append("job", new Blob([text]), "job.json");
  for (const file of files) form.append("file", file.data, file.name);
  return form;
}

/** crypto.randomUUID() is missing on plain HTTP. */
export function newIdempotencyKey() {
  return [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** @param {string} word */
function shellWord(word) {
  return /^[\w@=:./-]+$/.test(word) ? word : `'${word.replace(/'/g, "'\\''")}'`;
}

/**
 * To curl, a comma or semicolon ends the name, and "-" is standard input.
 * @param {string} name
 */
function filePart(name) {
  return /^\w[\w.-]*$/.test(name) ? `file=@${name}` : `file=@"./${name.replace(/["\\]/g, "\\$&")}"`;
}

/**
 * The JSON goes in a here-document, where nothing needs quoting and no limit on an argument's length applies.
 * @param {Content} draft
 * @param {boolean} needsToken
 */
export function curlCommand({ text, files }, needsToken) {
  let marker = "JOB";
  while (text.includes(marker)) marker += "_";
  const options = [
    ...(needsToken ? ['-H "Authorization: Bearer $SIMQ_TOKEN"'] : []),
    ...files.map((file) => `-F ${shellWord(filePart(file.name))}`),
    files.length ? "-F 'job=<-'" : "--data-binary @-",
  ];
  const command = [`curl ${shellWord(`${location.origin}/v1/jobs`)}`, ...options].join(" \\\n  ");
  return `${command} <<'${marker}'\n${text.trimEnd()}\n${marker}\n`;
}
