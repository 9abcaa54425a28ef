// The chosen entity.

function linkCard({ name, outgoing, ends, count: all, color }) {
  return h("section.card", { key: `${name} ${outgoing}`, style: `--color: ${color}` },
    h("header", null, h("b", null, outgoing ? `${name} →` : `← ${name}`)),
    h("p.ends", null, ends.map(({ entity, name }) => entityLink(entity, name)), all > ends.length && h("span.faint", null, `and ${count(all - ends.length)} more`)));
}

function verdict({ system, mask, reasons, active }) {
  const [kind, sign, why] = !active ? ["idle", "–", "is switched off"] : reasons.length ? ["fails", "✕", reasons.join("; ").replaceAll("`", "")] : ["holds", "✓", mask];
  return h("div.verdict", { class: kind, title: mask }, h("span.sign", null, sign), h("b", null, system), h("span.faint", null, why));
}

function entityDetail() {
  const back = h("a.back", { href: href({ entity: null }) }, "‹ List");
  const pane = (...children) => h("aside.pane.detail", { key: view.entity ?? "none" }, children);
  if (!view.entity) return pane(empty("Pick an entity to see its components."));
  if (data.entity?.entity !== view.entity) return pane(back, waiting());
  const { entity, name, alive, disabled, components, links, systems } = data.entity;
  if (!alive) return pane(back, empty(`Entity ${entity} does not exist in this frame.`));
  const isLast = ({ active, reasons }) => !active || reasons.length > 0;
  return pane(
    h("header", null, back, h("h2.grow.clipped", null, name ?? "Entity", " ", h("span.entity.faint", null, entity))),
    h("div.actions", null,
      editButton("Add…", () => addComponent(entity, components.map(({ key }) => key))),
      editButton("Clone", () => editOrNotify({ ask: "clone", entity })),
      editButton(disabled ? "Enable" : "Disable", () => editOrNotify({ ask: "enable", entity, enabled: disabled })),
      h("span.grow"),
      editButton("Despawn", () => editOrNotify({ ask: "despawn", entity }), { class: "danger" })),
    h("div", null, components.map((value) => valueCard(entity, value))),
    h("div", null, links.length > 0 && [h("h3", null, "Links"), links.map(linkCard)]),
    h("div", null, systems.length > 0 && [h("h3", null, "Systems"), systems.toSorted((a, b) => isLast(a) - isLast(b)).map(verdict)]));
}
