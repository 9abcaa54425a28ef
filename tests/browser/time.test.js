// Pausing, stepping and looking back, in a world small enough for every frame to be kept.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import {
  card,
  choose,
  click,
  dialog,
  eventually,
  field,
  frame,
  game,
  inspect,
  notchBack,
  number,
  open,
  order,
  page,
  pause,
  position,
  screenshot,
  see,
  shows,
  step,
  total,
  type,
} from "./harness.js";

inspect("browser_game");

test("looking back from a running game keeps the present", async () => {
  await open("Resources");
  const paused = await pause();
  await step("Step frame", `Paused at frame ${paused + 1}`);
  await click("Resume");
  const seen = await eventually(frame, (now) => now > paused + 20);
  await field("Rewind").press("Home");
  await position("Looking back");
  await click("Back to the present");
  await position("Paused at");
  assert.ok((await frame()) >= seen);
  assert.equal(await number("Clock"), await frame());
});

test("steps through systems are kept and labelled, and a half-run frame can be returned to", async () => {
  await choose("Dolly");
  const paused = await pause();
  for (const system of ["tick", "walk", "rest", "turn_tide", "erode"]) {
    await step("Step system", `frame ${paused + 1}, unfinished after ${system}`);
  }
  // `plan` runs in one frame of 30.
  const ended = `^Paused at frame ${paused + 1}$`;
  await step("Step system", new RegExp(`${ended}|unfinished after plan$`));
  const last = (await page.getByText("unfinished after plan").count()) ? "plan" : "erode";
  if (last === "plan") await step("Step system", new RegExp(ended));
  await step("Step system", `frame ${paused + 2}, unfinished after tick`);
  await notchBack(new RegExp(`^Looking back at frame ${paused + 1}$`));
  await notchBack(`frame ${paused + 1}, unfinished after ${last}`);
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
  await position(`Paused at frame ${paused}`);
  for (const ahead of [1, 2, 3]) await step("Step frame", `Paused at frame ${paused + ahead}`);
  await notchBack(`Looking back at frame ${paused + 2}`);
  await shows("Clock", "9002");
});

test("a past frame is drawn as it was, and nothing writes to it", async () => {
  await open("Resources");
  await eventually(frame, (now) => now > 20);
  await pause();
  await field("Rewind").press("Home");
  await position("Looking back");
  const rounds = async () => [await number("Rounds drawn"), await number("Rounds looped")];
  const first = await rounds();
  await page.waitForTimeout(700);
  assert.deepEqual(await rounds(), first);
  await screenshot("past");
  await open("Screen");
  await see(new RegExp(`^${first[0]}$`), card("Window"));

  await click("Back to the present");
  await open("Resources");
  const drawn = await shows("Rounds drawn", (now) => now > first[0]);
  await shows("Rounds drawn", (now) => now > drawn);
});

test("the process stays within the limit with large Vecs, and the Memory tab shows what it holds", async () => {
  const MiB = 1024 ** 2;
  const status = (name) => readFileSync(`/proc/${game.pid}/status`, "utf8").match(`${name}:\\s+(\\d+)`)[1] * 1024;
  await open("Memory");
  const before = status("VmRSS");
  order("Swell");
  await total(215);
  await eventually(
    () => status("VmHWM") - before,
    (growth) => growth > 150 * MiB,
  );
  const swollen = await frame();
  // Snapshots of all these frames would take another 1,000 MiB.
  await eventually(frame, (now) => now > swollen + 200);
  await pause();
  for (let steps = 0; steps < 3; steps++) await step("Step frame", `Paused at frame ${(await frame()) + 1}`);
  const growth = status("VmHWM") - before - 5 * MiB;
  assert.ok(growth < 256 * MiB, `it has grown by ${growth / MiB} MiB`);

  const title = await page.locator("h2").innerText();
  const [process, inspector] = [/^([\d.]+) MiB/, /([\d.]+) MiB in the inspector/].map(
    (part) => title.match(part)[1] * MiB,
  );
  assert.ok(Math.abs(process / status("VmRSS") - 1) < 0.1, title);
  assert.ok(Math.abs(inspector / (status("VmRSS") - before) - 1) < 0.15, title);
  await screenshot("memory-full");
  await field("Rewind").press("Home");
  await position("Looking back");
});
