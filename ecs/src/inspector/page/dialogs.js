// The one dialog that may be open.

import { h } from "./dom.js";
import { change, state } from "./state.js";
import { button } from "./widgets.js";

/** @import { Dialog } from "./state.js" */

/**
 * Opens a dialog, and resolves to what it is closed with, or to nothing if the person backs out.
 * @template Result
 * @param {(close: (result: Result) => void) => Dialog} make
 * @returns {Promise<Result | undefined>}
 */
export function openDialog(make) {
  closeDialog();
  return new Promise((resolve) => {
    const dialog = make((result) => {
      resolve(result);
      if (state.dialog === dialog) closeDialog();
    });
    dialog.onclose = () => resolve(undefined);
    change({ dialog });
  });
}

export function closeDialog() {
  const { dialog } = state;
  if (!dialog) return;
  change({ dialog: null });
  dialog.onclose?.();
}

/** @param {Dialog} dialog */
export function dialogView({ title, body, actions }) {
  /** @param {Event} event */
  const oncancel = (event) => {
    event.preventDefault();
    closeDialog();
  };
  // The second click of the double click that has opened the dialog must not close it.
  const cancel = button("Cancel", (event) => event.detail <= 1 && closeDialog(), { key: "cancel" });
  return h(
    "dialog",
    { key: title, "aria-label": title, oncancel },
    h("h2", null, title),
    h("div", null, body()),
    h("div.actions", null, cancel, actions?.()),
  );
}
