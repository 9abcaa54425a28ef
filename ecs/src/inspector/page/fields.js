// A control for each field of a value. A field is sent alone, so the game's writes to the others are kept.

const isInteger = (text) => /^-?\d+$/.test(text);

// Whole numbers stay exact, however large. Others move by a hundredth of their size.
function stepped(text, steps) {
  if (isInteger(text)) return String(BigInt(text) + BigInt(steps));
  const number = Number((Number(text) + steps * 0.01 * Math.max(1, Math.abs(text))).toPrecision(6));
  return Number.isFinite(number) ? (Number.isInteger(number) && Math.abs(number) < 1e21 ? `${number}.0` : String(number)) : text;
}

// One edit is on its way at a time, and it is always the latest.
function drag(event, { place, path, field }) {
  if (!isLive() || event.button !== 0) return;
  const { target, clientX: start } = event;
  const gesture = Date.now();
  let [wanted, sent, isSending] = [field.text, field.text, false];
  const move = async ({ clientX }) => {
    wanted = stepped(field.text, Math.round((clientX - start) / (isInteger(field.text) ? 4 : 1)));
    if (isSending) return;
    isSending = true;
    // A number that is out of its type's range is refused, which makes the drag stop at the limit.
    while (sent !== wanted && !state.dialog) await edit({ ask: "edit", ...place, path, text: (sent = wanted), gesture }).catch(() => {});
    isSending = false;
  };
  target.setPointerCapture(event.pointerId);
  target.addEventListener("pointermove", move);
  target.addEventListener("lostpointercapture", () => target.removeEventListener("pointermove", move), { once: true });
}

function textControl({ field, name, set }, written = (text) => text) {
  const onkeydown = (event) => {
    const steps = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (event.key === "Escape") {
      event.target.value = field.head;
      event.target.blur();
    } else if (steps && field.kind === "number") {
      event.preventDefault();
      set((event.target.value = stepped(event.target.value, steps)));
    }
  };
  const onchange = ({ target }) => set(written(target.value)).then((answer) => answer || (target.value = field.head));
  return h("input", { class: field.kind, live: true, value: field.head, spellcheck: "false", "aria-label": name, disabled: !isLive(), onkeydown, onchange });
}

const CONTROLS = {
  number: (control) => textControl(control),
  string: (control) => textControl(control, (text) => `"${text.replace(/["\\]/g, "\\$&")}"`),
  bool: ({ field, name, set }) => h("input", { type: "checkbox", checked: field.head === "true", "aria-label": name, disabled: !isLive(), onchange: ({ target }) => set(String(target.checked)) }),
  handle: ({ field, name, set }) => [entityLink(field.head), editButton("Pick…", () => pickEntity().then((entity) => entity && set(entity)), { class: "quiet", "aria-label": `Pick ${name}` })],
  variant({ place, path, field, name }) {
    if (field.variants.length === 0) return h("span", null, field.head);
    // The game refuses the bare name of a variant that has data, which must then be typed.
    const needsData = (variant) => openEditor(place, path, `${variant}()`, { hint: `Give \`${variant}\` its data.` });
    const onchange = ({ target: { value } }) => edit({ ask: "edit", ...place, path, text: value }).catch((error) => (error.outage ? notify(error) : needsData(value)));
    return h("select", { value: field.head, "aria-label": name, disabled: !isLive(), onchange }, field.variants.map((variant) => h("option", { key: variant, value: variant }, variant)));
  },
  other: ({ field }) => h("span.clipped.mono", null, field.children.length ? field.head : field.text),
  group: ({ field }) => h("span.faint", null, field.children.length === 0 && field.text),
};

function fieldRows(place, field, path, label, depth) {
  const hasRow = label !== null || field.kind !== "group" || field.children.length === 0;
  const name = [typeOf(place.key).name, ...(label === null ? [] : path)].join(" ");
  const control = { place, path, field, name, set: (text) => editOrNotify({ ask: "edit", ...place, path, text }) };
  const isNumber = field.kind === "number";
  const tool = isNumber
    ? h("a.tool", { href: href({ plot: [place.entity ?? "resource", slugOf(typeOf(place.key)), ...path] }), "aria-label": `Plot ${name}` }, "Plot")
    : ["group", "other", "variant"].includes(field.kind) && editButton("Edit", () => openEditor(place, path, field.text, { before: field.text }), { class: "quiet", "aria-label": `Edit ${name} as text` });
  const row = h("div.field", { key: JSON.stringify(path) },
    h("span.label.clipped", { class: isNumber && "draggable", style: `padding-left: ${depth * 12}px`, title: isNumber && "Drag to change", onpointerdown: isNumber ? (event) => drag(event, control) : null }, label ?? "value"),
    h("span.control", null, CONTROLS[field.kind](control)), tool);
  const rows = field.children.map((child) => fieldRows(place, child, [...path, child.label], child.label, depth + hasRow));
  return [hasRow && row, rows, field.more > 0 && h("p.faint", null, `and ${count(field.more)} more`)];
}
