// The plot of one number over the frames.

import { href, isHandle, view } from "./address.js";
import { keyOf } from "./catalogue.js";
import { follow, overview } from "./connection.js";
import { h } from "./dom.js";
import { count } from "./format.js";

/** @import { Answers } from "./answers.js" */

/**
 * The lines of a plot, and what it covers in words.
 * @param {Answers["plot"]["points"]} points
 */
function drawing(points) {
  const known = points.flatMap(([frame, value]) => (value === null ? [] : { frame, value }));
  if (known.length === 0) return { range: "has no number in the kept frames", paths: [] };
  const values = known.map(({ value }) => value);
  const low = Math.min(...values);
  const high = Math.max(...values);
  const now = overview().time.now.frame;
  const first = Math.min(points[0][0], now);
  const last = Math.max(points[points.length - 1][0], now);

  /** @param {number} frame */
  const x = (frame) => ((frame - first) / (last - first || 1)) * 100;
  /** @param {number} value */
  const y = (value) => (high > low ? 95 - ((value - low) / (high - low)) * 90 : 50);
  // The line breaks wherever a frame is missing. A piece of no length is drawn as a dot.
  const pieces = known.map(({ frame, value }, at) => {
    const isJoined = at > 0 && frame - known[at - 1].frame <= 1;
    return isJoined ? `L${x(frame)},${y(value)}` : `M${x(frame)},${y(value)}h0`;
  });

  const have = new Set(known.map(({ frame }) => frame)).size;
  const span = last - first + 1;
  const share = have < span ? `only ${count(have)} of the ${count(span)} frames from` : "frames";
  return {
    range: `${low} to ${high}, in ${share} ${count(first)} to ${count(last)}`,
    paths: [h("path.line", { d: pieces.join("") }), h("path.now", { d: `M${x(now)},0 v100` })],
  };
}

export function plotView() {
  const [holder, slug, ...path] = view.plot;
  const entity = isHandle(holder) ? holder : null;
  const key = keyOf(slug);
  const points = key === undefined ? [] : follow("plot", { ask: "plot", entity, key, path }).answer?.points;
  const { range, paths } = points ? drawing(points) : { range: "", paths: [] };
  return h(
    "section.plot",
    { key: "plot", "aria-label": "Plot" },
    h(
      "header",
      null,
      h("b", null, `${[slug, ...path].join(".")} of ${entity ?? "the world"}`),
      h("span.faint.grow", null, range),
      h("a.tool", { href: href({ plot: [] }) }, "Close"),
    ),
    h("svg.chart", { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": range }, paths),
  );
}
