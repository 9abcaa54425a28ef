// The card of one component or resource.

const isSamePlace = (a, b) => a?.entity === b.entity && a.key === b.key;

// With `before`, only what the person changes in the text is applied.
function openEditor(place, path, text, more) {
  change({ editing: { ...place, path, text, ...more } });
  document.querySelector(".editor textarea")?.focus();
}

function editor() {
  const { editing } = state;
  const { entity, key, path, before } = editing;
  const close = () => change({ editing: null });
  const apply = () => edit({ ask: "edit", entity, key, path, before, text: editing.text }).then((answer) => answer && close(), (error) => change({ editing: { ...editing, error: error.message } }));
  const onkeydown = (event) => {
    if (event.key === "Escape") close();
    if (event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    apply();
  };
  const rows = Math.min(16, 2 + Math.floor(editing.text.length / 40));
  return h("div.editor", { key: "editor" },
    h("p.faint", null, prose(editing.hint ?? "Type it as it is shown. Shift+Enter makes a new line.")),
    h("textarea", { value: editing.text, rows, spellcheck: "false", "aria-label": "New value", oninput: (event) => (state.editing.text = event.target.value), onkeydown }),
    h("p.error", { role: editing.error && "alert" }, prose(editing.error ?? "")),
    h("div.actions", null, editButton("Apply", apply, { class: "primary" }), button("Cancel", close)));
}

// The answer takes the game a while, so it is asked for once for each moment.
async function updateWriters() {
  const { writers } = state;
  const { now, paused } = data.overview.time;
  if (!paused) state.writers = null;
  if (!state.writers || writers.moment === JSON.stringify(now)) return;
  writers.moment = JSON.stringify(now);
  writers.answer = await ask({ ask: "writers", entity: writers.entity, key: writers.key }).catch(() => null);
}

function writersView({ changes, possible, can_trace }) {
  const { now, moments, later } = data.overview.time;
  const previous = moments.find((moment) => moment.frame === now.frame - 1 && moment.step === null);
  const runAgain = () => ask({ ask: "scrub", ...previous }).then(() => ask({ ask: "advance", by: "frame" })).then(() => (state.writers = { ...state.writers, moment: null }), notify);
  const line = ({ system, before, after }) => h("p", null, h("b", null, system ?? "Outside the systems"), " ", h("span.mono", null, `${before ?? "absent"} → ${after ?? "absent"}`));
  return h("div.writers", { key: "writers", role: "status" },
    changes?.length ? changes.map(line)
      : changes ? h("p", null, `No system changed it in frame ${count(now.frame)}.`)
      : [
        h("p", null, can_trace ? "This frame was not stepped through. " : "This value cannot be compared. ", possible.length ? `It can be written by ${possible.join(", ")}.` : "No system can write it."),
        can_trace && previous && editButton(later ? `Run this frame again, and drop ${plural(later, "later moment")}` : "Run this frame again to find out", runAgain),
      ]);
}

// Handles in text that has no fields are still links.
const withLinks = (text) => text.split(/("(?:[^"\\]|\\.)*"|\b\d+v\d+\b)/).map((part) => (isHandle(part) ? entityLink(part) : part));

function valueCard(entity, { key, text, fields }) {
  const [type, place] = [typeOf(key), { entity, key }];
  const isAsked = isSamePlace(state.writers, place);
  return h("section.card", { key: `${entity} ${key}`, style: `--color: ${type.color}`, "aria-label": type.name },
    h("header", null,
      h("b.clipped", null, type.name),
      h("span.faint.grow.clipped", null, type.group),
      data.overview.time.paused && button("Who wrote this?", () => change({ writers: isAsked ? null : place }), { key: "writers", class: "quiet", "aria-expanded": String(isAsked) }),
      fields && editButton("Edit", () => openEditor(place, [], text, { before: text }), { key: "edit", class: "quiet" }),
      editButton("Remove", () => editOrNotify({ ask: "remove", entity, key }), { key: "remove", class: "quiet danger" })),
    type.description && h("p.faint", null, type.description.split("\n\n")[0]),
    isSamePlace(state.editing, place) ? editor()
      : fields ? h("div", { key: "fields" }, fieldRows(place, fields, [], null, 0))
      : text === null ? h("p.faint", null, "Derive Debug or serde to see this value.")
      : text && h("pre", null, withLinks(text)),
    isAsked && state.writers.answer && writersView(state.writers.answer));
}

const waiting = () => empty("Waiting for the game…");

const resourcesTab = () => h("main.pane", { key: "resources" },
  !data.resources ? waiting() : data.resources.length ? h("div.grid", null, data.resources.map((value) => valueCard(null, value))) : empty("The world has no resources."));
