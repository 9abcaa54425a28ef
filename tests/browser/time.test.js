// Pausing, stepping and looking back, in a world small enough for every frame to be kept.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  card,
  choose,
  click,
  dialog,
  eventually,
  field,
  frame,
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

const label = (text) => see(text, page.locator(".frame-number"));

async function step(what, expected) {
  await click(what);
  await label(expected);
}

async function notchBack(expected) {
  await field("Rewind").press("ArrowLeft");
  await label(expected);
}

test("looking back from a running game keeps the present", async () => {
  await open("Resources");
  const paused = await pause();
  await step("Step frame", `Paused at frame ${paused + 1}`);
  await click("Resume");
  const seen = await eventually(frame, (now) => now > paused + 20);
  await field("Rewind").fill("0");
  await label("Looking back");
  await click("Back to the present");
  await label("Paused at");
  assert.ok((await frame()) >= seen);
  assert.equal(await number("Clock"), await frame());
});

test("steps through systems are kept and labelled, and a half-run frame can be returned to", async () => {
  await choose("Dolly");
  const paused = await pause();
  for (const system of ["tick", "walk", "rest"])
    await step("Step system", `frame ${paused + 1}, unfinished after ${system}`);
  await step("Step system", new RegExp(`^Paused at frame ${paused + 1}$`));
  await step("Step system", `frame ${paused + 2}, unfinished after tick`);
  await notchBack(new RegExp(`^Looking back at frame ${paused + 1}$`));
  await notchBack(`frame ${paused + 1}, unfinished after rest`);
  await step("Back to the present", `Paused at frame ${paused + 2}, unfinished after tick`);
  await step("Step frame", new RegExp(`^Paused at frame ${paused + 2}$`));
  await shows("Body steps", String(paused + 2));
});

test("an edit outlasts looking back, and one in the past drops the abandoned run", async () => {
  await open("Resources");
  const paused = await pause();
  for (const ahead of [1, 2]) await step("Step frame", `Paused at frame ${paused + ahead}`);
  await type("Clock", "500000");
  await see("Undo edit Clock");
  await notchBack(`Looking back at frame ${paused + 1}`);
  await shows("Clock", String(paused + 1));
  await click("Back to the present");
  await shows("Clock", "500000");

  await notchBack(`Looking back at frame ${paused + 1}`);
  await notchBack(`Looking back at frame ${paused}`);
  await type("Clock", "9000");
  await see("drops the 2 later moments", dialog());
  await click("Go ahead");
  await label(`Paused at frame ${paused}`);
  for (const ahead of [1, 2, 3]) await step("Step frame", `Paused at frame ${paused + ahead}`);
  await notchBack(`Looking back at frame ${paused + 2}`);
  await shows("Clock", "9002");
});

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

test("it says which system wrote a value, and runs a frame again where it must", async () => {
  await choose("Dolly");
  const paused = await pause();
  await click("Who wrote this?", card("Name"));
  await see(`No system changed it in frame ${paused}`);
  await click("Who wrote this?", card("Body"));
  await see(new RegExp(`^walk \\(steps: ${paused - 1},.* → \\(steps: ${paused},`), card("Body"));

  for (const ahead of [1, 2]) await step("Step frame", `Paused at frame ${paused + ahead}`);
  await notchBack(`Looking back at frame ${paused + 1}`);
  await see("It can be written by walk, rest.");
  await click(/^Run this frame again/);
  await see(new RegExp(`^walk \\(steps: ${paused},`), card("Body"));
});
