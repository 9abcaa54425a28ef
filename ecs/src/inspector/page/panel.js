// A tab with figures that the game has added.

import { view } from "./address.js";
import { follow, overview } from "./connection.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { card, empty, waiting } from "./widgets.js";

/** Figures that are older than this many seconds are said to be. */
const FRESH_SECONDS = 2;

/** @param {[string, string, string][]} figures */
function subjectCards(figures) {
  /** @type {Map<string, import("./dom.js").View[]>} */
  const rowsBySubject = new Map();
  for (const [subject, label, value] of figures) {
    const rows = rowsBySubject.get(subject) ?? [];
    rows.push(h("p.figure", null, h("span.faint", null, label), h("span.mono", null, value)));
    rowsBySubject.set(subject, rows);
  }
  return [...rowsBySubject].map(([subject, rows]) => {
    return card(subject, "var(--accent)", { key: subject }, h("b", null, subject), rows);
  });
}

export function panelTab() {
  const { panels, time } = overview();
  if (!panels.includes(view.panel)) return empty(`The game has no panel “${view.panel}”.`);
  const { answer, error } = follow("panel", { ask: "panel", title: view.panel });
  const { figures, has_more, age = 0 } = answer ?? {};
  if (!figures) return waiting(error);
  const notes = [
    time.later > 0 && "The game gives these figures now, so they need not be those of the frame that is shown.",
    age > FRESH_SECONDS && `The game gave these figures ${count(Math.round(age))} seconds ago.`,
    has_more && `Only the first ${count(figures.length)} figures are shown.`,
  ];
  return [
    h("p.past", null, notes.filter(Boolean).join(" ")),
    figures.length ? h("div.grid.medium", null, subjectCards(figures)) : empty("There are no figures now."),
  ];
}
