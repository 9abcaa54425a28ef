// The chosen entity.

import { addComponent } from "./adding.js";
import { entityLink, href, view } from "./address.js";
import { follow } from "./connection.js";
import { h } from "./dom.js";
import { editOrNotify } from "./edits.js";
import { count } from "./format.js";
import { valueCard } from "./values.js";
import { card, editButton, empty, waiting } from "./widgets.js";

/** @import { Links, LivingEntity, Verdict } from "./answers.js" */

/** @param {Links} links */
function linkCard(links) {
  const title = links.outgoing ? `${links.name} →` : `← ${links.name}`;
  const ends = links.ends.map(({ entity, name }) => entityLink(entity, name));
  const more = links.count - ends.length;
  return card(
    title,
    links.color,
    { key: title },
    h("header", null, h("b", null, title)),
    h("p.ends", null, ends, more > 0 && h("span.faint", null, `and ${count(more)} more`)),
  );
}

/**
 * Whether a system would find the entity if the pipeline came to it now.
 * @param {Verdict} verdict
 */
const holds = ({ obstacle, aspects }) => !obstacle && aspects.some(({ reasons }) => reasons.length === 0);

/** @param {Verdict} verdict */
function noteOf({ obstacle, is_reactive, has_run }) {
  const notes = [obstacle, is_reactive && "gets only the entities that wake it"];
  if (has_run !== null && !obstacle) notes.push(has_run ? "ran in this frame" : "did not run in this frame");
  return notes.filter(Boolean).join("; ");
}

/** @param {Verdict} verdict */
function verdictRow(verdict) {
  const aspects = verdict.aspects.map(({ mask, reasons }) => {
    const why = reasons.length ? `✕ ${reasons.join("; ").replaceAll("`", "")}` : `✓ ${mask ?? "matches"}`;
    return h("p.aspect", { class: reasons.length ? "fails" : "matches", title: mask }, why);
  });
  return h(
    "div.verdict",
    { key: verdict.id, class: holds(verdict) && "holds" },
    h("b", null, verdict.path.join(" › ")),
    h("span.faint", null, noteOf(verdict)),
    aspects,
  );
}

/**
 * @param {string} entity
 * @param {LivingEntity} facts
 */
function actions(entity, { components, disabled }) {
  const present = components.map(({ key }) => key);
  return h(
    "div.actions",
    null,
    editButton("Add…", () => addComponent(entity, present)),
    editButton("Clone", () => editOrNotify({ ask: "clone", entity })),
    editButton(disabled ? "Enable" : "Disable", () => editOrNotify({ ask: "enable", entity, enabled: disabled })),
    h("span.grow"),
    editButton("Despawn", () => editOrNotify({ ask: "despawn", entity }), { class: "danger" }),
  );
}

/** @param {string} entity */
function detail(entity) {
  const back = h("a.back", { href: href({ entity: null }) }, "‹ List");
  const { answer, error } = follow("entity", { ask: "entity", entity });
  if (!answer) return [back, waiting(error)];
  if (!answer.alive) return [back, empty(`Entity ${entity} does not exist in this frame.`)];

  const cards = answer.components.map((value) => valueCard(entity, value));
  const systems = answer.systems.toSorted((first, second) => Number(holds(second)) - Number(holds(first)));
  const systemsTitle = h("h3", null, "Systems, and whether it matches them as it is now");
  return [
    h("header", null, back, h("h2.grow", null, answer.name ?? "Entity", " ", h("span.entity.faint", null, entity))),
    actions(entity, answer),
    h("div", null, cards),
    h("div", null, answer.links.length > 0 && [h("h3", null, "Links"), answer.links.map(linkCard)]),
    h("div", null, systems.length > 0 && [systemsTitle, systems.map(verdictRow)]),
  ];
}

export function entityDetail() {
  const content = view.entity ? detail(view.entity) : empty("Pick an entity to see its components.");
  return h("aside.pane.detail", { key: view.entity ?? "none" }, content);
}
