// Asking the game, and keeping the answers fresh.
//
// A view says what it wants to know by calling `follow` while it is drawn. All such questions are then asked together,
// again and again, so that all that the page shows is of one moment.

import { change, notify, state } from "./state.js";

/** @import { Answers, Question } from "./answers.js" */
/** @import { Outage } from "./state.js" */

/** A debugger stops the server's threads too, and then no refusal ever comes. So this much silence is an outage. */
const PATIENCE_MS = 1500;

/** @type {Record<number, Outage>} */
const OUTAGE_OF_STATUS = { 403: "restarted", 503: "waiting" };

export const OUTAGE_TITLES = {
  waiting: "The game is not answering.",
  stopped: "The game has stopped.",
  restarted: "The game has restarted.",
};

export class OutageError extends Error {
  /** @param {Outage} outage */
  constructor(outage) {
    super(OUTAGE_TITLES[outage]);
    this.outage = outage;
  }
}

/**
 * @template Answer
 * @param {Question} question
 * @returns {Promise<Answer>}
 */
export async function ask(question) {
  let response;
  let body;
  try {
    response = await fetch(`/ask${location.search}`, { method: "POST", body: JSON.stringify(question) });
    body = await response.text();
  } catch {
    throw new OutageError("stopped");
  }
  if (response.ok) return JSON.parse(body);
  const outage = OUTAGE_OF_STATUS[response.status];
  throw outage ? new OutageError(outage) : new Error(body);
}

/** @typedef {{ answer?: { searching?: boolean }, error?: string }} Reply */

/**
 * The questions of the page as it was last drawn.
 * @type {Map<keyof Answers, { question: Question, everyMs: number }>}
 */
const wanted = new Map();

/** @type {Map<keyof Answers, Reply & { question: string, time: number }>} */
const replies = new Map();

/** Called before the page is drawn. */
export function forgetQuestions() {
  wanted.clear();
}

/**
 * Has a question asked from now on, and returns the latest answer for its place on the page. If that is to an earlier
 * question, it is `earlier`, which a list can show so that it does not flicker.
 * @template {keyof Answers} Slot
 * @param {Slot} slot
 * @param {Question} question
 * @param {number} everyMs How long an answer is good for, if it takes the game a while.
 */
export function follow(slot, question, everyMs = 0) {
  wanted.set(slot, { question, everyMs });
  const reply = replies.get(slot);
  const latest = /** @type {Answers[Slot] | undefined} */ (reply?.answer);
  const isCurrent = reply?.question === JSON.stringify(question);
  return isCurrent ? { answer: latest, error: reply.error } : { earlier: latest };
}

/** Nothing that calls this is drawn before the first overview has come. */
export function overview() {
  return /** @type {Answers["overview"]} */ (replies.get("overview")?.answer);
}

/**
 * Whether the game has yet to give its full answer.
 * @param {keyof Answers} slot
 * @param {Question} question
 */
function isOpen(slot, question) {
  const reply = replies.get(slot);
  return reply?.question !== JSON.stringify(question) || Boolean(reply.answer?.searching);
}

async function askAll() {
  const time = performance.now();
  const due = [...wanted].filter(([slot, { question, everyMs }]) => {
    return isOpen(slot, question) || time - (replies.get(slot)?.time ?? 0) >= everyMs;
  });
  const moment = state.scrubbed;
  if (moment) await ask({ ask: "scrub", ...moment }).catch(notify);

  /** @type {Reply[]} */
  const all = await ask({ ask: "together", asks: due.map(([, { question }]) => question) });
  for (const slot of replies.keys()) {
    if (!wanted.has(slot)) replies.delete(slot);
  }
  for (const [at, [slot, { question }]] of due.entries()) {
    replies.set(slot, { ...all[at], question: JSON.stringify(question), time });
  }
  if (state.scrubbed === moment) state.scrubbed = null;
}

async function runRound() {
  const timer = setTimeout(() => change({ outage: "waiting" }), PATIENCE_MS);
  try {
    await askAll();
    change({ outage: null });
  } catch (error) {
    if (error instanceof OutageError) change({ outage: error.outage });
    else notify(error);
  }
  clearTimeout(timer);
}

/** @type {Promise<void>} */
let latestRound = Promise.resolve();
let isRoundWaiting = false;

/** Resolves when the page shows answers from after the call. Rounds take turns, so that none overtakes another. */
export function refresh() {
  if (!isRoundWaiting) {
    isRoundWaiting = true;
    latestRound = latestRound.then(() => {
      isRoundWaiting = false;
      return runRound();
    });
  }
  return latestRound;
}

/** Called when the page has been drawn, so that a new question does not wait for the next regular round. */
export function askWhatIsOpen() {
  const hasOpen = [...wanted].some(([slot, { question }]) => isOpen(slot, question));
  if ((hasOpen || state.scrubbed) && !state.outage && !state.notice) refresh();
}

/**
 * Tells the game to do something that needs no confirmation.
 * @param {Question} question
 */
export async function act(question) {
  await ask(question).catch(notify);
  await refresh();
}
