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
  else if (value === undefined || value === false || value === "") element.removeAttribute(name);
  else element.setAttribute(name, value);
}

function patch(parent, views) {
  views.forEach((view, at) => {
    let node = parent.childNodes[at];
    if (!node || node.localName !== view.tag) {
      const fresh = create(view);
      node ? node.replaceWith(fresh) : parent.append(fresh);
      node = fresh;
    }
    if (!view.tag) {
      if (node.data !== String(view)) node.data = view;
      return;
    }
    const before = node.shown ?? {};
    for (const name in { ...before, ...view.properties }) {
      const held = LIVE_PROPERTIES.has(name) ? node[name] : before[name];
      if (held !== view.properties[name]) setProperty(node, name, view.properties[name]);
    }
    node.shown = view.properties;
    patch(node, view.children);
  });
  while (parent.childNodes.length > views.length) parent.lastChild.remove();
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
