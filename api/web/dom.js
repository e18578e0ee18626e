/* Building and updating elements. Text only ever becomes text nodes, so nothing that a user wrote can be markup. */

/** @typedef {Node | string | number | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/**
 * Kept beside the elements so that update() can hand an old element the handlers of its replacement.
 * @type {WeakMap<EventTarget, Record<string, (event: Event) => unknown>>}
 */
const handlers = new WeakMap();

/** @param {Event} event */
function dispatch(event) {
  const own = event.currentTarget && handlers.get(event.currentTarget);
  if (own && own[event.type]) own[event.type](event);
}

/** @type {(element: Element, own: Record<string, (event: Event) => unknown>) => void} */
function listen(element, own) {
  handlers.set(element, own);
  for (const type of Object.keys(own)) element.addEventListener(type, dispatch);
}

/** @type {(children: (Child | Child[])[]) => Node[]} */
function nodesOf(children) {
  return children
    .flat()
    .filter((child) => child !== null && child !== undefined && child !== false && child !== "")
    .map((child) => (child instanceof Node ? child : document.createTextNode(String(child))));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes | null} [attributes] true gives an empty attribute, false and null none; `onclick` is a handler
 * @param {...(Child | Child[])} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function el(tag, attributes, ...children) {
  const element = document.createElement(tag);
  /** @type {Record<string, (event: Event) => unknown>} */
  const own = {};
  for (const [name, value] of Object.entries(attributes || {})) {
    if (typeof value === "function") own[name.slice("on".length)] = value;
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value !== null && value !== undefined) element.setAttribute(name, String(value));
  }
  listen(element, own);
  for (const node of nodesOf(children)) element.append(node);
  return element;
}

/** @param {Node} node */
function keyOf(node) {
  return `${node.nodeName} ${(node instanceof Element && node.getAttribute("data-key")) || ""}`;
}

/** @type {(old: Node, fresh: Node) => void} */
function patch(old, fresh) {
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  // Whether it is open is the user's to say.
  if (old instanceof HTMLDetailsElement) fresh.toggleAttribute("open", old.open);
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  if (old instanceof HTMLInputElement && fresh instanceof HTMLInputElement) old.checked = fresh.checked;
  listen(old, handlers.get(fresh) || {});
  update(old, [...fresh.childNodes]);
}

/**
 * Makes the parent's children look like the given ones, but keeps the elements that are there, and with them the
 * focus, the selection and a click that is half done. They are matched by tag and `data-key`, in order. So the given
 * elements may be thrown away: hold no reference to them.
 * @param {Element} parent
 * @param {...(Child | Child[])} children
 */
export function update(parent, ...children) {
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const node of parent.childNodes) {
    const alike = spare.get(keyOf(node));
    if (alike) alike.push(node);
    else spare.set(keyOf(node), [node]);
  }
  const wanted = nodesOf(children).map((fresh) => {
    const old = (spare.get(keyOf(fresh)) || []).shift();
    if (old) patch(old, fresh);
    return old || fresh;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  let next = parent.firstChild;
  for (const node of wanted) {
    if (next && node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** @param {string} id of an element in index.html */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}
