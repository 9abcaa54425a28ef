// The address holds the view, so that Reload, Back and a bookmark all return to it.
// Types are named in it, as their keys differ from one run of the game to the next.

const TAB_NAMES = ["entities", "resources", "pipeline", "memory"];
const isHandle = (text) => /^(0|[1-9]\d{0,8})v(0|[1-9]\d{0,8})$/.test(text);

function readAddress() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const [tab, entity, page] = ["tab", "entity", "page"].map((name) => parameters.get(name));
  return {
    tab: TAB_NAMES.includes(tab) ? tab : "entities",
    entity: isHandle(entity) ? entity : null,
    with: parameters.getAll("with"),
    without: parameters.getAll("without"),
    search: parameters.get("search") ?? "",
    page: /^\d{1,9}$/.test(page) ? Number(page) : 0,
    tree: parameters.has("tree"),
    open: parameters.getAll("open").filter(isHandle),
    // The entity or "resource", the type, and the path to a field.
    plot: parameters.getAll("plot"),
  };
}

let view = readAddress();

function href(changes) {
  const pairs = Object.entries({ ...view, ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(pairs.flatMap(([name, value]) => [value].flat().map((item) => [name, item])))}`;
}

function go(changes, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", href(changes));
  followAddress();
}

function followAddress() {
  view = readAddress();
  change({ editing: null, miss: null });
}

const UNKNOWN_TYPE = { name: "…", color: "#888", group: "", description: "" };
const typeOf = (key) => data.overview.types.find((type) => type.key === key) ?? UNKNOWN_TYPE;
const slugOf = (type) => (data.overview.types.filter(({ name }) => name === type.name).length > 1 ? type.path : type.name);
const keyOf = (slug) => data.overview.types.find((type) => type.path === slug || type.name === slug)?.key;

const entityLink = (entity, name) => h("a.entity", { href: href({ tab: "entities", entity }) }, name ? `${name} ${entity}` : entity);
