// The tab of memory.

import { typeOf } from "./catalogue.js";
import { follow, overview } from "./connection.js";
import { h } from "./dom.js";
import { bytes, count, percent, plural } from "./format.js";
import { bar, dot, table, waiting } from "./widgets.js";

/** @import { Memory } from "./answers.js" */
/** @typedef {{ name: string, bytes: number, color?: string, count?: number, occupancy?: number | null }} Part */

/** Pools that have no values, and no more bytes than this, share one row. */
const SMALL_POOL = 1024;
const GREY = "#7d8799";

/**
 * All that the memory goes to, largest first.
 * @param {Memory} memory
 */
function parts(memory) {
  const pools = memory.pools.map((pool) => ({ ...typeOf(pool.key), ...pool }));
  const small = pools.filter((pool) => pool.count === 0 && pool.bytes <= SMALL_POOL);
  const rest = (memory.process ?? 0) - memory.world - memory.inspector;
  /** @type {Part[]} */
  const all = [
    ...pools.filter((pool) => !small.includes(pool)),
    { name: "Generations and placement", bytes: memory.entities, count: overview().entities },
    { name: "Links, indexes, events and queues", bytes: memory.other },
    { name: "Hidden types", bytes: memory.hidden },
    { name: "Pools without values", bytes: small.reduce((sum, pool) => sum + pool.bytes, 0) },
    { name: "The inspector's snapshots", bytes: memory.inspector },
    { name: "What values own on the heap, and the rest of the program", bytes: rest },
  ];
  return all.filter((part) => part.bytes > 0).sort((first, second) => second.bytes - first.bytes);
}

/**
 * @param {Part} part
 * @param {number} largest
 */
function partRow(part, largest) {
  const color = part.color ?? GREY;
  return h(
    "tr",
    null,
    h("td", null, dot(color), " ", part.name),
    h("td.right", null, part.count !== undefined && count(part.count)),
    h("td.right", null, part.occupancy ? percent(part.occupancy) : null),
    h("td.right.faint.wide-only", null, part.count ? bytes(part.bytes / part.count) : null),
    h("td.right", null, bytes(part.bytes)),
    h("td.wide", null, bar(part.bytes / largest, color)),
  );
}

/** @param {Memory} memory */
function summary({ process, world, inspector, snapshots, limit, occupancy }) {
  const shares = `${bytes(world)} in the world's pools, and about ${bytes(inspector)} in the inspector`;
  const notes = [
    `The inspector keeps ${plural(snapshots, "snapshot")}, and keeps fewer rather than take over ${bytes(limit)}.`,
    process ? "Their size is judged by how the process has grown, so it includes what values own on the heap." : "",
    `Pages are ${percent(occupancy)} full. Walks slow down as that falls, and World::regroup raises it.`,
  ];
  const title = h("h2", null, process ? `${bytes(process)} in the process: ${shares}` : shares);
  return [title, h("p.faint", null, notes.join(" "))];
}

export function memoryTab() {
  const { answer, error } = follow("memory", { ask: "memory" });
  if (!answer) return waiting(error);
  const all = parts(answer);
  const headings = [
    h("th", null, "Part"),
    h("th.right", null, "Count"),
    h("th.right", null, "Pages full"),
    h("th.right.wide-only", null, "Each"),
    h("th.right", null, "Held"),
    h("th"),
  ];
  const rows = all.map((part) => partRow(part, all[0].bytes));
  return [summary(answer), table(headings, rows)];
}
