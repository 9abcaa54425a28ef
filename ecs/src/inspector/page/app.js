// Putting the page together.

const TABS = { entities: entitiesTab, resources: resourcesTab, pipeline: pipelineTab, memory: memoryTab };

function render() {
  const tab = (name) => h("a", { href: href({ tab: name }), class: name === view.tab && "selected" }, name[0].toUpperCase() + name.slice(1));
  const status = state.outage ? "Not live" : data.overview ? plural(data.overview.entities, "entity", "entities") : "Connecting…";
  const app = document.getElementById("app");
  app.classList.toggle("stale", !isLive());
  patch(app, h("div", null,
    h("header.top", { key: "top" },
      h("h1", null, "aspect", h("span", null, "-ecs")), h("nav.grow", null, TAB_NAMES.map(tab)),
      data.overview && [undoButton(), frameChart("svg.spark")], dot(state.outage ? "var(--bad)" : "var(--good)"), h("span.status", { role: "status" }, status)),
    state.outage && outageBanner(),
    data.overview && [TABS[view.tab](), h("footer", { key: "footer" }, view.plot.length > 1 && plotView(), timeControls())],
    state.dialog && dialogView(),
    state.notice && h("p.notice", { key: "notice", role: "alert" }, prose(state.notice.text))).children);
  app.querySelector("dialog:not([open])")?.showModal();
}

addEventListener("hashchange", followAddress);
followAddress();
setInterval(refresh, REFRESH_MS);
