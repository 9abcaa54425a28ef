// The views of entities and resources.

const UNKNOWN_TYPE = { name: "…", color: "#888", group: "", description: "" };
const typeOf = (key) => data.overview.types.find((type) => type.key === key) ?? UNKNOWN_TYPE;
const entityLink = (entity) => h("a.entity", { href: `#entities/${entity}` }, entity);

const TOKENS = /("\d+v\d+"|\b\d+v\d+\b)|("(?:[^"\\]|\\.)*")|(\b[a-z_]\w*(?=:))|(-?\b(?:\d[\d.]*(?:e-?\d+)?|inf|NaN|true|false)\b)/g;

function highlighted(text) {
  const parts = [];
  let end = 0;
  for (const { 0: token, 1: entity, 2: string, 3: field, index } of text.matchAll(TOKENS)) {
    const kind = string ? "string" : field ? "field" : "number";
    parts.push(text.slice(end, index), entity ? entityLink(entity.replaceAll('"', "")) : h(`span.${kind}`, null, token));
    end = index + token.length;
  }
  return [parts, text.slice(end)];
}

function editor(entity, key) {
  const { editing } = state;
  const close = () => change({ editing: null });
  const apply = () => ask({ ask: "edit", entity, key, text: editing.text }).then(close, (error) => change({ editing: { ...editing, error: error.message } }));
  const onkeydown = (event) => {
    if (event.key === "Escape") close();
    if (event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    apply();
  };
  const rows = Math.min(16, editing.text.split("\n").length + 1);
  return h("div.editor", null,
    h("textarea", { value: editing.text, rows, spellcheck: "false", "aria-label": "New value", oninput: (event) => (state.editing.text = event.target.value), onkeydown }),
    editing.error && h("p.error", { role: "alert" }, editing.error),
    h("div.actions", null, button("Apply", apply, { class: "primary" }), button("Cancel", close), h("span.faint", null, "Shift+Enter for a new line")));
}

function valueCard(entity, { key, text, editable }) {
  const type = typeOf(key);
  const isEditing = state.editing?.entity === entity && state.editing.key === key;
  const edit = () => {
    change({ editing: { entity, key, text } });
    document.querySelector("textarea")?.focus();
  };
  return h("section.card", { style: `--color: ${type.color}`, "aria-label": type.name },
    h("header", null,
      h("b", null, type.name),
      h("span.faint.grow", null, type.group),
      editable && !isEditing && button("Edit", edit, { class: "quiet" }),
      button("Remove", () => act({ ask: "remove", entity, key }), { class: "quiet danger" })),
    type.description && h("p.faint", null, type.description.split("\n\n")[0]),
    isEditing ? editor(entity, key)
      : text === null ? h("p.faint", null, "Derive Debug or serde to see this value.")
      : text && h("pre", null, highlighted(text)));
}

function filters() {
  const cycle = (key) => () => {
    const filter = { ...state.filter, [key]: { with: "without", without: undefined, undefined: "with" }[state.filter[key]] };
    change({ filter, page: 0 });
  };
  const matches = (type) => `${type.group} ${type.name}`.toLowerCase().includes(state.search.toLowerCase());
  const types = data.overview.types.filter((type) => state.filter[type.key] || (type.count > 0 && matches(type)));
  const groups = [...new Set(types.map((type) => type.group))].sort((a, b) => !a - !b || a.localeCompare(b));
  const row = (type) => h("button.filter", { class: state.filter[type.key], title: type.description, onclick: cycle(type.key) },
    dot(type.color), h("span.grow", null, type.name), h("span.mode", null, state.filter[type.key]), h("span.faint", null, count(type.count)));
  return h("aside.pane", null,
    h("input", { type: "search", placeholder: "Find a component", "aria-label": "Find a component", value: state.search, oninput: (event) => change({ search: event.target.value }) }),
    h("p.faint", null, "Click: with, then without."),
    groups.map((group) => [h("h3", null, group || "Components"), types.filter((type) => type.group === group).map(row)]));
}

function entityList() {
  const { total = 0, page = 0, pages = 1, rows = [] } = data.entities ?? {};
  const turn = (label, to, name) => button(label, () => change({ page: to }), { disabled: to < 0 || to >= pages || to === page, "aria-label": name });
  const jump = (event) => {
    const [index, generation = 0] = event.target.value.trim().split("v");
    if (event.key === "Enter") location.hash = `entities/${index}v${generation}`;
  };
  const row = ({ entity, name, keys }) => h("a.row", { href: `#entities/${entity}`, class: entity === state.entity && "selected" },
    h("span.entity", null, entity),
    h("span.chips", null, name && h("b.clipped", null, name.match(/"(.*)"/)?.[1] ?? name), keys.map(typeOf).map((type) => h("span.chip", { style: `--color: ${type.color}` }, type.name))));
  return h("div.list", null,
    h("header", null,
      h("b.grow", null, `${count(total)} ${total === 1 ? "entity" : "entities"}`),
      h("input.jump", { placeholder: "Go to 12v0", "aria-label": "Go to an entity", onkeydown: jump }),
      turn("«", 0, "First page"), turn("‹", page - 1, "Previous page"),
      h("span.faint", null, `${count(page + 1)} / ${count(pages)}`),
      turn("›", page + 1, "Next page"), turn("»", pages - 1, "Last page")),
    h("div.rows", null, rows.length ? rows.map(row) : empty("No entity matches.")));
}

function entityDetail() {
  if (!state.entity || data.entity?.entity !== state.entity) return h("aside.pane.detail", null, empty("Pick an entity to see its components."));
  const { entity, alive, components, links, systems } = data.entity;
  if (!alive) return h("aside.pane.detail", null, empty(`Entity ${entity} is not alive.`));
  const link = ({ name, outgoing, ends, count: all, color }) => h("section.card", { style: `--color: ${color}` },
    h("header", null, h("b", null, outgoing ? `${name} →` : `← ${name}`)),
    h("p.ends", null, ends.map(entityLink), all > ends.length && h("span.faint", null, `and ${count(all - ends.length)} more`)));
  const verdict = ({ system, mask, reasons }) => h("div.verdict", { class: reasons.length ? "fails" : "holds", title: mask },
    h("span.sign", null, reasons.length ? "✕" : "✓"), h("b", null, system), h("span.faint", null, reasons.join("; ").replaceAll("`", "") || mask));
  return h("aside.pane.detail", null,
    h("header", null, h("h2.grow", null, "Entity ", h("span.entity", null, entity)), button("Despawn", () => act({ ask: "despawn", entity }), { class: "danger" })),
    h("div", null, components.map((value) => valueCard(entity, value))),
    links.length > 0 && [h("h3", null, "Links"), links.map(link)],
    systems.length > 0 && [h("h3", null, "Systems"), systems.toSorted((a, b) => !!a.reasons.length - !!b.reasons.length).map(verdict)]);
}

const entitiesTab = () => h("main.columns", null, filters(), entityList(), entityDetail());

const resourcesTab = () => h("main.pane", null,
  data.resources?.length ? h("div.grid", null, data.resources.map((value) => valueCard(null, value))) : empty("The world has no resources."));
