// The list of entities, and its filters.

function filters() {
  const modeOf = (type) => ["with", "without"].find((mode) => view[mode].includes(slugOf(type)));
  const cycle = (type) => () => {
    const [slug, next] = [slugOf(type), { undefined: "with", with: "without" }[modeOf(type)]];
    const list = (mode) => view[mode].filter((other) => other !== slug).concat(mode === next ? [slug] : []);
    go({ with: list("with"), without: list("without"), page: 0, tree: false });
  };
  const matches = (type) => `${type.group} ${type.name}`.toLowerCase().includes(state.typeSearch.toLowerCase());
  const types = data.overview.types.filter((type) => modeOf(type) || (type.count > 0 && matches(type)));
  const groups = [...new Set(types.map((type) => type.group))].sort((a, b) => !a - !b || a.localeCompare(b));
  const row = (type) => h("button.filter", { key: type.key, class: modeOf(type), title: type.description, onclick: cycle(type) },
    dot(type.color), h("span.grow", null, type.name), h("span.mode", null, modeOf(type)), h("span.faint", null, count(type.count)));
  return h("aside.pane.filters", null,
    h("input", { type: "search", placeholder: "Find a component", "aria-label": "Find a component", value: state.typeSearch, oninput: (event) => change({ typeSearch: event.target.value }) }),
    h("p.faint", null, "Click once for with, and twice for without."),
    groups.map((group) => h("div", { key: group }, h("h3", null, group || "Components"), types.filter((type) => type.group === group).map(row))));
}

// The one entity that a name or a handle stands for, if there is no doubt.
async function findOnly(search) {
  let answer;
  do answer = await ask({ ask: "entities", search }).catch(notify);
  while (answer?.searching);
  return answer?.only;
}

async function goTo(search) {
  const entity = (await findOnly(search)) ?? null;
  go({ entity });
  if (!entity) change({ miss: `No single entity has the name or handle “${search}”.` });
}

function entityRow({ entity, name, keys, depth, children }) {
  const isOpen = view.open.includes(entity);
  const toggle = () => go({ open: isOpen ? view.open.filter((other) => other !== entity) : [...view.open, entity] }, { replace: true });
  const isTree = view.tree && !view.search.trim();
  return h("div.row", { key: entity, class: entity === view.entity && "selected", style: `padding-left: ${8 + Math.min(depth, 12) * 16}px` },
    isTree && button(children ? (isOpen ? "▾" : "▸") : "", toggle, { class: "quiet twist", disabled: !children, "aria-expanded": String(isOpen), "aria-label": `Children of ${name ?? entity}` }),
    h("a", { href: href({ entity }) },
      h("span.entity", null, entity),
      h("span.chips", null, name && h("b.clipped", null, name), keys.map(typeOf).map((type) => h("span.chip", { style: `--color: ${type.color}` }, type.name)))));
}

function entityList() {
  const { total, page = 0, pages = 1, rows, searching, question } = data.entities ?? {};
  const turn = (label, to, name) => button(label, () => go({ page: to }), { disabled: to < 0 || to >= pages || to === page, "aria-label": name });
  const oninput = (event) => go({ search: event.target.value, page: 0 }, { replace: true });
  const onkeydown = (event) => event.key === "Enter" && view.search.trim() && goTo(view.search.trim());
  const filterCount = view.with.length + view.without.length;
  const nothing = searching ? "Searching…" : view.tree && !view.search ? "No entity has children." : "No entity matches.";
  return h("div.list", null,
    h("header", null,
      button(filterCount ? `Filters (${filterCount})` : "Filters", () => change({ showsFilters: !state.showsFilters }), { class: "narrow-only", "aria-pressed": String(state.showsFilters) }),
      h("input.grow", { type: "search", value: view.search, placeholder: "Name or handle", "aria-label": "Go to a name or a handle", oninput, onkeydown }),
      button("Tree", () => go({ tree: !view.tree, with: [], without: [], page: 0 }), { "aria-pressed": String(view.tree) }),
      editButton("Spawn…", () => addComponent(null))),
    h("header", null,
      h("b.grow.clipped.total", null, rows && plural(total, "entity", "entities")),
      turn("«", 0, "First page"), turn("‹", page - 1, "Previous page"),
      h("span.faint", null, `${count(page + 1)} / ${count(pages)}`),
      turn("›", page + 1, "Next page"), turn("»", pages - 1, "Last page")),
    state.miss && h("p.error.miss", { key: "miss", role: "alert" }, state.miss),
    // Another page or filter gets a new element, which starts at the top.
    h("div.rows", { key: JSON.stringify({ ...question, open: view.tree }) }, !rows ? waiting() : rows.length ? rows.map(entityRow) : empty(nothing)));
}

const entitiesTab = () => h("main.columns", { key: "entities", class: [state.showsFilters && "shows-filters", view.entity && "has-entity"].filter(Boolean).join(" ") }, filters(), entityList(), entityDetail());
