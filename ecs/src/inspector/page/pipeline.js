// The tab of the pipeline: its times, systems, observers, states and events.

import { frameChart, legend } from "./chart.js";
import { follow, overview } from "./connection.js";
import { h } from "./dom.js";
import { editOrNotify } from "./edits.js";
import { count, duration } from "./format.js";
import { isLive } from "./state.js";
import { bar, card, table, waiting } from "./widgets.js";

/** @import { Cost, Observer, Pipeline, System, Timed } from "./answers.js" */
/** @import { Child } from "./dom.js" */

/**
 * @param {string[]} names
 * @param {string} kind
 */
const chips = (names, kind) => names.map((name) => h(`span.chip.${kind}`, null, name));

/**
 * @param {Cost["in_frame"]} inFrame
 * @param {string} idle What to say if it has not run.
 */
function timeInFrame(inFrame, idle) {
  if (!inFrame) return h("span.faint", null, "not measured");
  if (!inFrame.has_run) return h("span.faint", null, idle);
  return [duration(inFrame.seconds), inFrame.runs > 1 && h("span.faint", null, ` in ${count(inFrame.runs)} calls`)];
}

/**
 * The cells that systems and observers both have.
 * @param {Timed} timed
 * @param {number} slowest The greatest mean time of all.
 * @param {string} idle
 * @param {string[]} masks
 */
function costCells({ cost, reads, writes }, slowest, idle, masks = []) {
  const [mean, worst] = cost.recent ?? [0, 0];
  const matches = cost.in_frame?.matches ?? [];
  return [
    h("td.in-frame", null, timeInFrame(cost.in_frame, idle)),
    h("td.right.matched", { title: masks.join("\n") }, matches.map(count).join(" · ")),
    h("td.time", null, worst > 0 && [duration(mean), bar(mean / slowest)]),
    h("td.right.faint.wide-only", null, worst > 0 && duration(worst)),
    h("td.wide-only", null, h("span.chips", null, chips(reads, "reads"))),
    h("td", null, h("span.chips", null, chips(writes, "writes"))),
  ];
}

/** @param {System} system */
function idleNote({ enabled, active }) {
  if (active) return "did not run";
  return enabled ? "its group or module is off" : "off";
}

/**
 * @param {System} system
 * @param {number} slowest
 */
function systemRow(system, slowest) {
  const isStop = system.id === overview().time.stopped_after?.id;
  const notes = system.runs_in.filter((note) => !system.constraints.includes(note) && note !== "off");
  const toggle = h("input", {
    type: "checkbox",
    checked: system.active,
    disabled: (system.enabled && !system.active) || !isLive(),
    "aria-label": `Run ${system.name}`,
    onchange: (_, input) => editOrNotify({ ask: "switch", system: system.id, enabled: input.checked }),
  });
  const marks = [chips(system.constraints, "constraint"), isStop && chips(["paused after"], "paused")];
  return h(
    "tr",
    { key: system.id, class: [!system.active && "off", isStop && "stop"].filter(Boolean).join(" ") },
    h("td.switch", null, toggle),
    h(
      "td",
      { style: `padding-left: ${8 + system.depth * 18}px`, title: system.description },
      h("span.chips", null, h("b", null, system.name), marks),
      h("div.faint", null, [system.module, ...notes].filter(Boolean).join(" · ")),
    ),
    costCells(system, slowest, idleNote(system), system.masks),
  );
}

/**
 * @param {Observer} observer
 * @param {number} slowest
 */
function observerRow(observer, slowest) {
  const { name, event, subject } = observer;
  // An observer that was added by a type's id has no type in its event's name.
  const hears = event.includes(subject) ? event : `${event} of ${subject}`;
  const title = h("td", null, h("b", null, name), h("div.faint", null, hears));
  return h("tr.observer", null, h("td.switch"), title, costCells(observer, slowest, "was not called"));
}

/** @param {number | null} frames How many frames the figures cover. */
function headings(frames) {
  const { frame } = overview().time.now;
  const isSeveral = frames !== null && frames > 1;
  const span = isSeveral ? `frames ${count(frame - frames + 1)} to ${count(frame)}` : `frame ${count(frame)}`;
  return [
    h("th"),
    h("th", null, "System"),
    h("th.in-frame", null, `In ${span}`),
    h("th.right", null, "Matched"),
    h("th", null, "Mean per frame"),
    h("th.right.wide-only", null, "Worst"),
    h("th.wide-only", null, "Reads"),
    h("th", null, "Writes"),
  ];
}

/**
 * @param {string} name
 * @param {Child[]} rows
 */
function section(name, rows) {
  return rows.length > 0 && [h("tr.layer", { key: `section ${name}` }, h("td", { colspan: 8 }, name)), rows];
}

/** @param {Pipeline} pipeline */
function systemsTable({ layers, observers, frames_measured }) {
  const all = [...layers.flatMap((layer) => layer.systems), ...observers];
  const slowest = Math.max(...all.map(({ cost }) => cost.recent?.[0] ?? 0));
  const sections = layers.map((layer) => {
    const rows = layer.systems.map((system) => systemRow(system, slowest));
    return section(layer.name, rows);
  });
  const observerRows = observers.map((observer) => observerRow(observer, slowest));
  return table(headings(frames_measured), [sections, section("Observers", observerRows)]);
}

/** @param {Pipeline["states"][number]} state */
function stateCard({ name, current, next }) {
  const title = `State ${name}`;
  return card(title, "var(--good)", {}, h("b", null, title), h("p.mono", null, current, next && ` → ${next}`));
}

/** @param {Pipeline["events"][number]} queue */
function eventCard({ name, unread, sent, newest }) {
  const title = `Events ${name}`;
  const counts = h("p", null, `${count(unread)} waiting, ${count(sent)} sent`);
  return card(title, "var(--warn)", {}, h("b", null, title), counts, h("p.mono.faint.newest", null, newest));
}

export function pipelineTab() {
  const { answer, error } = follow("pipeline", { ask: "pipeline" });
  if (!answer) return waiting(error);
  const cards = h("div.grid.small", null, answer.states.map(stateCard), answer.events.map(eventCard));
  return [legend(), frameChart("svg.chart"), cards, systemsTable(answer)];
}
