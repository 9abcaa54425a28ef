// Editing a value, or a part of one, as text.

import { h } from "./dom.js";
import { edit } from "./edits.js";
import { change, messageOf } from "./state.js";
import { button, editButton, prose } from "./widgets.js";

/** @import { Editing } from "./state.js" */

/** @param {Editing} editing */
export function openEditor(editing) {
  change({ editing });
  /** @type {HTMLElement | null} */
  const area = document.querySelector(".editor textarea");
  area?.focus();
}

const close = () => change({ editing: null });

/** @param {Editing} editing */
async function apply(editing) {
  const { entity, key, path, element, shown, before, text } = editing;
  try {
    if (await edit({ ask: "edit", entity, key, path, element, shown, before, text })) close();
  } catch (error) {
    editing.error = messageOf(error);
    change({});
  }
}

/** @param {Editing} editing */
export function editorView(editing) {
  const area = h("textarea", {
    value: editing.text,
    rows: Math.min(16, 2 + Math.floor(editing.text.length / 40)),
    spellcheck: "false",
    "aria-label": "New value",
    oninput: (_, control) => {
      editing.text = control.value;
    },
    onkeydown: (event) => {
      if (event.key === "Escape") close();
      if (event.key !== "Enter" || event.shiftKey) return;
      event.preventDefault();
      apply(editing);
    },
  });
  const applyButton = editButton("Apply", () => apply(editing), { class: "primary" });
  return h(
    "div.editor",
    { key: "editor" },
    h("p.faint", null, prose(editing.hint ?? "Type it as it is shown. Shift+Enter makes a new line.")),
    area,
    h("p.error", { role: editing.error && "alert" }, prose(editing.error ?? "")),
    h("div.actions", null, applyButton, button("Cancel", close)),
  );
}
