// Changing values.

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
  field,
  frame,
  inspect,
  number,
  order,
  page,
  pause,
  see,
  select,
  shows,
  type,
  undo,
  write,
} from "./harness.js";

inspect("browser_game");

test("each kind of field has its control, and each edit its undo", async () => {
  await choose("Clover");
  await type("Body mass", "62.5");
  await see("Undo edit Body");
  await field("Body is_tame").click();
  await select("Body mood", "Cross");
  await click("Pick Follows");
  await write("A name or a handle", "doz");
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
  await select("Body mood", "Hungry");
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
    ["Body", "(steps: 1, mass: 1", "is missing at the end"],
    ["Body", "(steps: 1)", "mass"],
    ["Body", "(steps: -1, mass: 1, is_tame: true, mood: Calm)", "out of range"],
    ["Follows", "(9999v0)", "there is no entity 9999v0"],
  ];
  for (const [name, text, cause] of mistakes) {
    await click("Edit", card(name));
    await type("New value", text);
    await see(cause, page.getByRole("alert"));
    assert.doesNotMatch(await page.getByRole("alert").innerText(), /r#|is_alive|Expected|invalid type|\d:\d/);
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

async function wares() {
  const boxes = await card("Pack")
    .getByLabel(/^Pack wares \d+$/)
    .all();
  const numbers = await Promise.all(boxes.map(async (box) => Number(await box.inputValue())));
  return numbers.sort((first, second) => first - second).join(" ");
}

test("an edit of a set, and its undo, change only the element that was meant", async () => {
  await choose("Pedlar");
  await type("Pack wares 7", "70");
  await eventually(wares, "1 2 3 4 5 6 8 9 10 11 12 70");
  await type("Pack wares 2", "20");
  await eventually(wares, "1 3 4 5 6 8 9 10 11 12 20 70");
  await type("Pack wares 3", "4");
  await see("has 4 already", page.getByRole("alert"));
  await undo();
  await eventually(wares, "1 2 3 4 5 6 8 9 10 11 12 70");
  await undo();
  await eventually(wares, "1 2 3 4 5 6 7 8 9 10 11 12");
});

test("an edit follows its element, if the list shifts while it is typed", async () => {
  await choose("Pedlar");
  await write("Pack errands 1", "77");
  order("Errand");
  await shows("Pack errands 3", "30");
  await page.keyboard.press("Enter");
  await shows("Pack errands 2", "77");
  await shows("Pack errands 1", "10");
});

test("an unknown field is refused in a type with `tag` or `flatten`", async () => {
  await choose("Pedlar");
  for (const [known, unknown] of [
    ["range", "reach"],
    ["coins", "gold"],
  ]) {
    await click("Edit", card("Pack"));
    const text = await field("New value").inputValue();
    await type(
      "New value",
      text.replace(new RegExp(`"?${known}"?:`), (entry) => `${entry.replace(known, unknown)} 1, ${entry}`),
    );
    await see(unknown, page.getByRole("alert"));
    await click("Cancel");
  }
  assert.ok(await button("Undo").isDisabled());
});

test("a click on a number's label changes nothing, even with an unsteady hand", async () => {
  await choose("Pedlar");
  const [x, y] = await centreOf(card("Pack").getByText("precision"));
  await page.mouse.move(x, y);
  await page.mouse.down();
  await page.mouse.move(x + 1, y + 1);
  await page.mouse.up();
  const clicked = await frame();
  await eventually(frame, (now) => now > clicked + 15);
  assert.equal(await field("Pack precision").inputValue(), "0.123456789");
  assert.ok(await button("Undo").isDisabled());
});

test("a box stands still while it is typed in, and follows the game again after Enter", async () => {
  await choose("Dolly");
  await write("Body steps", "5000");
  const typed = await frame();
  await eventually(frame, (now) => now > typed + 15);
  assert.equal(await number("Body steps"), 5000);
  await page.keyboard.press("Enter");
  await shows("Body steps", (steps) => steps > 5020);
});
