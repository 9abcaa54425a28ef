// Views are plain descriptions, and `patch` makes the page match them in place, so that clicks,
// focus and selection outlast a refresh. Strings only ever become text nodes.

function h(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const shown = children.flat(Infinity).filter((child) => child !== null && child !== undefined && child !== false);
  return { tag, properties: { ...properties, class: [...classes, properties?.class].filter(Boolean).join(" ") }, children: shown };
}

const SVG_TAGS = new Set(["svg", "path"]);
const LIVE_PROPERTIES = new Set(["value", "checked"]);

function create(view) {
  if (!view.tag) return document.createTextNode("");
  return SVG_TAGS.has(view.tag) ? document.createElementNS("http://www.w3.org/2000/svg", view.tag) : document.createElement(view.tag);
}

function setProperty(element, name, value) {
  if (name.startsWith("on") || LIVE_PROPERTIES.has(name)) element[name] = value ?? null;
  else if (value === undefined || value === null || value === false || value === "") element.removeAttribute(name);
  else element.setAttribute(name, value);
}

// A view with a `key` only ever uses the element that had that key. So a click or the focus stays with the thing that it
// was aimed at, when others come and go around it.
function patch(parent, views) {
  const keys = new Set(views.map((view) => view.properties?.key));
  for (const node of [...parent.children]) if (node.shown?.key !== undefined && !keys.has(node.shown.key)) node.remove();
  views.forEach((view, at) => {
    const key = view.properties?.key;
    const fits = (node) => node && node.localName === view.tag && node.shown?.key === key;
    const present = parent.childNodes[at];
    const node = fits(present) ? present : (key !== undefined && [...parent.children].find(fits)) || create(view);
    if (node !== present) present && present.shown?.key === undefined ? present.replaceWith(node) : parent.insertBefore(node, present ?? null);
    if (view.tag) update(node, view);
    else if (node.data !== String(view)) node.data = view;
  });
  while (parent.childNodes.length > views.length) parent.lastChild.remove();
}

function update(node, { properties, children }) {
  // A list's value can be set only once it has its options.
  patch(node, children);
  const before = node.shown ?? {};
  const isBeingTyped = properties.live && node === document.activeElement;
  for (const name in { ...before, ...properties }) {
    if (name === "key" || name === "live" || (name === "value" && isBeingTyped)) continue;
    const held = LIVE_PROPERTIES.has(name) ? node[name] : before[name];
    if (held !== properties[name]) setProperty(node, name, properties[name]);
  }
  node.shown = properties;
}

const count = (number) => number.toLocaleString("en");

function scaled(number, base, units) {
  const power = Math.min(units.length - 1, Math.max(0, Math.floor(Math.log(Math.max(number, 1)) / Math.log(base))));
  const value = number / base ** power;
  return `${value.toFixed(value < 100 && power > 0 ? 1 : 0)} ${units[power]}`;
}

const duration = (seconds) => scaled(seconds * 1e9, 1000, ["ns", "µs", "ms", "s"]);
const bytes = (number) => scaled(number, 1024, ["B", "KiB", "MiB", "GiB"]);
const dot = (color) => h("i.dot", { style: `--color: ${color}` });
const bar = (share, color) => h("div.bar", null, h("i", { style: `width: ${Math.min(100, share * 100 || 0)}%` + (color ? `; background: ${color}` : "") }));
const button = (label, onclick, more) => h("button", { onclick, ...more }, label);
const empty = (text) => h("p.empty", null, text);
const plural = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;

// The second click of a double click may land on whatever has slid under the pointer, so it is ignored.
const once = (action) => (event) => event.detail > 1 || action(event);
const editButton = (label, action, more) => button(label, once(action), { disabled: !isLive(), ...more });

// The game's messages put names in backticks.
const prose = (text) => text.split("`").map((part, at) => (at % 2 ? h("b", null, part) : part));
