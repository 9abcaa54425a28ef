// Changing a number by steps, with the arrow keys or by dragging.

import { edit } from "./edits.js";
import { isLive, state } from "./state.js";

/** @import { Question } from "./answers.js" */

/** A click moves the pointer by less than this, and changes nothing. */
const LEAST_DRAG_PX = 3;
const PX_PER_WHOLE_STEP = 4;

/** @param {string} text */
const isInteger = (text) => /^-?\d+$/.test(text);

/**
 * Whole numbers stay exact, however large. Others move by a hundredth of their size.
 * @param {string} text
 * @param {number} steps
 */
export function stepped(text, steps) {
  if (isInteger(text)) return String(BigInt(text) + BigInt(steps));
  const start = Number(text);
  const moved = start + steps * 0.01 * Math.max(1, Math.abs(start));
  if (steps === 0 || !Number.isFinite(moved)) return text;
  const rounded = String(Number(moved.toPrecision(6)));
  return isInteger(rounded) ? `${rounded}.0` : rounded;
}

/**
 * Follows the pointer until it is let go. One edit is on its way at a time, and it is always the latest.
 * @param {PointerEvent} press
 * @param {HTMLElement} label
 * @param {string} start The number when the drag begins.
 * @param {Question} question The edit, without its text.
 */
export function drag(press, label, start, question) {
  if (!isLive() || press.button !== 0) return;
  const gesture = Date.now();
  let wanted = start;
  let sent = start;
  let isSending = false;

  /** @param {PointerEvent} event */
  async function move(event) {
    const distance = event.clientX - press.clientX;
    const steps = Math.round(distance / (isInteger(start) ? PX_PER_WHOLE_STEP : 1));
    wanted = stepped(start, Math.abs(distance) < LEAST_DRAG_PX ? 0 : steps);
    if (isSending) return;
    isSending = true;
    while (sent !== wanted && !state.dialog) {
      sent = wanted;
      // A number that is out of its type's range is refused, which makes the drag stop at the limit.
      await edit({ ...question, text: sent, gesture }).catch(() => false);
    }
    isSending = false;
  }

  label.setPointerCapture(press.pointerId);
  label.addEventListener("pointermove", move);
  label.addEventListener("lostpointercapture", () => label.removeEventListener("pointermove", move), { once: true });
}
