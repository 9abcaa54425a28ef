// Adding and removing things, and taking that back.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  button,
  card,
  centreOf,
  choose,
  click,
  dialog,
  eventually,
  frame,
  gone,
  inspect,
  number,
  open,
  order,
  page,
  screenshot,
  see,
  select,
  shows,
  total,
  undo,
  write,
} from "./harness.js";

inspect("browser_game");

test("a double click removes one component, and that can be undone", async () => {
  await choose("Dozy");
  const where = await centreOf(button("Remove", card("Asleep")));
  await page.mouse.click(...where);
  await gone(card("Asleep"));
  assert.equal(await page.evaluate(([x, y]) => document.elementFromPoint(x, y).textContent, where), "Remove");
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await page.locator(".verdict.holds", { hasText: "walk" }).waitFor();
  await click("Undo remove Asleep");
  await see("has Asleep, which is excluded");
  assert.equal(await card("Body").count(), 1);
});

test("a despawn names the children that it takes, and its undo asks before it rewinds the game", async () => {
  await choose("Dolly");
  await click("Despawn");
  await see("This also despawns 2 other entities: Clover, <b>0v0</b>.", dialog());
  await page.keyboard.press("Escape");
  await gone(dialog());
  await total(210);
  await click("Despawn");
  await click("Go ahead");
  await total(207);
  await click("Undo despawn 0v0");
  await see("This takes the whole game back", dialog());
  await click("Cancel");
  const declined = await frame();
  await eventually(frame, (now) => now > declined);
  await total(207);
  await undo();
  await click("Rewind");
  await total(210);
  await choose("Clover");
  await card("Follows").getByRole("link", { name: "0v0" }).click();
  await shows("Name", "Dolly");
});

test("removing a resource that systems need says so, pauses, and can be undone", async () => {
  await open("Resources");
  await click("Remove", card("Clock"));
  await see("Clock is used by tick", dialog());
  await click("Go ahead");
  await gone(card("Clock"));
  await undo();
  const clock = await number("Clock");
  await click("Resume");
  await shows("Clock", (now) => now > clock);
});

test("removing the last component says that the entity will go", async () => {
  await choose("Stone 7");
  await click("Remove", card("Name"));
  await see("last component", dialog());
  await click("Go ahead");
  await total(209);
  await undo();
  await click("Rewind");
  await shows("Name", "Stone 7");
});

test("components are added, and entities spawned, cloned and disabled", async () => {
  await choose("Clover");
  await click("Add…");
  await select("Component", "Wings");
  await shows("Value", "(span: 0.0)");
  await write("Value", "(span: x)");
  await click("Add");
  await see("it takes a number, not x", dialog());
  await write("Value", "(span: 2)");
  await click("Add");
  await shows("Wings span", "2.0");
  await undo();
  await gone(card("Wings"));

  await click("Disable");
  await see("This also disables 1 other entity", dialog());
  await click("Go ahead");
  await see("is disabled", page.locator(".verdict"));
  await undo();
  await button("Disable").waitFor();

  await click("Clone");
  await total(212);
  await click("Spawn…");
  await click("sleeper");
  await shows("Name", "Dozy");
  await click("Spawn…");
  await select("Component", "Brave");
  await shows("Value", "()");
  await click("Spawn");
  await total(214);
  for (const left of [213, 212, 210]) {
    await undo();
    await total(left);
  }
});

const chosenHandle = () => page.locator(".detail h2 .entity").innerText();

test("the dialog of a despawn keeps up with the game", async () => {
  await choose("Dolly");
  await click("Despawn");
  await see("This also despawns 2 other entities", dialog());
  order('Lamb("0v0")');
  await see(/This also despawns 3 other entities: .*Newborn/, dialog());
  await screenshot("despawn");
  await click("Go ahead");
  await total(207);
});

test("undoing a spawn first names the children that the entity has gained", async () => {
  await choose("Dozy");
  const original = await chosenHandle();
  await click("Clone");
  const copy = await eventually(chosenHandle, (handle) => handle !== original);
  order(`Lamb("${copy}")`);
  await total(212);
  await undo();
  await see("This also despawns 1 other entity: Newborn.", dialog());
  await click("Undo", dialog());
  await total(210);
});

test("undoing Add says that what a hook did would stay, and offers to take that back too", async () => {
  await choose("Dozy");
  await click("Add…");
  await select("Component", "Cursed");
  await shows("Value", "()");
  await click("Add");
  await card("Cursed").waitFor();
  await open("Resources");
  await shows("Curses", "1");
  await undo();
  await see("What they did for the edit stays", dialog());
  await screenshot("undo");
  await click("Rewind");
  await shows("Curses", "0");
  await open("Entities");
  await card("Brave").waitFor();
  assert.equal(await card("Cursed").count(), 0);
});

test("a component that leaves only transient ones is announced as the last", async () => {
  await choose("Ghost");
  await click("Remove", card("Name"));
  await see("the entity will be despawned", dialog());
  await see("Undo will not bring back what is transient: Glow", dialog());
  await click("Go ahead");
  await total(209);
});
