// The tab of the types that the game has defined at run time.

import { href } from "./address.js";
import { slugOf, typeOf } from "./catalogue.js";
import { follow } from "./connection.js";
import { h } from "./dom.js";
import { plural } from "./format.js";
import { card, empty, prose, table, waiting } from "./widgets.js";

/** @import { Definition } from "./answers.js" */

/** @param {Definition["fields"]} fields */
function fieldsTable(fields) {
  if (fields.length === 0) return h("p.faint", null, "It is a tag, with no fields.");
  const headings = ["Field", "Type", "Default"].map((heading) => h("th", null, heading));
  const rows = fields.map((field) => {
    const cells = [field.name, field.type, field.default].map((text) => h("td.mono", null, text));
    return h("tr", null, cells);
  });
  return table(headings, rows);
}

/** @param {Definition} definition */
function definitionCard({ key, id, is_tracked, fields }) {
  const type = typeOf(key);
  const flags = [is_tracked && "tracked", type.is_transient && "transient"];
  const title = h(
    "span.grow.title",
    null,
    h("b", null, type.name),
    h("span.mono.faint", null, id),
    flags.map((flag) => flag && h("span.chip", null, flag)),
  );
  const holders = href({ tab: "entities", with: [slugOf(type)], without: [], search: "", page: 0, tree: false });
  return card(
    type.name,
    type.color,
    { key },
    h("header", null, title, h("a.tool", { href: holders }, plural(type.count, "entity", "entities"))),
    h("p.faint", null, type.description),
    fieldsTable(fields),
  );
}

export function definitionsTab() {
  const { answer, error } = follow("definitions", { ask: "definitions" });
  if (!answer) return waiting(error);
  if (answer.length === 0) return empty(prose("Types that the game makes with `World::define` are shown here."));
  return h("div.grid", null, answer.map(definitionCard));
}
