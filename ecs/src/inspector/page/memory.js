// The view of memory.

function memoryTab() {
  if (!data.memory) return h("main.pane", { key: "memory" }, waiting());
  const { world, inspector, entities, other, hidden, occupancy } = data.memory;
  const pools = data.memory.pools.map((pool) => ({ ...typeOf(pool.key), ...pool }));
  const isSmall = (pool) => pool.count === 0 && pool.bytes <= 1024;
  const rest = [
    { name: "Generations and placement", bytes: entities, count: data.overview.entities },
    { name: "Links, indexes, events and queues", bytes: other },
    { name: "Hidden types", bytes: hidden },
    { name: "Pools without values", bytes: pools.filter(isSmall).reduce((sum, pool) => sum + pool.bytes, 0) },
    { name: "The inspector's snapshots", bytes: inspector },
  ];
  const all = [...pools.filter((pool) => !isSmall(pool)), ...rest.filter((part) => part.bytes > 0).map((part) => ({ color: "#7d8799", ...part }))];
  all.sort((a, b) => b.bytes - a.bytes);
  const percent = (share) => `${Math.round(share * 100)}%`;
  const row = (pool) => h("tr", null,
    h("td", null, dot(pool.color), " ", pool.name), h("td.right", null, pool.count !== undefined && count(pool.count)),
    h("td.right", null, pool.occupancy ? percent(pool.occupancy) : ""),
    h("td.right.faint.wide-only", null, pool.count ? bytes(pool.bytes / pool.count) : ""), h("td.right", null, bytes(pool.bytes)),
    h("td.wide", null, bar(pool.bytes / all[0].bytes, pool.color)));
  const headings = [h("th", null, "Pool"), h("th.right", null, "Values"), h("th.right", null, "Pages full"), h("th.right.wide-only", null, "Each"), h("th.right", null, "Held"), h("th")];
  return h("main.pane", { key: "memory" },
    h("h2", null, `${bytes(world + inspector)}: ${bytes(world)} in the world, and ${bytes(inspector)} in the inspector`),
    h("p.faint", null, "Spare capacity is counted. What values own on the heap, such as the text of a String, is not."),
    h("p.faint", null, `Pages are ${percent(occupancy)} full. Walks slow down as that falls, and World::regroup raises it.`),
    h("table", null, h("thead", null, h("tr", null, headings)), h("tbody", null, all.map(row))));
}
