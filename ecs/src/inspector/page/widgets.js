// The small parts that all views are made of.

import { h } from "./dom.js";
import { isLive } from "./state.js";

/** @import { Child, Properties } from "./dom.js" */

/** @param {string} color */
export const dot = (color) => h("i.dot", { style: `--color: ${color}` });

/** @param {number} share */
export function bar(share, color = "var(--accent)") {
  const width = Math.min(100, share * 100 || 0);
  return h("div.bar", null, h("i", { style: `width: ${width}%; background: ${color}` }));
}

/**
 * @param {Child} label
 * @param {(event: MouseEvent) => unknown} onclick
 * @param {Properties} [more]
 */
export const button = (label, onclick, more) => h("button", { onclick, ...more }, label);

/**
 * A button that changes the game. It ignores the second click of a double click, which may land on whatever has slid
 * under the pointer.
 * @param {Child} label
 * @param {() => unknown} action
 * @param {Properties} [more]
 */
export function editButton(label, action, more) {
  /** @param {MouseEvent} event */
  const onclick = (event) => {
    if (event.detail <= 1) action();
  };
  return button(label, onclick, { ...more, disabled: more?.disabled || !isLive() });
}

/**
 * @param {string} name
 * @param {string} color
 * @param {Properties} more
 * @param {Child[]} children
 */
export function card(name, color, more, ...children) {
  return h("section.card", { style: `--color: ${color}`, "aria-label": name, ...more }, children);
}

/**
 * The game's messages put names in backticks.
 * @param {string} text
 */
export const prose = (text) => text.split("`").map((part, at) => (at % 2 ? h("b", null, part) : part));

/** @param {Child} text */
export const empty = (text) => h("p.empty", null, text);

/**
 * Stands in for an answer that has not come.
 * @param {string} [error]
 */
export const waiting = (error) => empty(error ? prose(error) : "Waiting for the game…");

/**
 * @param {Child} headings
 * @param {Child} rows
 */
export function table(headings, rows) {
  return h("table", null, h("thead", null, h("tr", null, headings)), h("tbody", null, rows));
}
