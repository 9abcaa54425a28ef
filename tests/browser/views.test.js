// Finding and reading things.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  button,
  card,
  choose,
  click,
  dialog,
  eventually,
  field,
  filter,
  inspect,
  open,
  order,
  page,
  pause,
  screenshot,
  see,
  shows,
  total,
  type,
  write,
} from "./harness.js";

inspect("browser_game");

const listed = (text) => see(text, page.locator(".total"));

test("the address holds the view through a reload, another tab and Back", async () => {
  await filter("Name");
  await listed("210 entities");
  await filter("Body");
  await filter("Body");
  await listed("207 entities");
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
    await listed("207 entities");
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

test("a system whose group is off has no tick, and no time in this frame", async () => {
  await open("Pipeline");
  const row = page.getByRole("row", { name: /^Run walk/ });
  await see(/\d [nµm]s/, row);
  await field("Run flock").click();
  await see("its group or module is off", row);
  assert.equal(await field("Run walk").isChecked(), false);
  assert.equal(await row.locator(".in-frame").innerText(), "its group or module is off");
  await open("Entities");
  await choose("Dolly");
  await see("its group or module is off", page.locator(".verdict", { hasText: "walk" }));
  await click("Undo switch flock off");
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
  const scrolled = () => page.locator(".rows").evaluate((rows) => rows.scrollTop);
  await page.locator(".rows").hover();
  await page.mouse.wheel(0, 500);
  await eventually(scrolled, 500);
  await click("Next page");
  await see("2 / 5");
  assert.equal(await scrolled(), 0);

  await page.setViewportSize({ width: 640, height: 600 });
  await page.locator(".row a").first().click();
  const { x, y, width } = await button("Despawn").boundingBox();
  assert.ok(y < 200 && x + width <= 640);
  await open("‹ List");
  await click("Filters");
  await filter("Body");
  await listed("3 entities");
});

test("each search box takes typed text, with corrections, and narrows its list as it does", async () => {
  await write("Go to a name or a handle", "Stone 19x");
  await page.keyboard.press("Backspace");
  await shows("Go to a name or a handle", "Stone 19");
  await listed("11 entities");
  await write("Find a component", "foll");
  await eventually(() => page.locator(".filter").count(), 1);
  await page.keyboard.press("Enter");
  await page.locator(".filter.with").waitFor();

  await choose("Clover");
  await click("Pick Follows");
  await page.keyboard.type("scout");
  await eventually(() => dialog().locator(".choice").count(), 1);
  await screenshot("picker");
  const [handle] = (await dialog().locator(".choice").innerText()).split(" ");
  await page.keyboard.press("Enter");
  await card("Follows").getByRole("link", { name: handle }).waitFor();
  assert.equal(await dialog().count(), 0);

  await click("Pick Follows");
  await page.keyboard.type("stone 19");
  await eventually(() => dialog().locator(".choice").count(), 11);
  const [second] = (await dialog().locator(".choice").nth(1).innerText()).split(" ");
  for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await card("Follows").getByRole("link", { name: second }).waitFor();
});

test("a handle is found with the first answer, however many names there are", async () => {
  order("Crowd");
  await total("300,210");
  const listings = [];
  page.on("response", async (response) => {
    const question = response.request().postDataJSON();
    if (question?.search === "200000v0") listings.push(await response.json());
  });
  await type("Go to a name or a handle", "200000v0");
  await see("200000v0", page.locator(".detail h2"));
  assert.deepEqual(
    listings.map(({ rows }) => rows.length),
    [1],
  );
});

test("a long label is shown whole wherever it appears", async () => {
  const isCutOff = (element) => {
    const hides = getComputedStyle(element).overflowX !== "visible" && !element.matches("input, select, svg");
    const isOutside = element.getBoundingClientRect().right > innerWidth + 1;
    return isOutside || (hides && element.scrollWidth > element.clientWidth + 1);
  };
  const check = async (name) => {
    await see("OfTheColumnsOfThePage", page.locator("main"));
    await screenshot(`long-${name}`);
    const cutOff = await page.evaluate(
      `[...document.querySelectorAll("#app *")].filter(${isCutOff}).map((own) => own.className)`,
    );
    assert.deepEqual(cutOff, [], name);
  };
  await choose("Llanfair");
  await type(/^AComponent.* a_field/, "1");
  await button(/^Undo edit/).waitFor();
  await check("entities");
  await open("Memory");
  await check("memory");
});

test("a run-time type is shown with its definition, and leads to its entities", async () => {
  await open("Definitions");
  await see("mod.poison", card("Poison"));
  await see("It comes from a mod.", card("Poison"));
  assert.deepEqual(await card("Poison").locator("td").allInnerTexts(), [
    "turns",
    "u8",
    "3",
    "kind",
    "String",
    '"weak"',
  ]);
  await screenshot("definitions");
  await open("1 entity");
  await listed("1 entity");
  await page.locator(".row a").click();
  await see("run-time", card("Poison"));
  await type("Poison turns", "9");
  await see("Undo edit Poison");
  await screenshot("defined");
});

test("an observer is listed with its event and what it writes", async () => {
  await open("Pipeline");
  const row = page.locator("tr.observer", { hasText: "count_curse" });
  await see("Add<Cursed>", row);
  await see("Curses", row.locator(".writes"));
  await see("was not called", row);
  await row.hover();
  await screenshot("observers");
});

test("a server's clients are shown with their round trips and their bytes by type", async () => {
  order("Serve");
  await open("Clients");
  await eventually(() => page.locator("main .card").count(), 2);
  const figure = (label) => page.locator(".figure", { hasText: label }).last().locator(".mono").innerText();
  await eventually(
    () => figure("Round trip"),
    (text) => /^\d\.\d ticks$/.test(text),
  );
  const [bodies, names] = [Number(await figure("Bytes of Body")), await figure("Bytes of Name")];
  await eventually(
    () => figure("Bytes of Body"),
    (now) => now > bodies,
  );
  assert.equal(await figure("Bytes of Name"), names);
  await screenshot("clients");
});
