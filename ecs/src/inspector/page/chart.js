// The times of the recent frames.

import { overview } from "./connection.js";
import { h } from "./dom.js";
import { count, duration } from "./format.js";
import { dot } from "./widgets.js";

/** The chart has room for this many frames. */
const WIDTH = 180;

/** @param {string} selector */
export function frameChart(selector) {
  const { recent } = overview().time;
  const top = Math.max(1e-6, ...recent.flatMap(({ whole, busy }) => [whole, busy])) * 1.15;
  const left = WIDTH - recent.length;
  /** @param {"whole" | "busy"} column */
  const area = (column) => {
    const points = recent.map((times, at) => `${left + at},${(100 - (times[column] / top) * 100).toFixed(1)}`);
    return recent.length > 1 && h(`path.${column}`, { d: `M${left},101 L${points.join(" ")} L${WIDTH - 1},101` });
  };
  const box = { viewBox: `0 0 ${WIDTH - 1} 100`, preserveAspectRatio: "none" };
  return h(selector, { ...box, role: "img", "aria-label": "Frame times" }, area("whole"), area("busy"));
}

/** @param {number[]} times */
function meanAndWorst(times) {
  const mean = times.reduce((sum, time) => sum + time) / times.length;
  return `${duration(mean)} mean, ${duration(Math.max(...times))} worst`;
}

export function legend() {
  const { recent } = overview().time;
  if (recent.length === 0) return h("p.legend.faint", null, "No frames have been timed yet.");
  const range = `Means and worst times are of frames ${count(recent[0].frame)} to ${count(recent[recent.length - 1].frame)}.`;
  return h(
    "p.legend",
    null,
    h("span", null, dot("var(--frame)"), ` Frame: ${meanAndWorst(recent.map(({ whole }) => whole))}`),
    h("span", null, dot("var(--accent)"), ` In systems: ${meanAndWorst(recent.map(({ busy }) => busy))}`),
    h("span.faint", null, range),
  );
}
