// Numbers as text.

/** @param {number} number */
export const count = (number) => number.toLocaleString("en");

/**
 * @param {number} number
 * @param {string} one
 */
export const plural = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;

/**
 * @param {number} number
 * @param {number} base
 * @param {string[]} units
 */
function scaled(number, base, units) {
  const magnitude = Math.floor(Math.log(Math.max(number, 1)) / Math.log(base));
  const power = Math.min(units.length - 1, magnitude);
  const value = number / base ** power;
  const decimals = value < 100 && power > 0 ? 1 : 0;
  return `${value.toFixed(decimals)} ${units[power]}`;
}

/** @param {number} seconds */
export const duration = (seconds) => scaled(seconds * 1e9, 1000, ["ns", "µs", "ms", "s"]);

/** @param {number} number */
export const bytes = (number) => scaled(number, 1024, ["B", "KiB", "MiB", "GiB"]);

/** @param {number} share */
export const percent = (share) => `${Math.round(share * 100)}%`;

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
