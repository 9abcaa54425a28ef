// Finding an entity by its name or its handle.

import { ask, follow } from "./connection.js";
import { openDialog } from "./dialogs.js";
import { h } from "./dom.js";
import { change, notify } from "./state.js";
import { button, empty, waiting } from "./widgets.js";

/** @import { Listing, Row } from "./answers.js" */

/**
 * The one entity that a name or a handle stands for, if there is no doubt.
 * @param {string} search
 */
export async function findOnly(search) {
  for (;;) {
    /** @type {Listing | undefined} */
    const answer = await ask({ ask: "entities", search }).catch(notify);
    if (answer?.only || !answer?.searching) return answer?.only ?? null;
  }
}

/**
 * Has the arrow keys move the focus through the box and the choices.
 * @param {KeyboardEvent} event
 * @param {HTMLElement} picker
 */
function moveFocus(event, picker) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const stops = /** @type {HTMLElement[]} */ ([...picker.querySelectorAll("input, button")]);
  const position = stops.indexOf(/** @type {HTMLElement} */ (event.target));
  stops[position + step]?.focus();
}

/** @returns {Promise<string | undefined>} */
export function pickEntity() {
  let search = "";
  return openDialog((close) => {
    const box = h("input", {
      type: "search",
      placeholder: "A name or a handle",
      "aria-label": "A name or a handle",
      oninput: (_, input) => {
        search = input.value;
        change({});
      },
      onkeydown: async (event) => {
        if (event.key !== "Enter") return;
        // The key would otherwise press the button that gets the focus when the dialog closes.
        event.preventDefault();
        const entity = await findOnly(search);
        if (entity) close(entity);
      },
    });
    /** @param {Row} row */
    const choice = ({ entity, name }) => {
      return button([h("span.entity", null, entity), " ", name], () => close(entity), { key: entity, class: "choice" });
    };
    const choices = () => {
      const { answer, error } = follow("picker", { ask: "entities", search });
      if (!answer) return waiting(error);
      if (answer.rows.length) return answer.rows.map(choice);
      return empty(answer.searching ? "Searching…" : "No entity matches.");
    };
    return {
      title: "Pick an entity",
      body: () => h("div", { onkeydown: moveFocus }, box, h("div.choices", null, choices())),
    };
  });
}
