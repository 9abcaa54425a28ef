// A game that stalls, stops or starts again.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  button,
  card,
  choose,
  field,
  filter,
  game,
  gone,
  inspect,
  open,
  page,
  see,
  shows,
  start,
  stop,
  url,
} from "./harness.js";

inspect("browser_game");

async function checkStale(title) {
  await see(title, page.getByRole("alert"));
  assert.ok((await page.locator("main").evaluate((main) => getComputedStyle(main).opacity)) < 0.6);
  assert.ok((await button("Despawn").isDisabled()) && (await button("Pause").isDisabled()));
}

test("a game that stops polling is said to, and the page goes on when it does", async () => {
  await choose("Dolly");
  game.stdin.write("\n");
  await checkStale("The game is not answering");
  await open("Resources");
  await see("Waiting for the game");
  game.stdin.write("\n");
  await card("Clock").waitFor();
  await gone(page.getByRole("alert"));
});

test("so is one whose every thread stands still, as at a breakpoint", async () => {
  await choose("Dolly");
  game.kill("SIGSTOP");
  await checkStale("breakpoint");
  game.kill("SIGCONT");
  await gone(page.getByRole("alert"));
});

test("a page that is opened while the game doesn't poll claims no count", async () => {
  game.stdin.write("\n");
  await page.reload();
  await see("The game is not answering");
  assert.doesNotMatch(await page.locator("body").innerText(), /\d entit/);
});

test("a stop and a restart on the same port are told apart, and the view is kept", async () => {
  await filter("Body");
  await choose("Dolly");
  await stop();
  await checkStale("The game has stopped");
  await start("browser_game", new URL(url).port);
  await checkStale("The game has restarted");
  await field("New address").fill(url);
  await gone(page.getByRole("alert"));
  await shows("Name", "Dolly");
  await page.locator(".filter.with", { hasText: "Body" }).waitFor();
});
