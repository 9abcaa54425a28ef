// The bottom bar: pausing, stepping, looking back, and the plot of a number.

function plotQuestion() {
  const [entity, slug, ...path] = view.plot;
  const key = keyOf(slug);
  return key !== undefined && { ask: "plot", entity: isHandle(entity) ? entity : null, key, path };
}

function plotView() {
  const [entity, ...field] = view.plot;
  const points = JSON.stringify(data.plot?.question) === JSON.stringify(plotQuestion()) ? data.plot.points : [];
  const numbers = points.map(([, number]) => number).filter((number) => number !== null);
  const [low, high, first, last] = [Math.min(...numbers), Math.max(...numbers), points[0]?.[0], points.at(-1)?.[0]];
  const x = (frame) => ((frame - first) / (last - first || 1)) * 100;
  const y = (number) => (high > low ? 95 - ((number - low) / (high - low)) * 90 : 50);
  // The line breaks where the value was missing.
  const d = points.map(([frame, number], at) => (number === null ? "" : `${(points[at - 1]?.[1] ?? null) === null ? "M" : "L"}${x(frame)},${y(number)}`)).join("");
  const range = numbers.length ? `${low} to ${high}, in frames ${count(first)} to ${count(last)}` : "has no number in the kept frames";
  return h("section.plot", { key: "plot", "aria-label": "Plot" },
    h("header", null, h("b", null, `${field.join(".")} of ${isHandle(entity) ? entity : "the world"}`), h("span.faint.grow.clipped", null, range), h("a.tool", { href: href({ plot: [] }) }, "Close")),
    h("svg.chart", { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": range },
      h("path.line", { d }), numbers.length > 0 && h("path.now", { d: `M${x(data.overview.time.now.frame)},0 v100` })));
}

function slider() {
  const { now, moments, problem } = data.overview.time;
  if (problem || moments.length === 0) return h("span.faint.grow.clipped", { key: "problem", title: problem }, problem && ["No rewinding: ", prose(problem)]);
  const shown = state.scrubbed ?? now;
  const isReached = ({ frame, step }) => frame < shown.frame || (frame === shown.frame && (step ?? Infinity) <= (shown.step ?? Infinity));
  const oninput = (event) => change({ scrubbed: moments[event.target.value] });
  return h("span.grow.slider", { key: "slider" },
    h("span.faint", null, count(moments[0].frame)),
    h("input.grow", { type: "range", min: "0", max: String(moments.length - 1), value: String(Math.max(0, moments.findLastIndex(isReached))), disabled: !isLive(), "aria-label": "Rewind", "aria-valuetext": `Frame ${shown.frame}`, oninput }),
    h("span.faint", null, count(moments.at(-1).frame)));
}

function timeControls() {
  const { now, paused, later, moments, stopped_after } = data.overview.time;
  const control = (label, question, more) => button(label, () => act(question), { disabled: !isLive(), ...more });
  const advance = (by) => ({ ask: "advance", by });
  const where = `${later ? "Looking back at frame" : paused ? "Paused at frame" : "Frame"} ${count(now.frame)}`;
  return h("div", { key: "controls" },
    later > 0 && h("div.controls.past", { key: "past" },
      h("span.grow", null, `Running or editing from here drops ${plural(later, "later moment")}.`),
      control("Back to the present", { ask: "scrub", ...moments.at(-1) }, { class: "primary" })),
    h("div.controls", { key: "buttons" },
      // Pausing runs one more frame, so that the game can note which system writes what in it.
      control(paused ? "Resume" : "Pause", advance(paused ? "resume" : "frame"), { class: "primary play" }),
      control("Step frame", advance("frame")), control("Step system", advance("system")),
      slider(),
      h("span.frame-number.clipped", { key: "number", class: paused && "paused" }, where, stopped_after && `, unfinished after ${stopped_after.name}`)));
}
