// Views are plain descriptions, and `patch` makes the page match them in place, so that clicks, focus and selection
// outlast a refresh. Strings only ever become text nodes.

/** @typedef {HTMLElement & { value: string, checked: boolean }} Control */

/**
 * @template {Event} E
 * @typedef {((event: E, control: Control) => unknown) | false} Handler
 */

/**
 * @typedef {object} KnownProperties
 * @property {string | number} [key] A view with a key only ever uses the element that had that key.
 * @property {string | false} [class]
 * @property {Handler<MouseEvent>} [onclick]
 * @property {Handler<KeyboardEvent>} [onkeydown]
 * @property {Handler<PointerEvent>} [onpointerdown]
 * @property {Handler<Event>} [oninput]
 * @property {Handler<Event>} [onchange]
 * @property {Handler<Event>} [onfocus]
 * @property {Handler<Event>} [onblur]
 * @property {Handler<Event>} [oncancel]
 */

/** @typedef {KnownProperties & Record<string, unknown>} Properties */
/** @typedef {{ tag: string, properties: Properties, children: (View | string)[] }} View */
/** @typedef {View | string | false | null | undefined | Child[]} Child */

const SVG_TAGS = new Set(["svg", "path"]);
/** A person can change these, so they are compared with the element and not with the view before. */
const LIVE_PROPERTIES = new Set(["value", "checked"]);

/** @type {WeakMap<Node, Properties>} */
const shown = new WeakMap();

/**
 * The controls that a person is at work in. They keep their values.
 * @type {WeakSet<Node>}
 */
export const held = new WeakSet();

/**
 * @param {Child} child
 * @returns {(View | string)[]}
 */
function flattened(child) {
  if (Array.isArray(child)) return child.flatMap(flattened);
  return child ? [child] : [];
}

/**
 * Describes an element.
 * @param {string} selector A tag with any classes, as in `p.faint`.
 * @param {Properties | null} [properties]
 * @param {Child[]} children
 * @returns {View}
 */
export function h(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const allClasses = [...classes, properties?.class].filter(Boolean).join(" ");
  return { tag, properties: { ...properties, class: allClasses }, children: flattened(children) };
}

/** @param {View | string} view */
function create(view) {
  if (typeof view === "string") return document.createTextNode("");
  if (SVG_TAGS.has(view.tag)) return document.createElementNS("http://www.w3.org/2000/svg", view.tag);
  return document.createElement(view.tag);
}

/**
 * Calls the handler that the element's latest view has. What that returns is ignored: as a property of the element,
 * a handler that returned false would cancel the event.
 * @param {Event} event
 */
function dispatch(event) {
  const control = /** @type {Control} */ (event.currentTarget);
  const handler = shown.get(control)?.[`on${event.type}`];
  if (typeof handler === "function") handler(event, control);
}

/**
 * @param {HTMLElement} element
 * @param {string} name
 * @param {unknown} value
 * @param {unknown} before
 */
function setProperty(element, name, value, before) {
  if (name.startsWith("on")) {
    // Adding the same listener again does nothing.
    element.addEventListener(name.slice(2), dispatch);
  } else if (LIVE_PROPERTIES.has(name)) {
    if (!held.has(element) && Reflect.get(element, name) !== value) Reflect.set(element, name, value ?? null);
  } else if (name === "key" || value === before) {
    return;
  } else if (name === "style") {
    // The page's security policy forbids the attribute, but not this.
    element.style.cssText = String(value ?? "");
  } else if (value === undefined || value === null || value === false || value === "") {
    element.removeAttribute(name);
  } else {
    element.setAttribute(name, String(value));
  }
}

/**
 * @param {HTMLElement} element
 * @param {View} view
 */
function update(element, { properties, children }) {
  // A list's value can be set only once it has its options.
  patch(element, children);
  const before = shown.get(element) ?? {};
  shown.set(element, properties);
  for (const name in { ...before, ...properties }) setProperty(element, name, properties[name], before[name]);
}

/** @param {Node} node */
const keyOfNode = (node) => shown.get(node)?.key;

/** @param {View | string} view */
const keyOfView = (view) => (typeof view === "string" ? undefined : view.properties.key);

/**
 * The node for a view at some position, which it is moved to.
 * @param {Element} parent
 * @param {View | string} view
 * @param {number} position
 */
function place(parent, view, position) {
  const key = keyOfView(view);
  const nodeName = typeof view === "string" ? "#text" : view.tag;
  /** @param {Node} node */
  const fits = (node) => node.nodeName.toLowerCase() === nodeName && keyOfNode(node) === key;
  const present = parent.childNodes.item(position);
  if (present && fits(present)) return present;

  const earlier = key === undefined ? undefined : [...parent.children].find(fits);
  const node = earlier ?? create(view);
  if (present && keyOfNode(present) === undefined) present.replaceWith(node);
  else parent.insertBefore(node, present);
  return node;
}

/**
 * Makes the children of an element match some views. By their keys, a click or the focus stays with the thing that it
 * was aimed at, when others come and go around it.
 * @param {Element} parent
 * @param {Child} children
 */
export function patch(parent, children) {
  const views = flattened(children);
  const keys = new Set([undefined, ...views.map(keyOfView)]);
  for (const child of [...parent.children]) {
    if (!keys.has(keyOfNode(child))) child.remove();
  }
  for (const [position, view] of views.entries()) {
    const node = place(parent, view, position);
    if (typeof view !== "string") update(/** @type {HTMLElement} */ (node), view);
    else if (node.nodeValue !== view) node.nodeValue = view;
  }
  while (parent.childNodes.length > views.length) parent.lastChild?.remove();
}
