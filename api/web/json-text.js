/* JSON as people write it, with comments and mistakes: colouring it, and finding the place that an error names. The
 * daemon alone decides what is valid, so nothing here ever refuses a text. */
import { el } from "./dom.js";

/** Colouring more than this would make typing slow. */
const MOST_COLOURED_CHARACTERS = 12000;
const LINE_WIDTH = 88;

/** @typedef {{text: string, start: number, end: number}} Token */

/** @param {string} text */
function tokensOf(text) {
  const pattern = /\/\/.*|\/\*[^]*?(?:\*\/|$)|"[^"\\\n]*(?:\\.[^"\\\n]*)*"?|[{}[\]:,]|[^\s{}[\]:,"/]+|\//g;
  /** @type {Token[]} */
  const tokens = [];
  for (let match; (match = pattern.exec(text)); )
    tokens.push({ text: match[0], start: match.index, end: pattern.lastIndex });
  return tokens;
}

/** @param {Token} token */
const isComment = (token) => /^\/[/*]/.test(token.text);

/** @type {(token: Token, next: Token | undefined) => string} */
function classOf(token, next) {
  if (isComment(token)) return "json-comment";
  if (token.text[0] === '"') return next && next.text === ":" ? "json-key" : "json-string";
  return /^[-\w]/.test(token.text) ? "json-number" : "";
}

/**
 * @param {string} text
 * @returns {(Node | string)[][]} the pieces of each line; or of one, with all of a text that is too long
 */
export function highlighted(text) {
  if (text.length > MOST_COLOURED_CHARACTERS) return [[`${text}\n`]];
  /** @type {(Node | string)[][]} */
  const lines = [[]];
  /** @type {(piece: string, name?: string) => void} */
  const add = (piece, name) =>
    piece.split("\n").forEach((part, index) => {
      if (index > 0) lines.push([]);
      if (part) lines[lines.length - 1].push(name ? el("span", { class: name }, part) : part);
    });
  let done = 0;
  tokensOf(text).forEach((token, index, tokens) => {
    const name = classOf(token, tokens[index + 1]);
    if (!name) return;
    add(text.slice(done, token.start));
    add(token.text, name);
    done = token.end;
  });
  add(text.slice(done));
  return lines;
}

/** @param {Token} token */
function unquoted(token) {
  try {
    return String(JSON.parse(token.text));
  } catch {
    return token.text;
  }
}

/**
 * The key or list item that a JSON pointer names. If it is not in the text, the nearest one that would hold it.
 * @param {string} text
 * @param {string} pointer
 * @returns {Token | null}
 */
export function findPointer(text, pointer) {
  const wanted = pointer.split("/").slice(1).map((step) => step.replace(/~1/g, "/").replace(/~0/g, "~"));
  const tokens = tokensOf(text).filter((token) => !isComment(token));
  /** @type {(string | number)[]} a key for each open object, and an index for each open list */
  const path = [];
  let [best, depth] = [/** @type {Token | null} */ (null), 0];
  tokens.forEach((token, index) => {
    const last = path.length - 1;
    const inList = typeof path[last] === "number";
    const isKey = !inList && last >= 0 && index + 1 < tokens.length && tokens[index + 1].text === ":";
    if (token.text === "}" || token.text === "]") return void path.pop();
    if (token.text === "," && inList) return void (path[last] = Number(path[last]) + 1);
    if (isKey) path[last] = unquoted(token);
    if ((isKey || inList) && path.length > depth && path.every((step, at) => String(step) === wanted[at]))
      [best, depth] = [token, path.length];
    if (token.text === "{" || token.text === "[") path.push(token.text === "[" ? 0 : "");
  });
  return best;
}

/**
 * Tells a job from data that happens to be JSON.
 * @param {string} text
 */
export function looksLikeJob(text) {
  return findPointer(text, "/type") !== null;
}

/**
 * Whatever fits on a line stays on one, as in the examples.
 * @param {unknown} value
 * @param {string} [indent]
 * @param {number} [room] how many characters are left on the line
 * @returns {string}
 */
export function prettyJson(value, indent = "", room = 0) {
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  const isList = Array.isArray(value);
  const inner = `${indent}  `;
  const items = Object.entries(value).map(([key, item]) => {
    const label = isList ? "" : `${JSON.stringify(key)}: `;
    return label + prettyJson(item, inner, LINE_WIDTH - inner.length - label.length);
  });
  const [open, close] = isList ? "[]" : "{}";
  const line = open + items.join(", ") + close;
  const isNumbers = isList && value.every((item) => typeof item === "number");
  if (isNumbers || (line.length <= room && !line.includes("\n"))) return line;
  return `${open}\n${inner}${items.join(`,\n${inner}`)}\n${indent}${close}`;
}

/**
 * The files that were uploaded with a spec. Beside a "job", a "file" is another job's.
 * @param {any} value
 * @returns {string[]}
 */
export function fileNamesIn(value) {
  if (value === null || typeof value !== "object") return [];
  const own = typeof value.file === "string" && !value.job ? [value.file] : [];
  // These hold names that the user chose, and a constant may well be called "file".
  const parts = Object.entries(value).filter(([key]) => !["constants", "observables"].includes(key));
  return [...new Set([...own, ...parts.flatMap(([, part]) => fileNamesIn(part))])];
}
