// The dialog that adds a component or spawns an entity.

import { ask, overview } from "./connection.js";
import { openDialog } from "./dialogs.js";
import { h } from "./dom.js";
import { edit } from "./edits.js";
import { change, messageOf, notify } from "./state.js";
import { editButton, prose } from "./widgets.js";

/** @import { Question } from "./answers.js" */
/** @import { Dialog } from "./state.js" */

const NO_TYPE = "none";

/** @typedef {{ key: string, text: string, error: string | null }} Form */

/**
 * @param {Form} form
 * @param {string} key
 */
async function chooseType(form, key) {
  Object.assign(form, { key, text: "", error: null });
  /** @type {string | undefined} */
  const template = key === NO_TYPE ? "" : await ask({ ask: "template", key: Number(key) }).catch(notify);
  // The arrow keys may have gone on to another type meanwhile.
  if (form.key === key) form.text = template ?? "";
  change({});
}

/**
 * @param {Form} form
 * @param {number[]} present
 */
function formView(form, present) {
  const types = overview().types.filter((type) => type.can_be_typed && !present.includes(type.key));
  return [
    h(
      "select",
      { key: "type", "aria-label": "Component", value: form.key, onchange: (_, list) => chooseType(form, list.value) },
      h("option", { value: NO_TYPE }, "Choose a type…"),
      types.map((type) => h("option", { key: type.key, value: String(type.key) }, type.name)),
    ),
    h("textarea", {
      key: "value",
      value: form.text,
      rows: 4,
      spellcheck: "false",
      "aria-label": "Value",
      oninput: (_, area) => {
        form.text = area.value;
      },
    }),
    h("p.faint", null, "Tags are listed, and types that have serde's traits."),
    form.error && h("p.error", { role: "alert" }, prose(form.error)),
  ];
}

/** @param {(question: Question) => void} send */
function prefabsView(send) {
  const buttons = overview().prefabs.map((prefab) => {
    return editButton(prefab, () => send({ ask: "instantiate", prefab }), { key: prefab });
  });
  if (buttons.length === 0) return null;
  return [h("h3", null, "From a prefab"), h("div.chips", null, buttons), h("h3", null, "Or with one component")];
}

/**
 * Without an entity, it spawns one.
 * @param {string | null} entity
 * @param {number[]} present The types that the entity has.
 */
export async function addComponent(entity, present = []) {
  /** @type {Form} */
  const form = { key: NO_TYPE, text: "", error: null };
  /** @type {(send: (question: Question) => void) => Dialog} */
  const dialog = (send) => ({
    title: entity ? `Add a component to ${entity}` : "Spawn an entity",
    body: () => [h("div", null, !entity && prefabsView(send)), formView(form, present)],
    actions() {
      const add = () => send({ ask: "add", entity, key: Number(form.key), text: form.text });
      return editButton(entity ? "Add" : "Spawn", add, { class: "primary", disabled: form.key === NO_TYPE });
    },
  });
  // After a mistake, the dialog comes back as it was.
  for (let question = await openDialog(dialog); question; question = await openDialog(dialog)) {
    try {
      await edit(question);
      return;
    } catch (error) {
      form.error = messageOf(error);
    }
  }
}
