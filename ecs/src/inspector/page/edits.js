// Sending edits, and asking the person first where the game has a warning.

import { go } from "./address.js";
import { ask, follow, overview, refresh } from "./connection.js";
import { openDialog } from "./dialogs.js";
import { h } from "./dom.js";
import { capitalised } from "./format.js";
import { notify, state } from "./state.js";
import { editButton, prose } from "./widgets.js";

/** @import { Choice, Done, Query, Question } from "./answers.js" */

/**
 * The warnings that the person need agree to only once.
 * @type {Set<string>}
 */
const standingTokens = new Set();

/**
 * Resolves to whether the change has been made, once the page shows it. It is false if the person backs out.
 * @param {Question} question
 */
export async function edit(question) {
  /** @type {Query | Done} */
  let answer = await ask({ ...question, consent: { tokens: [...standingTokens] } });
  while (answer.choices) {
    /** @type {Choice | undefined} */
    const choice = await choose(question, answer);
    if (!choice) return false;
    for (const warning of choice.warnings) {
      if (warning.is_standing) standingTokens.add(warning.token);
    }
    const tokens = choice.warnings.map((warning) => warning.token);
    answer = await ask({ ...question, consent: { stage: "confirmed", action: choice.action, tokens } });
  }
  state.edits += 1;
  state.notice = null;
  if (answer.made) go({ tab: "entities", entity: answer.made });
  await refresh();
  return true;
}

/** @param {Question} question */
export const editOrNotify = (question) => edit(question).catch(notify);

/**
 * Shows the game's warnings. The game runs on, so they are kept up to date.
 * @param {Question} question
 * @param {Query} first
 * @returns {Promise<Choice | undefined>}
 */
function choose(question, first) {
  const latest = () => {
    const { answer, error } = follow("query", { ...question, consent: { stage: "open" } });
    return { choices: error ? [] : (answer ?? first).choices, error };
  };
  return openDialog((close) => ({
    title: `${capitalised(first.label)}?`,
    body() {
      const { choices, error } = latest();
      const outdated = "That changed just as you agreed, so nothing has been done, and the game is paused.";
      return [
        first.is_outdated && h("p.past", null, outdated),
        error && h("p.error", { role: "alert" }, prose(capitalised(error))),
        choices.map((choice) => choiceView(choice, choices.length > 1)),
      ];
    },
    actions() {
      return latest().choices.map((choice) => {
        return editButton(choice.action, () => close(choice), { key: choice.action, class: "danger" });
      });
    },
  }));
}

/**
 * @param {Choice} choice
 * @param {boolean} hasRival
 */
function choiceView({ action, warnings }, hasRival) {
  const texts = warnings.length ? warnings.map(({ text }) => text) : ["By now, this affects nothing else."];
  return [hasRival && h("h3", null, action), texts.map((text) => h("p", null, prose(text)))];
}

export function undoButton() {
  const { undo, undo_version, time } = overview();
  const label = undo ? `Undo ${undo}` : "Undo";
  return editButton(label, () => editOrNotify({ ask: "undo", version: undo_version }), {
    class: "undo",
    disabled: !undo || time.later > 0,
  });
}
