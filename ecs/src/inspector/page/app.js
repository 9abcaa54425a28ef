// What the page knows, and keeping it fresh.

const REFRESH_MS = 200;
const TABS = { entities: entitiesTab, resources: resourcesTab, pipeline: pipelineTab, memory: memoryTab };

const state = { tab: "entities", entity: null, filter: {}, search: "", page: 0, editing: null, scrubbed: null, notice: null, outage: null };
const data = {};

async function ask(question) {
  const response = await fetch(`/ask${location.search}`, { method: "POST", body: JSON.stringify(question) });
  if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
  return response.json();
}

function notify(error) {
  const notice = (state.notice = { text: error.message });
  setTimeout(() => state.notice === notice && change({ notice: null }), 6000);
}

const act = (question) => ask(question).catch(notify).then(refresh);

function change(changes) {
  Object.assign(state, changes);
  render();
  refresh();
}

function questions() {
  if (state.tab !== "entities") return [{ ask: state.tab }];
  const keys = (mode) => Object.keys(state.filter).filter((key) => state.filter[key] === mode).map(Number);
  return [{ ask: "entities", with: keys("with"), without: keys("without"), page: state.page }, state.entity && { ask: "entity", entity: state.entity }].filter(Boolean);
}

let isRefreshing = false;
let isStale = false;

// One round at a time, so that answers never overtake each other.
async function refresh() {
  isStale = true;
  if (isRefreshing) return;
  isRefreshing = true;
  while (isStale) {
    isStale = false;
    try {
      const frame = state.scrubbed;
      if (frame !== null) await ask({ ask: "scrub", frame }).catch(notify);
      const asked = [{ ask: "overview" }, ...questions()];
      const answers = await Promise.all(asked.map(ask));
      asked.forEach((question, at) => (data[question.ask] = answers[at]));
      if (state.scrubbed === frame) state.scrubbed = null;
      state.outage = null;
    } catch (error) {
      state.outage = error.status ? error.message : "the game has stopped, or cannot be reached";
    }
    render();
  }
  isRefreshing = false;
}

function render() {
  const tab = (name) => h("a", { href: `#${name}`, class: name === state.tab && "selected" }, name[0].toUpperCase() + name.slice(1));
  const status = state.outage ? `Not connected: ${state.outage}` : data.overview ? `${count(data.overview.entities)} entities` : "Connecting…";
  patch(document.getElementById("app"), h("div", null,
    h("header.top", null,
      h("h1", null, "aspect", h("span", null, "-ecs")), h("nav.grow", null, Object.keys(TABS).map(tab)),
      data.overview && frameChart("svg.spark"), dot(state.outage ? "var(--bad)" : "var(--good)"), h("span.status", { role: "status" }, status)),
    data.overview && [TABS[state.tab](), h("footer", null, timeControls())],
    state.notice && h("p.notice", { role: "alert" }, state.notice.text)).children);
}

function followAddress() {
  const [tab, entity] = location.hash.slice(1).split("/");
  const handle = /^(0|[1-9]\d{0,8})v(0|[1-9]\d{0,8})$/.test(entity) ? entity : state.entity;
  change({ tab: Object.hasOwn(TABS, tab) ? tab : "entities", entity: handle, editing: null });
}

addEventListener("hashchange", followAddress);
followAddress();
setInterval(refresh, REFRESH_MS);
