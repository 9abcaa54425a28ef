// The views of the pipeline, of time and of memory.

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
  const toggle = (event) => act({ ask: "switch", system: system.id, enabled: event.target.checked });
  const isStop = system.id === data.overview.time.stopped_after;
  return h("tr", { class: [!system.enabled && "off", isStop && "stop"].filter(Boolean).join(" ") },
    h("td", null, h("input", { type: "checkbox", checked: system.enabled, onchange: toggle, "aria-label": `Run ${system.name}` })),
    h("td", { style: `padding-left: ${8 + system.depth * 18}px`, title: system.description },
      h("b", null, system.name), isStop && h("span.chip.paused", null, "paused after"),
      h("div.faint", null, [system.module, ...system.runs_in].filter(Boolean).join(" · "))),
    h("td.time", { title: `last ${duration(last)}, worst ${duration(worst)}` }, duration(mean), bar(mean / slowest)),
    h("td.right.faint", null, duration(worst)),
    h("td.right", { title: system.masks.join("\n") }, system.matches.map(count).join(" · ")),
    h("td", null, h("span.chips", null, names(system.reads, "reads"))),
    h("td", null, h("span.chips", null, names(system.writes, "writes"))));
}

function pipelineTab() {
  const layers = data.pipeline ?? [];
  const slowest = Math.max(...layers.flatMap((layer) => layer.systems.map((system) => system.seconds[1])));
  const headings = [h("th"), h("th", null, "System"), h("th", null, "Mean time"), h("th.right", null, "Worst"), h("th.right", null, "Matched"), h("th", null, "Reads"), h("th", null, "Writes")];
  const rows = (layer) => [h("tr.layer", null, h("td", { colspan: 7 }, layer.name)), layer.systems.map((system) => systemRow(system, slowest))];
  return h("main.pane", null, legend(), frameChart("svg.chart"), h("table", null, h("thead", null, h("tr", null, headings)), h("tbody", null, layers.map(rows))));
}

function memoryTab() {
  if (!data.memory) return h("main.pane");
  const pools = data.memory.pools.map(({ key, bytes, occupancy }) => ({ ...typeOf(key), bytes, occupancy })).filter((pool) => pool.count > 0 || pool.bytes > 1024);
  pools.push({ name: "Generations and placement", color: "#7d8799", count: data.overview.entities, bytes: data.memory.entities });
  pools.sort((a, b) => b.bytes - a.bytes);
  const percent = (share) => `${Math.round(share * 100)}%`;
  const row = (pool) => h("tr", null,
    h("td", null, dot(pool.color), " ", pool.name), h("td.right", null, count(pool.count ?? 0)),
    h("td.right", null, pool.occupancy ? percent(pool.occupancy) : ""),
    h("td.right.faint", null, pool.count ? bytes(pool.bytes / pool.count) : ""), h("td.right", null, bytes(pool.bytes)),
    h("td.wide", null, bar(pool.bytes / pools[0].bytes, pool.color)));
  const headings = [h("th", null, "Pool"), ["Values", "Pages full", "Each", "Held"].map((name) => h("th.right", null, name)), h("th")];
  return h("main.pane", null,
    h("h2", null, bytes(data.memory.total)), h("p.faint", null, "Spare capacity is counted. What values own on the heap is not."),
    h("p.faint", null, `Pages are ${percent(data.memory.occupancy)} full. Walks slow down as that falls, and World::regroup raises it.`),
    h("table", null, h("thead", null, h("tr", null, headings)), h("tbody", null, pools.map(row))));
}

function timeControls() {
  const { frame, paused, snapshots, problem } = data.overview.time;
  const advance = (by) => () => act({ ask: "advance", by });
  const scrub = (event) => {
    state.scrubbed = snapshots[event.target.value];
    refresh();
  };
  const position = Math.max(0, snapshots.findLastIndex((held) => held <= (state.scrubbed ?? frame)));
  return h("div.controls", null,
    button(paused ? "Resume" : "Pause", paused ? advance("resume") : () => act({ ask: "pause" }), { class: "primary play" }),
    button("Step frame", advance("frame")), button("Step system", advance("system")),
    problem ? h("span.faint.grow.clipped", { title: problem }, `No rewinding: ${problem}`)
      : snapshots.length === 0 ? h("span.faint.grow.clipped", null, "This world is large, so only paused frames are kept for rewinding.")
      : h("input.grow", { type: "range", min: "0", max: String(Math.max(0, snapshots.length - 1)), value: String(position), "aria-label": "Rewind", title: "Rewind through recent snapshots", oninput: scrub }),
    h("span.frame-number", { class: paused && "paused" }, `${paused ? "Paused at" : "Frame"} ${count(frame)}`));
}
