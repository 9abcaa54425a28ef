// The list of entities.

import { addComponent } from "./adding.js";
import { go, href, view } from "./address.js";
import { keyOf, typeOf } from "./catalogue.js";
import { follow } from "./connection.js";
import { h } from "./dom.js";
import { count, plural } from "./format.js";
import { findOnly } from "./picker.js";
import { change, state } from "./state.js";
import { button, editButton, empty, waiting } from "./widgets.js";

/** @import { Listing, Row } from "./answers.js" */

const DEEPEST_INDENT = 12;

const isTree = () => view.tree && !view.search.trim();

/** @param {string} search */
async function goTo(search) {
  const entity = await findOnly(search);
  go({ entity });
  if (!entity) change({ miss: `No single entity has the name or handle “${search}”.` });
}

/** @param {Row} row */
function twist({ entity, name, children }) {
  const isOpen = view.open.includes(entity);
  const open = isOpen ? view.open.filter((other) => other !== entity) : [...view.open, entity];
  const sign = isOpen ? "▾" : "▸";
  return button(children > 0 && sign, () => go({ open }, { replace: true }), {
    class: "quiet twist",
    disabled: children === 0,
    "aria-expanded": String(isOpen),
    "aria-label": `Children of ${name ?? entity}`,
  });
}

/** @param {Row} row */
function entityRow(row) {
  const { entity, name, keys, depth } = row;
  const indent = 8 + Math.min(depth, DEEPEST_INDENT) * 16;
  const chips = keys.map(typeOf).map((type) => h("span.chip", { style: `--color: ${type.color}` }, type.name));
  const summary = h("span.chips", null, name && h("b", null, name), chips);
  return h(
    "div.row",
    { key: entity, class: entity === view.entity && "selected", style: `padding-left: ${indent}px` },
    isTree() && twist(row),
    h("a.row-link", { href: href({ entity }) }, h("span.entity", null, entity), summary),
  );
}

function toolbar() {
  const filterCount = view.with.length + view.without.length;
  const filtersLabel = filterCount ? `Filters (${filterCount})` : "Filters";
  const toggleFilters = () => change({ showsFilters: !state.showsFilters });
  const toggleTree = () => go({ tree: !view.tree, with: [], without: [], page: 0 });
  const search = h("input.grow", {
    type: "search",
    value: view.search,
    placeholder: "Name or handle",
    "aria-label": "Go to a name or a handle",
    oninput: (_, input) => go({ search: input.value, page: 0 }, { replace: true }),
    onkeydown: (event) => {
      if (event.key === "Enter" && view.search.trim()) goTo(view.search.trim());
    },
  });
  return h(
    "header",
    null,
    button(filtersLabel, toggleFilters, { class: "narrow-only", "aria-pressed": String(state.showsFilters) }),
    search,
    button("Tree", toggleTree, { "aria-pressed": String(view.tree) }),
    editButton("Spawn…", () => addComponent(null)),
  );
}

/** @param {Listing | undefined} listing */
function pager(listing) {
  const { page = 0, pages = 1 } = listing ?? {};
  /** @type {(label: string, to: number, name: string) => import("./dom.js").View} */
  const turn = (label, to, name) => {
    const disabled = to < 0 || to >= pages || to === page;
    return button(label, () => go({ page: to }), { disabled, "aria-label": name });
  };
  const total = listing?.searching ? "Searching…" : listing && plural(listing.total, "entity", "entities");
  return h(
    "header",
    null,
    h("b.grow.total", null, total),
    turn("«", 0, "First page"),
    turn("‹", page - 1, "Previous page"),
    h("span.faint", null, `${count(page + 1)} / ${count(pages)}`),
    turn("›", page + 1, "Next page"),
    turn("»", pages - 1, "Last page"),
  );
}

/** @param {Listing} listing */
function rows(listing) {
  if (listing.rows.length) return listing.rows.map(entityRow);
  return !listing.searching && empty(isTree() ? "No entity has children." : "No entity matches.");
}

/** @param {string[]} slugs */
const keysOf = (slugs) => slugs.map(keyOf).filter((key) => key !== undefined);

export function entityList() {
  const wanted = { with: keysOf(view.with), without: keysOf(view.without), search: view.search, page: view.page };
  const question = { ask: "entities", ...wanted, open: view.tree ? view.open : null };
  const { answer, earlier, error } = follow("entities", question);
  const listing = answer ?? earlier;
  return h(
    "div.list",
    null,
    toolbar(),
    pager(listing),
    state.miss && h("p.error.miss", { key: "miss", role: "alert" }, state.miss),
    // Another page or filter gets a new element, which starts at the top.
    h("div.rows", { key: JSON.stringify([wanted, view.tree]) }, listing ? rows(listing) : waiting(error)),
  );
}
