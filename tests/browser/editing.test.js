// Changing a game, and taking it back.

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
  frame,
  gone,
  inspect,
  number,
  open,
  page,
  pause,
  see,
  shows,
  type,
} from "./harness.js";

inspect("browser_game");

const undo = () => click(/^Undo/);
const total = (text) => see(text, page.locator(".status"));

test("a double click removes one component, and that can be undone", async () => {
  await choose("Dozy");
  const box = await button("Remove", card("Asleep")).boundingBox();
  const where = [box.x + box.width / 2, box.y + box.height / 2];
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

test("a despawn names the children that it takes, and undo brings back the same handles", async () => {
  await choose("Dolly");
  await click("Despawn");
  await see("This also despawns 2 other entities: Clover, <b>0v0</b>.", dialog());
  await page.keyboard.press("Escape");
  await gone(dialog());
  await total("206 entities");
  await click("Despawn");
  await click("Go ahead");
  await total("203 entities");
  await click(/^Undo despawn 0v0 \(back to frame/);
  await total("206 entities");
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
  await total("205 entities");
  await undo();
  await shows("Name", "Stone 7");
});

test("each kind of field has its control, and each edit its undo", async () => {
  await choose("Clover");
  await type("Body mass", "62.5");
  await see("Undo edit Body");
  await field("Body is_tame").click();
  await field("Body mood").selectOption("Cross");
  await click("Pick Follows");
  await field("A name or a handle").fill("doz");
  await click(/Dozy/, dialog());
  await type("Name", 'A "b" \\ 3v0');
  await see('A "b" \\ 3v0', page.locator(".detail h2"));
  await page.reload();
  await shows("Body mass", "62.5");
  await shows("Body mood", "Cross");
  assert.ok(await field("Body is_tame").isChecked());
  assert.notEqual(await card("Follows").getByRole("link").innerText(), "0v0");

  for (const restored of [
    () => shows("Name", "Clover"),
    () => see("0v0", card("Follows")),
    () => shows("Body mood", "Calm"),
    () => eventually(() => field("Body is_tame").isChecked(), false),
    () => shows("Body mass", "50.0"),
  ]) {
    await undo();
    await restored();
  }
  assert.ok(await button("Undo").isDisabled());
});

test("a variant with data asks for it", async () => {
  await choose("Dozy");
  await field("Body mood").selectOption("Hungry");
  await shows("New value", "Hungry()");
  await type("New value", "Hungry(3)");
  await shows("Body mood 0", "3");
});

test("a number is dragged as one edit, or stepped with the arrow keys", async () => {
  await choose("Dozy");
  const box = await card("Body").getByText("steps").boundingBox();
  await page.mouse.move(box.x + 5, box.y + 5);
  await page.mouse.down();
  await page.mouse.move(box.x + 25, box.y + 5);
  await shows("Body steps", "5");
  await page.mouse.move(box.x + 45, box.y + 5);
  await shows("Body steps", "10");
  await page.mouse.up();
  await undo();
  await shows("Body steps", "0");
  await field("Body steps").press("ArrowUp");
  await see("Undo edit Body");
  await page.reload();
  await shows("Body steps", "1");
});

test("an edit as text keeps what the game wrote meanwhile, and so does its undo", async () => {
  await choose("Dolly");
  await click("Edit", card("Body"));
  const [text, began] = [await field("New value").inputValue(), await frame()];
  await eventually(frame, (now) => now > began + 30);
  await type("New value", text.replace("50.0", "7"));
  await shows("Body mass", "7.0");
  await undo();
  await shows("Body mass", "50.0");
  assert.equal(await pause(), await number("Body steps"));
});

test("a mistake in text is refused in plain words, and a handle needs no quotes", async () => {
  await choose("Clover");
  const mistakes = [
    ["Body", "(steps: 1, mass: 1, is_tame: true, mood: Calm, mas: 2)", "the nearest is mass"],
    ["Body", "(steps: 1, mass: 1e99, is_tame: true, mood: Calm)", "1e99 is out of range"],
    ["Body", "(steps: 1, mass: 1, is_tame: true, mood: 7)", "it takes a variant, not 7"],
    ["Follows", "(9999v0)", "there is no entity 9999v0"],
  ];
  for (const [name, text, cause] of mistakes) {
    await click("Edit", card(name));
    await type("New value", text);
    await see(cause, page.getByRole("alert"));
    assert.doesNotMatch(await page.getByRole("alert").innerText(), /r#|is_alive/);
    await click("Cancel");
  }
  assert.ok(await button("Undo").isDisabled());
  const own = await page.locator(".detail h2 .entity").innerText();
  await click("Edit", card("Follows"));
  await type("New value", `(${own}) // it's me`);
  await card("Follows").getByRole("link", { name: own }).waitFor();
});

test("an edit that would reset skipped fields says so first", async () => {
  await choose("Scout");
  await type("Route length", "4");
  await see("fields that serde skips", dialog());
  await click("Go ahead");
  await see("Undo edit Route");
});

test("components are added, and entities spawned, cloned and disabled", async () => {
  await choose("Clover");
  await click("Add…");
  await field("Component").selectOption("Wings");
  await shows("Value", "(span: 0.0)");
  await field("Value").fill("(span: x)");
  await click("Add");
  await see("it takes a number, not x", dialog());
  await field("Value").fill("(span: 2)");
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
  await total("208 entities");
  await click("Spawn…");
  await click("sleeper");
  await shows("Name", "Dozy");
  await click("Spawn…");
  await field("Component").selectOption("Brave");
  await shows("Value", "()");
  await click("Spawn");
  await total("210 entities");
  for (const left of [209, 208, 206]) {
    await undo();
    await total(`${left} entities`);
  }
});
