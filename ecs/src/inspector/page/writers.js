// "Who wrote this?"

import { act, ask, follow, overview } from "./connection.js";
import { h } from "./dom.js";
import { count, plural } from "./format.js";
import { notify, state } from "./state.js";
import { editButton, prose } from "./widgets.js";

/** @import { Change, Moment, Place, Writers } from "./answers.js" */

/** Comparing a large value takes the game a while, so the answer is kept for this long. */
const GOOD_FOR_MS = 1000;

/** @param {Change} change */
function changeView({ author, fields }) {
  const lines = fields.map(({ field, before, after }) => {
    const text = before === undefined ? field : `${field ? `${field}: ` : ""}${before} → ${after}`;
    return h("span.mono", null, text);
  });
  const unseen = h("span.faint", null, "changed a part that is not shown");
  return h("p.change", null, h("b", null, author), " ", lines.length ? lines : unseen);
}

/**
 * @param {Moment} previous
 * @param {Place} watched
 */
async function runAgain(previous, watched) {
  await ask({ ask: "scrub", ...previous });
  await act({ ask: "advance", by: "frame", watched });
  state.edits += 1;
}

/**
 * @param {Writers} answer
 * @param {Place} place
 */
function unknownView({ unknown, possible = [], can_run_again }, place) {
  const { now, moments, later } = overview().time;
  const previous = moments.find((moment) => moment.frame === now.frame - 1 && moment.step === null);
  const direct = possible.length ? `It can be written by ${possible.join(", ")}, and by` : "It can be written only by";
  const label = later ? `Run this frame again, and drop ${plural(later, "later moment")}` : "Run this frame again";
  return [
    h("p", null, prose(`This is not known: ${unknown}.`)),
    h("p", null, `${direct} commands, hooks and code outside the systems.`),
    can_run_again && h("p.faint", null, "Leave this open and step a frame to find out for the next one."),
    can_run_again && previous && editButton(label, () => runAgain(previous, place).catch(notify)),
  ];
}

/**
 * @param {Writers} answer
 * @param {Place} place
 */
function answerView(answer, place) {
  if (answer.unknown) return unknownView(answer, place);
  if (!answer.changes) return h("p.faint", null, "Comparing…");
  const { frame, step } = answer.moment;
  const nothing = `Nothing changed it in frame ${count(frame)}${step === null ? "" : " so far"}.`;
  return [
    answer.changes.length ? answer.changes.map(changeView) : h("p", null, nothing),
    answer.is_partial && h("p.faint", null, "Fields that serde skips were not compared. Derive Debug to include them."),
  ];
}

/** @param {Place} place */
export function writersView(place) {
  const { now } = overview().time;
  // The game ignores `since`. It makes this a new question when the answer may have changed.
  const question = { ask: "writers", ...place, since: [now, state.edits] };
  const { answer, error } = follow("writers", question, GOOD_FOR_MS);
  const isOfNow = answer?.moment.frame === now.frame && answer.moment.step === now.step;
  const content = isOfNow ? answerView(answer, place) : h("p.faint", null, prose(error ?? "Comparing…"));
  return h("div.writers", { key: "writers", role: "status" }, content);
}
