// What the page remembers that is not in its address.

/** @import { Moment, Place } from "./answers.js" */
/** @import { Child } from "./dom.js" */

const NOTICE_MS = 10_000;

/** @typedef {"waiting" | "stopped" | "restarted"} Outage */

/**
 * @typedef {object} Draft
 * @property {string[]} path
 * @property {string} text
 * @property {string} [element]
 * @property {string | null} [shown]
 * @property {string} [before] With it, only what the person changes in the text is applied.
 * @property {string} [hint]
 * @property {string} [error]
 */

/** @typedef {Place & Draft} Editing A part of a value that is being edited as text. */

/**
 * @typedef {object} Dialog
 * @property {string} title
 * @property {() => Child} body
 * @property {() => Child} [actions]
 * @property {() => void} [onclose]
 */

/**
 * @typedef {object} State
 * @property {Outage | null} outage
 * @property {Editing | null} editing
 * @property {Dialog | null} dialog
 * @property {Place | null} writers The value whose writers are shown.
 * @property {Moment | null} scrubbed Where the slider has been put, until the game is there too.
 * @property {{ text: string } | null} notice
 * @property {string | null} miss Why the search has led to no entity.
 * @property {string} typeSearch
 * @property {boolean} showsFilters
 * @property {number} edits How many edits this page has made.
 */

/** @type {State} */
export const state = {
  outage: null,
  editing: null,
  dialog: null,
  writers: null,
  scrubbed: null,
  notice: null,
  miss: null,
  typeSearch: "",
  showsFilters: false,
  edits: 0,
};

/** It gets a "change" event whenever the page has to be drawn again. */
export const changes = new EventTarget();

/** @param {Partial<State>} fields */
export function change(fields) {
  Object.assign(state, fields);
  changes.dispatchEvent(new Event("change"));
}

export const isLive = () => !state.outage;

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Shows an error for a while.
 * @param {unknown} error
 * @returns {undefined}
 */
export function notify(error) {
  const notice = { text: messageOf(error) };
  change({ notice });
  setTimeout(() => {
    if (state.notice === notice) change({ notice: null });
  }, NOTICE_MS);
}

/**
 * @param {Place | null} first
 * @param {Place} second
 */
export const isSamePlace = (first, second) => first?.entity === second.entity && first.key === second.key;
