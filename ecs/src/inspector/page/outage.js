// Saying that the game is gone, and leading to where it is now.

import { OUTAGE_TITLES, overview } from "./connection.js";
import { h } from "./dom.js";
import { notify } from "./state.js";
import { prose } from "./widgets.js";

/** @import { Outage } from "./state.js" */

const ADVICE = {
  waiting:
    "It may be at a breakpoint, or not be calling `Inspector::poll`. The page goes on by itself when the game does.",
  stopped: "Start it again, and paste the address that it prints to go on with this view.",
  restarted: "It has printed a new address. Paste that here to go on with this view.",
};

/** It also finds the address in the whole line that the game prints. */
const GAME_ADDRESS = /http:\/\/(?:localhost|[\d.]+|\[[\da-f:.]+\]):\d+\/\?token=[\da-f]{32}/i;

/**
 * Goes to the game whose address is in a text, and returns whether there was one.
 * @param {string} text
 */
function goToGame(text) {
  const [address] = text.match(GAME_ADDRESS) ?? [];
  if (address) location.assign(address + location.hash);
  return Boolean(address);
}

/** @param {Outage} outage */
export function outageBanner(outage) {
  const box = h("input.grow", {
    key: "address",
    "aria-label": "New address",
    placeholder: "New address",
    spellcheck: "false",
    oninput: (_, input) => goToGame(input.value),
    onkeydown: (event, input) => {
      if (event.key === "Enter" && !goToGame(input.value)) {
        notify("That is not the whole address. It begins with `http://` and ends with the token.");
      }
    },
  });
  const staleness = overview() && " What is shown below is out of date.";
  return h(
    "div.outage",
    { key: "outage" },
    h("span", { role: "alert" }, h("b", null, OUTAGE_TITLES[outage]), " ", prose(ADVICE[outage]), staleness),
    box,
  );
}
