// A row for each field of a value. A field is sent alone, so the game's writes to the others are kept.

import { entityLink, href } from "./address.js";
import { box } from "./box.js";
import { slugOf, typeOf } from "./catalogue.js";
import { OutageError } from "./connection.js";
import { h } from "./dom.js";
import { openEditor } from "./editor.js";
import { edit, editOrNotify } from "./edits.js";
import { count } from "./format.js";
import { drag } from "./numbers.js";
import { pickEntity } from "./picker.js";
import { isLive, notify } from "./state.js";
import { editButton } from "./widgets.js";

/** @import { Field, Place } from "./answers.js" */
/** @import { Child } from "./dom.js" */

/**
 * Where a field is. An element of a set has the path of the set, and is named by its text.
 * `shown` is the text of the whole value, by which the game finds the field again if it has moved.
 * @typedef {Place & { path: string[], element?: string, shown: string | null }} Target
 */

/** @typedef {{ target: Target, field: Field, name: string }} FieldRow */

/**
 * @param {Target} target
 * @param {string} text
 */
const set = (target, text) => editOrNotify({ ask: "edit", ...target, text });

/** @param {string} text */
const quoted = (text) => `"${text.replace(/["\\]/g, "\\$&")}"`;

/** @param {FieldRow} row */
function checkBox({ target, field, name }) {
  return h("input", {
    type: "checkbox",
    checked: field.head === "true",
    "aria-label": name,
    disabled: !isLive(),
    onchange: (_, input) => set(target, String(input.checked)),
  });
}

/** @param {FieldRow} row */
function handlePicker({ target, field, name }) {
  const pick = async () => {
    const entity = await pickEntity();
    if (entity) set(target, entity);
  };
  return [entityLink(field.head), editButton("Pick…", pick, { class: "quiet", "aria-label": `Pick ${name}` })];
}

/** @param {FieldRow} row */
function variantList({ target, field, name }) {
  if (field.variants.length === 0) return h("span", null, field.head);
  /** @param {string} variant */
  const choose = async (variant) => {
    try {
      await edit({ ask: "edit", ...target, text: variant });
    } catch (error) {
      // The game refuses the bare name of a variant that has data, which must then be typed.
      if (error instanceof OutageError) notify(error);
      else openEditor({ ...target, text: `${variant}()`, hint: `Give \`${variant}\` its data.` });
    }
  };
  return h(
    "select",
    { value: field.head, "aria-label": name, disabled: !isLive(), onchange: (_, list) => choose(list.value) },
    field.variants.map((variant) => h("option", { key: variant, value: variant }, variant)),
  );
}

/** @type {Record<Field["kind"], (row: FieldRow) => Child>} */
const CONTROLS = {
  number: ({ target, field, name }) => box(field, name, (text) => set(target, text)),
  string: ({ target, field, name }) => box(field, name, (text) => set(target, quoted(text))),
  bool: checkBox,
  handle: handlePicker,
  variant: variantList,
  tag: ({ field }) => h("span.mono", null, field.head),
  other: ({ field }) => h("span.mono", null, field.children.length ? field.head : field.text),
  group: ({ field }) => h("span.mono.faint", null, field.children.length === 0 && field.text),
};

/**
 * The link or button at the end of a row.
 * @param {FieldRow} row
 */
function tool({ target, field, name }) {
  if (field.kind === "number" && !field.is_element) {
    const plot = [target.entity ?? "resource", slugOf(typeOf(target.key)), ...target.path];
    return h("a.tool", { href: href({ plot }), "aria-label": `Plot ${name}` }, "Plot");
  }
  if (!["group", "other", "variant"].includes(field.kind)) return null;
  const open = () => openEditor({ ...target, text: field.text, before: field.text });
  return editButton("Edit", open, { class: "quiet", "aria-label": `Edit ${name} as text` });
}

/**
 * @param {FieldRow} row
 * @param {number} depth
 */
function label({ target, field }, depth) {
  const style = `padding-left: ${depth * 12}px`;
  const text = field.is_element ? "•" : field.label || "value";
  if (field.kind !== "number" || field.is_element) return h("span.label", { style }, text);
  return h(
    "span.label.draggable",
    {
      style,
      title: "Drag to change",
      onpointerdown: (event, element) => drag(event, element, field.text, { ask: "edit", ...target }),
    },
    text,
  );
}

/**
 * The rows of a field and of all that is inside it.
 * @param {Target} target
 * @param {Field} field
 * @param {string} key What is around the field. It includes variants, so that text which was typed for the data of one
 *   is never sent to another.
 * @returns {Child}
 */
export function fieldRows(target, field, key = "", depth = 0) {
  const isWhole = target.path.length === 0 && !field.is_element;
  const hasRow = !isWhole || field.kind !== "group" || field.children.length === 0;
  const name = [typeOf(target.key).name, ...target.path, target.element ?? ""].join(" ").trim();
  const row = { target, field, name };
  const control = h("span.control", null, CONTROLS[field.kind](row));
  const inner = field.children.map((child) => {
    const place = child.is_element ? { element: child.text } : { path: [...target.path, child.label] };
    const childKey = key + JSON.stringify([field.head, child.is_element ? child.text : child.label]);
    return fieldRows({ ...target, ...place }, child, childKey, depth + Number(hasRow));
  });
  return [
    hasRow && h("div.field", { key }, label(row, depth), control, tool(row)),
    inner,
    field.more > 0 && h("p.faint", null, `and ${count(field.more)} more, which Edit shows`),
  ];
}
