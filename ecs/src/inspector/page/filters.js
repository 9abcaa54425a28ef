// The types by which the list of entities is filtered.

import { go, view } from "./address.js";
import { slugOf } from "./catalogue.js";
import { overview } from "./connection.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { change, state } from "./state.js";
import { dot } from "./widgets.js";

/** @import { Type } from "./answers.js" */

/** @param {Type} type */
function modeOf(type) {
  if (view.with.includes(slugOf(type))) return "with";
  return view.without.includes(slugOf(type)) && "without";
}

/**
 * Goes from no filter to "with", to "without", and back.
 * @param {Type} type
 */
function cycle(type) {
  const slug = slugOf(type);
  const mode = modeOf(type);
  const required = view.with.filter((other) => other !== slug);
  const excluded = view.without.filter((other) => other !== slug);
  if (!mode) required.push(slug);
  if (mode === "with") excluded.push(slug);
  go({ with: required, without: excluded, page: 0, tree: false });
}

/** @param {Type} type */
function filterRow(type) {
  return h(
    "button.filter",
    { key: type.key, class: modeOf(type), title: type.description, onclick: () => cycle(type) },
    dot(type.color),
    h("span.grow", null, type.name),
    h("span.mode", null, modeOf(type)),
    h("span.faint", null, count(type.count)),
  );
}

export function filters() {
  const sought = state.typeSearch.toLowerCase();
  /** @param {Type} type */
  const isSought = (type) => type.count > 0 && `${type.group} ${type.name}`.toLowerCase().includes(sought);
  const types = overview().types.filter((type) => modeOf(type) || isSought(type));
  // The types without a group come last.
  const groups = [...new Set(types.map((type) => type.group))];
  groups.sort((first, second) => Number(!first) - Number(!second) || first.localeCompare(second));
  const sections = groups.map((group) => {
    const rows = types.filter((type) => type.group === group).map(filterRow);
    return h("div", { key: group }, h("h3", null, group || "Components"), rows);
  });
  const search = h("input", {
    type: "search",
    placeholder: "Find a component",
    "aria-label": "Find a component",
    value: state.typeSearch,
    oninput: (_, input) => change({ typeSearch: input.value }),
    onkeydown: (event) => {
      const [only, other] = types.filter(isSought);
      if (event.key === "Enter" && only && !other) cycle(only);
    },
  });
  const hint = h("p.faint", null, "Click once for with, and twice for without.");
  return h("aside.pane.filters", null, search, hint, sections);
}
