// Plots, writers, times and verdicts: each is true of the frame that is shown, or says that it is not known.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  card,
  choose,
  click,
  eventually,
  field,
  frame,
  inspect,
  notchBack,
  open,
  order,
  page,
  pause,
  screenshot,
  see,
  step,
  total,
  type,
} from "./harness.js";

inspect("browser_game");

const writers = (name) => card(name).locator(".writers");
const changes = async (name) => (await writers(name).locator(".change").allTextContents()).join("; ");

function seconds(text) {
  const [, amount, unit] = text.match(/([\d.]+) (ns|µs|ms|s)/);
  return amount * { ns: 1e-9, µs: 1e-6, ms: 1e-3, s: 1 }[unit];
}

test("a number is plotted over frames from before it was chosen", async () => {
  await choose("Dolly");
  const began = await frame();
  await eventually(frame, (now) => now > began + 20);
  const paused = await pause();
  await field("Plot Body steps").click();
  const range = new RegExp(`^(\\d+) to ${paused}, in frames \\1 to ${paused}$`);
  await eventually(
    async () => Number((await card("Plot").locator(".faint").innerText()).match(range)?.[1] ?? Infinity),
    (first) => first <= began + 10,
  );
  await click("Step frame");
  await see(`to ${paused + 1}, in frames`, card("Plot"));
});

test("a plot says which frames it lacks, and draws no line through them", async () => {
  await choose("Dolly");
  order("Hurry");
  await field("Plot Body steps").click();
  const began = await frame();
  await eventually(frame, (now) => now > began + 60);
  await see(/only \d+ of the \d+ frames/, card("Plot"));
  const line = await card("Plot").locator("path.line").getAttribute("d");
  assert.ok(line.match(/M/g).length > 10, line);
  await screenshot("plot");
});

test("it says which system wrote a value, and runs a frame again where it must", async () => {
  await choose("Dolly");
  const paused = await pause();
  await click("Who wrote this?", card("Name"));
  await see(`Nothing changed it in frame ${paused}`);
  await click("Who wrote this?", card("Body"));
  await eventually(() => changes("Body"), `walk steps: ${paused - 1} → ${paused}`);

  for (const ahead of [1, 2]) await step("Step frame", `Paused at frame ${paused + ahead}`);
  await notchBack(`Looking back at frame ${paused + 1}`);
  await see("It can be written by walk, rest,");
  await screenshot("writers-unknown");
  await click(/^Run this frame again/);
  await eventually(() => changes("Body"), `walk steps: ${paused} → ${paused + 1}`);
});

test("an edit is named as a writer, after the systems of its frame", async () => {
  await choose("Dolly");
  const paused = await pause();
  await click("Who wrote this?", card("Body"));
  await type("Body mass", "7");
  await eventually(() => changes("Body"), `walk steps: ${paused - 1} → ${paused}; Your edit mass: 50.0 → 7.0`);
  await screenshot("writers");
});

test("the writers of a state, and of the far end of a large value, are named", async () => {
  await choose("Hill");
  await pause();
  await click("Who wrote this?", card("Heights"));
  await eventually(() => changes("Heights"), "erode changed a part that is not shown");
  await open("Resources");
  await click("Who wrote this?", card("State<Tide>"));
  const both = /^The change of state (\w+), next (\w+) → \2; turn_tide \2 → \2, next \1$/;
  await eventually(
    () => changes("State<Tide>"),
    (text) => both.test(text),
  );
});

test("the time in systems counts a system that seldom runs only when it does", async () => {
  await open("Pipeline");
  const began = await frame();
  await eventually(frame, (now) => now > began + 65);
  await pause();
  const [, mean, worst] = (await page.getByText("In systems").innerText()).match(/: (.+) mean, (.+) worst/);
  // `plan` sleeps for 20 ms in every 30th frame, and the others do next to nothing.
  assert.ok(seconds(worst) >= 0.02, worst);
  assert.ok(seconds(mean) < seconds(worst) / 8, `${mean} against ${worst}`);
});

test("the matches are those of the frame that is shown", async () => {
  await open("Pipeline");
  const matched = () =>
    page
      .getByRole("row", { name: /^Run walk/ })
      .locator(".matched")
      .innerText();
  await eventually(matched, "2");
  const paused = await pause();
  await step("Step frame", `Paused at frame ${paused + 1}`);
  order('Lamb("0v0")');
  await total(211);
  assert.equal(await matched(), "2");
  await step("Step frame", `Paused at frame ${paused + 2}`);
  assert.equal(await matched(), "3");
  await notchBack(`Looking back at frame ${paused + 1}`);
  assert.equal(await matched(), "2");
});

test("each system has one verdict, which says whether it has run", async () => {
  await choose("Dozy");
  let paused = await pause();
  const verdict = (name) => page.locator(".verdict", { has: page.locator("b", { hasText: name }) });
  const names = await page.locator(".verdict b").allInnerTexts();
  assert.deepEqual(names.toSorted(), ["erode", "flock › rest", "flock › walk", "plan"]);
  assert.equal(await verdict("plan").locator(".aspect").count(), 1);
  await see("has Asleep, which is excluded", verdict("walk"));
  await see("ran in this frame", verdict("rest"));
  // It runs in one frame of 30.
  if (await verdict("plan").getByText("ran in this frame").count())
    await step("Step frame", `Paused at frame ${++paused}`);
  await see("did not run in this frame", verdict("plan"));
});
