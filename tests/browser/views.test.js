// Finding and reading things.

import assert from "node:assert/strict";
import { test } from "node:test";
import { button, card, choose, click, field, filter, inspect, open, page, pause, see, shows, type } from "./harness.js";

inspect("browser_game");

const listed = (text) => see(text, page.locator(".total"));

test("the address holds the view through a reload, another tab and Back", async () => {
  await filter("Name");
  await listed("206 entities");
  await filter("Body");
  await filter("Body");
  await listed("203 entities");
  await click("Next page");
  await see("2 / 5");
  await page.locator(".row a").nth(3).click();
  const name = await field("Name").inputValue();
  for (const leave of [
    () => page.reload(),
    () => open("Memory").then(() => open("Entities")),
    () => open("Pipeline").then(() => page.goBack()),
  ]) {
    await leave();
    await listed("203 entities");
    await see("2 / 5");
    await shows("Name", name);
  }
});

test("Go to takes a name, a handle or an index, and a miss leaves no entity on screen", async () => {
  for (const [text, name] of [
    ["dozy", "Dozy"],
    ["0v0", "Dolly"],
    ["Stone 1", "Stone 1"],
    ["0", "Dolly"],
  ]) {
    await type("Go to a name or a handle", text);
    await shows("Name", name);
  }
  for (const text of ["12vv", "0v7", "Stone"]) {
    await choose("Dozy");
    await type("Go to a name or a handle", text);
    await see(`No single entity has the name or handle “${text}”`);
    assert.equal(await button("Despawn").count(), 0);
  }
  await listed("200 entities");
});

test("the tree opens by keyboard, and the game's text stays text", async () => {
  await click("Tree");
  await listed("1 entity");
  await button("Children of Dolly").press("Enter");
  await button("Children of Clover").press("Enter");
  await page.locator(".row a", { hasText: "<b>0v0</b>" }).press("Enter");
  await shows("Name", "<b>0v0</b>");
  await see("What people call it.", card("Name"));
  assert.equal(await card("Name").evaluate((card) => getComputedStyle(card).borderLeftColor), "rgb(242, 189, 92)");
});

test("a system whose group is off has no tick and no times", async () => {
  await open("Pipeline");
  const row = page.getByRole("row", { name: /^Run walk/ });
  await see(/\d [nµm]s/, row);
  await field("Run flock").click();
  await see("its group or module is off", row);
  assert.equal(await field("Run walk").isChecked(), false);
  assert.doesNotMatch(await row.innerText(), /\d [nµm]s/);
  await open("Entities");
  await choose("Dolly");
  await see("is switched off", page.locator(".verdict", { hasText: "walk" }));
  await click("Undo switch a system off");
  await page.locator(".verdict.holds", { hasText: "walk" }).waitFor();
});

test("the pipeline shows states, event queues and constraints", async () => {
  await open("Pipeline");
  await see("Playing", card("State Screen"));
  await see(/\d+ waiting, [1-9][\d,]* sent/, card("Events Bleat"));
  await see(/after .*walk/, page.locator(".constraint"));
});

test("memory adds up, with hidden types and the inspector's own snapshots", async () => {
  await pause();
  await open("Memory");
  await see(/Hidden types.*\d{3} KiB/, page.getByRole("table"));
  await see(/The inspector's snapshots/);
  const size = (text) => parseFloat(text) * 1024 ** ["B", "KiB", "MiB"].indexOf(text.match(/[KM]?i?B/)[0]);
  const sum = (await page.locator("tbody td:nth-child(5)").allInnerTexts()).map(size).reduce((a, b) => a + b);
  assert.ok(Math.abs(sum / size(await page.locator("h2").innerText()) - 1) < 0.06);
  assert.equal(await page.getByText("Secret").count(), 0);
});

test("only the start of a huge value is ever written", async () => {
  await choose("Land");
  await see(/^\[0, 1, 2.*…$/, card("Terrain"));
  await open("Resources");
  assert.ok((await shows("MostWritten", (most) => most > 0)) < 10_000);
});

test("narrow windows hide nothing, and a new page starts at its top", async () => {
  await page.setViewportSize({ width: 960, height: 600 });
  assert.ok(await page.locator(".total").evaluate((total) => total.scrollWidth <= total.clientWidth));
  await page.locator(".rows").evaluate((rows) => (rows.scrollTop = 500));
  await click("Next page");
  await see("2 / 5");
  assert.equal(await page.locator(".rows").evaluate((rows) => rows.scrollTop), 0);

  await page.setViewportSize({ width: 640, height: 600 });
  await page.locator(".row a").first().click();
  const { x, y, width } = await button("Despawn").boundingBox();
  assert.ok(y < 200 && x + width <= 640);
  await open("‹ List");
  await click("Filters");
  await filter("Body");
  await listed("3 entities");
});
