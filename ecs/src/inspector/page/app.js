// Putting the page together.

import { followAddress, href, view } from "./address.js";
import { frameChart } from "./chart.js";
import { askWhatIsOpen, follow, forgetQuestions, overview, refresh } from "./connection.js";
import { definitionsTab } from "./definitions.js";
import { closeDialog, dialogView } from "./dialogs.js";
import { h, patch } from "./dom.js";
import { undoButton } from "./edits.js";
import { entityDetail } from "./entity.js";
import { filters } from "./filters.js";
import { capitalised, plural } from "./format.js";
import { entityList } from "./list.js";
import { memoryTab } from "./memory.js";
import { outageBanner } from "./outage.js";
import { panelTab } from "./panel.js";
import { pipelineTab } from "./pipeline.js";
import { plotView } from "./plot.js";
import { changes, state } from "./state.js";
import { timeControls } from "./time.js";
import { resourcesTab } from "./values.js";
import { dot, prose, waiting } from "./widgets.js";

/** @import { Child } from "./dom.js" */

const REFRESH_MS = 200;

/** The tabs that are one pane each. Any other name in the address stands for the entities. */
const PANES = new Map(
  /** @type {[string, () => Child][]} */ ([
    ["resources", resourcesTab],
    ["pipeline", pipelineTab],
    ["definitions", definitionsTab],
    ["memory", memoryTab],
    ["panel", panelTab],
  ]),
);

/**
 * @param {string} label
 * @param {string} tab
 */
function tabLink(label, tab, panel = "") {
  const shown = PANES.has(view.tab) ? view.tab : "entities";
  const isSelected = tab === shown && (tab !== "panel" || panel === view.panel);
  return h("a", { href: href({ tab, panel }), class: isSelected && "selected" }, label);
}

function topBar() {
  const own = ["entities", "resources", "pipeline", "definitions", "memory"].map((tab) =>
    tabLink(capitalised(tab), tab),
  );
  const added = overview()?.panels.map((title) => tabLink(title, "panel", title));
  const entities = overview() ? plural(overview().entities, "entity", "entities") : "Connecting…";
  return h(
    "header.top",
    { key: "top" },
    h("h1", null, "aspect", h("span", null, "-ecs")),
    h("nav", null, own, added),
    overview() && [undoButton(), frameChart("svg.spark")],
    dot(state.outage ? "var(--bad)" : "var(--good)"),
    h("span.status", { role: "status" }, state.outage ? "Not live" : entities),
  );
}

function mainView() {
  const pane = PANES.get(view.tab);
  if (pane) return h("main.pane", { key: view.tab }, pane());
  const classes = [state.showsFilters && "shows-filters", view.entity && "has-entity"].filter(Boolean).join(" ");
  return h("main.columns", { key: "entities", class: classes }, filters(), entityList(), entityDetail());
}

function page() {
  const { error } = follow("overview", { ask: "overview" });
  const footer = () => h("footer", { key: "footer" }, view.plot.length > 1 && plotView(), timeControls());
  return [
    topBar(),
    state.outage && outageBanner(state.outage),
    overview() ? [mainView(), footer(), state.dialog && dialogView(state.dialog)] : error && waiting(error),
    state.notice && h("p.notice", { key: "notice", role: "alert" }, prose(capitalised(state.notice.text))),
  ];
}

const app = /** @type {HTMLElement} */ (document.getElementById("app"));

function render() {
  // A dialog would keep the person from the box for the new address.
  if (state.outage === "stopped" || state.outage === "restarted") closeDialog();
  forgetQuestions();
  app.classList.toggle("stale", Boolean(state.outage));
  patch(app, page());
  const dialog = app.querySelector("dialog");
  if (dialog && !dialog.open) dialog.showModal();
  askWhatIsOpen();
}

changes.addEventListener("change", render);
addEventListener("hashchange", followAddress);
render();
setInterval(refresh, REFRESH_MS);
