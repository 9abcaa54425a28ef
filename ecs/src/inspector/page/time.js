// The bottom bar: pausing, stepping and looking back.

import { act, overview } from "./connection.js";
import { h } from "./dom.js";
import { count, plural } from "./format.js";
import { change, isLive, state } from "./state.js";
import { button, prose } from "./widgets.js";

/** @import { Moment, Question } from "./answers.js" */

/**
 * @param {Moment} moment
 * @param {Moment} shown
 */
function isReached({ frame, step }, shown) {
  return frame === shown.frame ? (step ?? Infinity) <= (shown.step ?? Infinity) : frame < shown.frame;
}

function slider() {
  const { now, moments, problem } = overview().time;
  if (problem || moments.length === 0) {
    return h(
      "span.faint.grow.slider",
      { key: "problem" },
      problem && h("span", null, "No rewinding: ", prose(problem)),
    );
  }
  const shown = state.scrubbed ?? now;
  const position = moments.findLastIndex((moment) => isReached(moment, shown));
  const input = h("input.grow", {
    type: "range",
    min: "0",
    max: String(moments.length - 1),
    value: String(Math.max(0, position)),
    disabled: !isLive(),
    "aria-label": "Rewind",
    "aria-valuetext": `Frame ${shown.frame}`,
    oninput: (_, range) => change({ scrubbed: moments[Number(range.value)] }),
  });
  /** @param {Moment} moment */
  const end = (moment) => h("span.faint", null, count(moment.frame));
  return h("span.grow.slider", { key: "slider" }, end(moments[0]), input, end(moments[moments.length - 1]));
}

/**
 * @param {string} label
 * @param {Question} question
 */
function control(label, question, classes = "") {
  return button(label, () => act(question), { class: classes, disabled: !isLive() });
}

/** @param {"system" | "frame" | "resume"} by */
const advance = (by) => ({ ask: "advance", by, watched: state.writers });

function pastNotice() {
  const { later, moments } = overview().time;
  const dropped = plural(later, "later moment");
  return h(
    "div.controls.past",
    { key: "past" },
    h("span.grow", null, `Systems that could change this frame are held back. Running or editing drops ${dropped}.`),
    control("Back to the present", { ask: "scrub", ...moments.at(-1) }, "primary"),
  );
}

function position() {
  const { now, paused, later, stopped_after } = overview().time;
  let words = paused ? "Paused at frame" : "Frame";
  if (later > 0) words = "Looking back at frame";
  return h(
    "span.frame-number",
    { key: "number", class: paused && "paused" },
    `${words} ${count(now.frame)}`,
    stopped_after && `, unfinished after ${stopped_after.name}`,
  );
}

export function timeControls() {
  const { paused, later } = overview().time;
  const buttons = [
    // Pausing runs one more frame, so that the game can note which system writes what in it.
    control(paused ? "Resume" : "Pause", advance(paused ? "resume" : "frame"), "primary play"),
    control("Step frame", advance("frame")),
    control("Step system", advance("system")),
  ];
  const row = h("div.controls", { key: "buttons" }, buttons, slider(), position());
  return h("div", { key: "controls" }, later > 0 && pastNotice(), row);
}
