// The card of one component or resource, and the tab of resources.

import { entityLink, href, isHandle } from "./address.js";
import { typeOf } from "./catalogue.js";
import { follow, overview } from "./connection.js";
import { h } from "./dom.js";
import { editorView, openEditor } from "./editor.js";
import { editOrNotify } from "./edits.js";
import { fieldRows } from "./fields.js";
import { change, isSamePlace, state } from "./state.js";
import { button, card, editButton, empty, prose, waiting } from "./widgets.js";
import { writersView } from "./writers.js";

/** @import { Place, Value } from "./answers.js" */

/**
 * Handles in text that has no fields are still links.
 * @param {string} text
 */
function withLinks(text) {
  const stringsAndHandles = /("(?:[^"\\]|\\.)*"|\b\d+v\d+\b)/;
  return text.split(stringsAndHandles).map((part) => (isHandle(part) ? entityLink(part) : part));
}

/**
 * @param {Place} place
 * @param {Value} value
 */
function content(place, { text, fields }) {
  if (state.editing && isSamePlace(state.editing, place)) return editorView(state.editing);
  if (fields) return h("div", { key: "fields" }, fieldRows({ ...place, path: [], shown: text }, fields));
  if (text === null) return h("p.faint", null, "Derive Debug or serde to see this value.");
  return text && h("pre", null, withLinks(text));
}

/**
 * @param {Place} place
 * @param {Value} value
 */
function buttons(place, { text, fields }) {
  const isAsked = isSamePlace(state.writers, place);
  const toggle = () => change({ writers: isAsked ? null : place });
  const open = () => openEditor({ ...place, path: [], text: text ?? "", before: text ?? "" });
  return [
    overview().time.paused &&
      button("Who wrote this?", toggle, { key: "writers", class: "quiet", "aria-expanded": String(isAsked) }),
    fields && editButton("Edit", open, { key: "edit", class: "quiet" }),
    editButton("Remove", () => editOrNotify({ ask: "remove", ...place }), { key: "remove", class: "quiet danger" }),
  ];
}

/**
 * @param {string | null} entity
 * @param {Value} value
 */
export function valueCard(entity, value) {
  const { paused, later } = overview().time;
  const type = typeOf(value.key);
  const place = { entity, key: value.key };
  const title = h(
    "span.grow.title",
    null,
    h("b", null, type.name),
    h("span.faint", null, type.group),
    type.is_defined && h("a.chip.defined", { href: href({ tab: "definitions" }) }, "run-time"),
  );
  const isOfPresent = type.is_transient && later > 0;
  return card(
    type.name,
    type.color,
    { key: `${entity} ${value.key}` },
    h("header", null, title, buttons(place, value)),
    type.description && h("p.faint", null, prose(type.description.split("\n\n")[0])),
    isOfPresent && h("p.past", { key: "past" }, "It is transient, so this is not its value in this frame."),
    content(place, value),
    paused && isSamePlace(state.writers, place) && writersView(place),
  );
}

export function resourcesTab() {
  const { answer, error } = follow("resources", { ask: "resources" });
  if (!answer) return waiting(error);
  if (answer.length === 0) return empty("The world has no resources.");
  const cards = answer.map((value) => valueCard(null, value));
  return h("div.grid", null, cards);
}
