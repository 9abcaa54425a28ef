// Asking the game, keeping the answers fresh, and saying so when they are not.

const REFRESH_MS = 200;
const PATIENCE_MS = 1500;

const OUTAGES = {
  waiting: ["The game is not answering", "It may be at a breakpoint, or not be calling `Inspector::poll`. The page goes on by itself when the game does."],
  stopped: ["The game has stopped", "Start it again, and this page will notice."],
  restarted: ["The game has restarted", "It has printed a new address. Paste that here to go on with this view."],
};

// What is not in the address.
const state = { outage: null, editing: null, dialog: null, writers: null, scrubbed: null, notice: null, miss: null, typeSearch: "", showsFilters: false };
// The latest answer to each question.
const data = {};

const isLive = () => !state.outage;

async function ask(question) {
  const request = fetch(`/ask${location.search}`, { method: "POST", body: JSON.stringify(question) });
  const response = await request.catch(() => ({ status: 0 }));
  if (response.ok) return response.json();
  const outage = { 0: "stopped", 403: "restarted", 503: "waiting" }[response.status];
  throw Object.assign(new Error(outage ? `${OUTAGES[outage][0]}.` : await response.text()), { outage });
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
  const keys = (slugs) => slugs.map(keyOf).filter((key) => key !== undefined);
  const listing = { ask: "entities", with: keys(view.with), without: keys(view.without), search: view.search, page: view.page, open: view.tree ? view.open : null };
  const ofTab = view.tab === "entities" ? { entities: listing, entity: view.entity && { ask: "entity", entity: view.entity } } : { [view.tab]: { ask: view.tab } };
  return Object.entries({ ...ofTab, plot: plotQuestion(), choices: state.dialog?.question?.() }).filter(([, question]) => question);
}

async function askAll() {
  const moment = state.scrubbed;
  if (moment) await ask({ ask: "scrub", ...moment }).catch(notify);
  // The other questions name types by their keys, which the overview has.
  data.overview ??= await ask({ ask: "overview" });
  const asked = [["overview", { ask: "overview" }], ...questions()];
  const answers = await Promise.all(asked.map(([, question]) => ask(question)));
  asked.forEach(([name, question], at) => (data[name] = Object.assign(answers[at], { question })));
  if (state.scrubbed === moment) state.scrubbed = null;
  await updateWriters();
  return answers.some((answer) => answer.searching);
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
    // A debugger stops the server's threads too, and then no refusal ever comes.
    const timer = setTimeout(() => change({ outage: "waiting" }), PATIENCE_MS);
    try {
      if (await askAll()) isStale = true;
      state.outage = null;
    } catch (error) {
      state.outage = error.outage ?? null;
      if (!error.outage) notify(error);
    }
    clearTimeout(timer);
    render();
  }
  isRefreshing = false;
}

function outageBanner() {
  const [title, advice] = OUTAGES[state.outage];
  const oninput = (event) => {
    const token = event.target.value.match(/token=(\w+)/)?.[1];
    if (token) location.search = `?token=${token}`;
  };
  return h("div.outage", { key: "outage", role: "alert" },
    h("b", null, `${title}.`), h("span", null, prose(advice), data.overview && " What is shown below is out of date."),
    state.outage === "restarted" && h("input", { "aria-label": "New address", placeholder: "New address", oninput }));
}
