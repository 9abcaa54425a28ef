// The address holds the view, so that Reload, Back and a bookmark all return to it.
// Types are named in it, as their keys differ from one run of the game to the next.

import { h } from "./dom.js";
import { change } from "./state.js";

/** @param {string} text */
export const isHandle = (text) => /^(0|[1-9]\d{0,8})v(0|[1-9]\d{0,8})$/.test(text);

function readAddress() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const entity = parameters.get("entity") ?? "";
  const page = parameters.get("page") ?? "";
  return {
    tab: parameters.get("tab") ?? "entities",
    /** The title of the panel, if the tab is "panel". */
    panel: parameters.get("panel") ?? "",
    entity: isHandle(entity) ? entity : null,
    with: parameters.getAll("with"),
    without: parameters.getAll("without"),
    search: parameters.get("search") ?? "",
    page: /^\d{1,9}$/.test(page) ? Number(page) : 0,
    tree: parameters.has("tree"),
    open: parameters.getAll("open").filter(isHandle),
    /** The entity or "resource", the type, and the path to a field. */
    plot: parameters.getAll("plot"),
  };
}

export let view = readAddress();

/** @typedef {Partial<ReturnType<typeof readAddress>>} ViewChanges */

/** @param {ViewChanges} changes */
export function href(changes) {
  const parameters = new URLSearchParams();
  for (const [name, value] of Object.entries({ ...view, ...changes })) {
    if (!value) continue;
    for (const item of [value].flat()) parameters.append(name, String(item));
  }
  return `#${parameters}`;
}

export function followAddress() {
  view = readAddress();
  change({ editing: null, miss: null });
}

/** @param {ViewChanges} changes */
export function go(changes, { replace = false } = {}) {
  if (replace) history.replaceState(null, "", href(changes));
  else history.pushState(null, "", href(changes));
  followAddress();
}

/**
 * @param {string} entity
 * @param {string | null} [name]
 */
export function entityLink(entity, name) {
  return h("a.entity", { href: href({ tab: "entities", entity }) }, name ? `${name} ${entity}` : entity);
}
