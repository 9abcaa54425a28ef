// The box for a number or a text. It follows the game, except from when a person enters it until they press Enter.

import { h, held } from "./dom.js";
import { stepped } from "./numbers.js";
import { change, isLive } from "./state.js";

/** @import { Field } from "./answers.js" */
/** @import { Control } from "./dom.js" */

/** @type {Record<string, number>} */
const STEPS_OF_KEY = { ArrowUp: 1, ArrowDown: -1 };

/**
 * The boxes with typed text that has not been sent.
 * @type {WeakSet<Control>}
 */
const unsent = new WeakSet();

/**
 * The latest edit of each box. The next waits for it, so that they arrive in order.
 * @type {WeakMap<Control, Promise<unknown>>}
 */
const sending = new WeakMap();

/**
 * How each held box sends its text. That is fixed when a person enters the box, as what they saw then is what they mean.
 * @type {WeakMap<Control, (text: string) => Promise<unknown>>}
 */
const senders = new WeakMap();

/**
 * Sends what has been typed, if anything, and has the box follow the game again.
 * @param {Control} box
 */
async function finish(box) {
  const set = senders.get(box);
  if (set && unsent.delete(box)) {
    const text = box.value;
    const earlier = sending.get(box) ?? Promise.resolve();
    const own = earlier.then(() => set(text));
    sending.set(box, own);
  }
  const latest = sending.get(box);
  await latest;
  if (latest !== sending.get(box) || unsent.has(box)) return;
  held.delete(box);
  change({});
}

/**
 * @param {Field} field
 * @param {string} name
 * @param {(text: string) => Promise<unknown>} set
 */
export function box(field, name, set) {
  /** @param {Control} control */
  function hold(control) {
    if (!held.has(control)) senders.set(control, set);
    held.add(control);
  }

  /**
   * @param {KeyboardEvent} event
   * @param {Control} control
   */
  function onkeydown(event, control) {
    const steps = field.kind === "number" && STEPS_OF_KEY[event.key];
    hold(control);
    if (steps) {
      event.preventDefault();
      control.value = stepped(control.value, steps);
      unsent.add(control);
      finish(control);
    } else if (event.key === "Enter") {
      finish(control);
    } else if (event.key === "Escape") {
      unsent.delete(control);
      control.blur();
    }
  }

  return h("input", {
    class: field.kind,
    value: field.head,
    title: field.kind === "string" && field.head,
    spellcheck: "false",
    "aria-label": name,
    disabled: !isLive(),
    onkeydown,
    onfocus: (_, control) => hold(control),
    onpointerdown: (_, control) => hold(control),
    oninput: (_, control) => {
      hold(control);
      unsent.add(control);
    },
    // A box also loses the focus when its field has gone, and half-typed text must not be sent then.
    onblur: (_, control) => queueMicrotask(() => control.isConnected && finish(control)),
  });
}
