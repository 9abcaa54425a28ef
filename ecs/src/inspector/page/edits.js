// Sending edits, and the dialogs that come before some of them.

// The types whose skipped fields the person has agreed to reset. Asking at each keystroke would be useless.
const standingConsent = new Set();

// Resolves to the game's answer, or to null if the person backs out.
async function edit(question, accepted = []) {
  const answer = await ask({ ...question, accepted: [...accepted, ...standingConsent] });
  if (!answer.warnings) {
    if (answer.made) go({ tab: "entities", entity: answer.made });
    refresh();
    return answer;
  }
  if (!(await confirmed(answer))) return null;
  const kinds = answer.warnings.map((warning) => warning.kind);
  kinds.filter((kind) => kind.startsWith("skips")).forEach((kind) => standingConsent.add(kind));
  return edit(question, kinds);
}

const editOrNotify = (question) => edit(question).catch((error) => (notify(error), change({})));

function closeDialog(result) {
  const { resolve } = state.dialog ?? {};
  change({ dialog: null });
  resolve?.(result);
}

const openDialog = (dialog) => new Promise((resolve) => change({ dialog: { ...dialog, resolve } }));

function dialogView() {
  const { title, body, action } = state.dialog;
  const oncancel = (event) => (event.preventDefault(), closeDialog());
  return h("dialog", { key: title, "aria-label": title, oncancel },
    h("h2", null, title), body(),
    h("div.actions", null, button("Cancel", once(() => closeDialog())), action?.()));
}

const confirmed = ({ label, warnings }) => openDialog({
  title: `${label[0].toUpperCase()}${label.slice(1)}?`,
  body: () => warnings.map(({ text }) => h("p", null, prose(text))),
  action: () => editButton("Go ahead", () => closeDialog(true), { class: "danger" }),
});

// Resolves to a handle, or to nothing.
function pickEntity() {
  let search = "";
  const isCurrent = () => data.choices?.question.search === search;
  const onkeydown = (event) => event.key === "Enter" && (event.preventDefault(), findOnly(search).then((entity) => entity && closeDialog(entity)));
  const choice = ({ entity, name }) => button([h("span.entity", null, entity), " ", name], () => closeDialog(entity), { key: entity, class: "choice" });
  return openDialog({
    title: "Pick an entity",
    question: () => ({ ask: "entities", search }),
    body: () => [
      h("input", { type: "search", placeholder: "A name or a handle", "aria-label": "A name or a handle", onkeydown, oninput: (event) => ((search = event.target.value), refresh()) }),
      h("div.choices", null, isCurrent() && (data.choices.rows.length ? data.choices.rows.map(choice) : empty(data.choices.searching ? "Searching…" : "No entity matches."))),
    ],
  });
}

// Without an entity, it spawns one.
function addComponent(entity, present = []) {
  const NO_TYPE = "none";
  const form = { key: NO_TYPE, text: "", error: null };
  const send = (question) => {
    const { dialog } = state;
    closeDialog();
    edit(question).catch((error) => ((form.error = error.message), change({ dialog })));
  };
  const choose = async ({ target }) => {
    Object.assign(form, { key: target.value, error: null });
    form.text = target.value === NO_TYPE ? "" : await ask({ ask: "template", key: Number(target.value) }).catch(notify);
    render();
  };
  const types = () => data.overview.types.filter((type) => type.can_be_typed && !present.includes(type.key));
  const prefab = (name) => editButton(name, () => send({ ask: "instantiate", prefab: name }), { key: name });
  openDialog({
    title: entity ? `Add a component to ${entity}` : "Spawn an entity",
    body: () => [
      h("div", null, !entity && data.overview.prefabs.length > 0 && [h("h3", null, "From a prefab"), h("div.chips", null, data.overview.prefabs.map(prefab)), h("h3", null, "Or with one component")]),
      h("select", { "aria-label": "Component", value: form.key, onchange: choose },
        h("option", { value: NO_TYPE }, "Choose a type…"), types().map((type) => h("option", { key: type.key, value: String(type.key) }, type.name))),
      h("textarea", { value: form.text, rows: 4, spellcheck: "false", "aria-label": "Value", oninput: (event) => (form.text = event.target.value) }),
      h("p.faint", null, "Tags are listed, and types that have serde's traits."),
      form.error && h("p.error", { role: "alert" }, prose(form.error)),
    ],
    action: () => editButton(entity ? "Add" : "Spawn", () => send({ ask: "add", entity, key: Number(form.key), text: form.text }), { class: "primary", disabled: form.key === NO_TYPE || !isLive() }),
  });
}

function undoButton() {
  const { undo, time } = data.overview;
  const label = undo ? `Undo ${undo.label}${undo.rewinds_to ? ` (back to frame ${count(undo.rewinds_to.frame)})` : ""}` : "Undo";
  return editButton(label, () => act({ ask: "undo" }), { class: "undo clipped", title: label, disabled: !undo || time.later > 0 || !isLive() });
}
