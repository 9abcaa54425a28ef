// Looking up the game's types.

import { overview } from "./connection.js";

/** @import { Type } from "./answers.js" */

/** @type {Type} */
const UNKNOWN_TYPE = {
  key: -1,
  name: "…",
  path: "",
  color: "#888",
  group: "",
  description: null,
  count: 0,
  can_be_typed: false,
  is_transient: false,
  is_defined: false,
};

/** @param {number} key */
export const typeOf = (key) => overview().types.find((type) => type.key === key) ?? UNKNOWN_TYPE;

/**
 * What the address calls a type.
 * @param {Type} type
 */
export function slugOf(type) {
  const namesakes = overview().types.filter(({ name }) => name === type.name);
  return namesakes.length > 1 ? type.path : type.name;
}

/** @param {string} slug */
export const keyOf = (slug) => overview().types.find((type) => type.path === slug || type.name === slug)?.key;
