// The view of the pipeline: its times, systems, states and events.

function frameChart(selector) {
  const { seconds } = data.overview.time;
  const top = Math.max(1e-6, ...seconds.flat()) * 1.15;
  const points = (column) => seconds.map((sample, at) => `${180 - seconds.length + at + 1},${(100 - (sample[column] / top) * 100).toFixed(1)}`).join(" ");
  const area = (column, kind) => seconds.length > 1 && h(`path.${kind}`, { d: `M${181 - seconds.length},101 L${points(column)} L180,101` });
  return h(selector, { viewBox: "1 0 179 100", preserveAspectRatio: "none", role: "img", "aria-label": "Frame times" }, area(0, "frame"), area(1, "busy"));
}

function legend() {
  const { seconds } = data.overview.time;
  const figures = (column) => {
    const all = seconds.map((sample) => sample[column]);
    return all.length ? `${duration(all.reduce((a, b) => a + b) / all.length)} mean, ${duration(Math.max(...all))} worst` : "not measured yet";
  };
  return h("p.legend", null, dot("var(--frame)"), `Frame: ${figures(0)}`, dot("var(--accent)"), `In systems: ${figures(1)}`);
}

function systemRow(system, slowest) {
  const [last, mean, worst] = system.seconds;
  const names = (list, kind) => list.map((name) => h(`span.chip.${kind}`, null, name));
  const toggle = (event) => editOrNotify({ ask: "switch", system: system.id, enabled: event.target.checked });
  const isStop = system.id === data.overview.time.stopped_after?.id;
  const isHeldBack = system.enabled && !system.active;
  const notes = system.runs_in.filter((note) => !system.constraints.includes(note) && note !== "off");
  const isTimed = system.active && worst > 0;
  return h("tr", { key: system.id, class: [!system.active && "off", isStop && "stop"].filter(Boolean).join(" ") },
    h("td", null, h("input", { type: "checkbox", checked: system.active, disabled: isHeldBack || !isLive(), onchange: toggle, "aria-label": `Run ${system.name}` })),
    h("td", { style: `padding-left: ${8 + system.depth * 18}px`, title: system.description },
      h("span.chips", null, h("b", null, system.name), names(system.constraints, "constraint"), isStop && h("span.chip.paused", null, "paused after")),
      h("div.faint", null, [system.module, ...notes].filter(Boolean).join(" · "))),
    h("td.time", { title: isTimed && `last ${duration(last)}, worst ${duration(worst)}` },
      isTimed ? [duration(mean), bar(mean / slowest)] : system.active ? "has not run" : isHeldBack ? "its group or module is off" : "off"),
    h("td.right.faint.wide-only", null, isTimed && duration(worst)),
    h("td.right", { title: system.masks.join("\n") }, system.active && system.matches.map(count).join(" · ")),
    h("td.wide-only", null, h("span.chips", null, names(system.reads, "reads"))),
    h("td", null, h("span.chips", null, names(system.writes, "writes"))));
}

function pipelineTab() {
  if (!data.pipeline) return h("main.pane", { key: "pipeline" }, waiting());
  const { layers, states, events } = data.pipeline;
  const slowest = Math.max(...layers.flatMap((layer) => layer.systems.map((system) => system.seconds[1])));
  const headings = [h("th"), h("th", null, "System"), h("th", null, "Mean time"), h("th.right.wide-only", null, "Worst"), h("th.right", null, "Matched"), h("th.wide-only", null, "Reads"), h("th", null, "Writes")];
  const rows = (layer) => [h("tr.layer", { key: layer.name }, h("td", { colspan: 7 }, layer.name)), layer.systems.map((system) => systemRow(system, slowest))];
  const card = (label, color, ...lines) => h("section.card", { style: `--color: ${color}`, "aria-label": label }, h("b", null, label), lines);
  const stateCard = ({ name, current, next }) => card(`State ${name}`, "var(--good)", h("p.mono", null, current, next && ` → ${next}`));
  const eventCard = ({ name, unread, sent, newest }) => card(`Events ${name}`, "var(--warn)", h("p", null, `${count(unread)} waiting, ${count(sent)} sent`), h("p.mono.faint.clipped", null, newest));
  return h("main.pane", { key: "pipeline" },
    legend(), frameChart("svg.chart"),
    h("div.grid.small", null, states.map(stateCard), events.map(eventCard)),
    h("table", null, h("thead", null, h("tr", null, headings)), h("tbody", null, layers.map(rows))));
}
