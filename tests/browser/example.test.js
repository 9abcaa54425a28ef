// The `inspector` example, with its million entities. SCREENSHOTS names a folder for pictures of every view.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  button,
  card,
  choose,
  click,
  eventually,
  field,
  filter,
  frame,
  inspect,
  number,
  open,
  page,
  pause,
  screenshot,
  see,
  shows,
  url,
} from "./harness.js";

inspect("inspector");

test("a million entities are paged, filtered and searched", async () => {
  await filter("Grass");
  await see("1,000,000 entities", page.locator(".total"));
  await click("Last page");
  await see("20,000 / 20,000");
  await filter("Grass");
  await choose("Clover Brook");
  await shows("Sheep age", (age) => age > 1800);
});

test("a large world is kept while it runs, and can be rewound", async () => {
  await open("Resources");
  await eventually(
    () => field("Rewind").getAttribute("max"),
    (last) => last >= 5,
  );
  await field("Rewind").press("Home");
  await see("Looking back");
  assert.equal(await number("Clock"), await frame());
});

test("no view is wider than its window", async () => {
  await filter("Sheep");
  await eventually(frame, (now) => now > 200);
  await page.locator(".row", { hasText: "Follows" }).first().click();
  await field("Plot Position x").click();
  await pause();
  await click("Who wrote this?", card("Position"));
  await see("follow", page.locator(".writers"));
  const views = {
    entities: async () => {},
    resources: () => open("Close").then(() => open("Resources")),
    pipeline: () => open("Pipeline"),
    memory: () => open("Memory"),
    tree: async () => {
      await page.goto(`${url}#tree=true`);
      await button(/^Children of/)
        .first()
        .click();
    },
    dialog: () => click("Spawn…"),
  };
  for (const [name, show] of Object.entries(views)) {
    await show();
    for (const width of [640, 960, 1440]) {
      await page.setViewportSize({ width, height: 800 });
      await page.waitForTimeout(400);
      const overflowing = await page
        .locator("html, main, .pane, .list, footer, .top")
        .evaluateAll((all) =>
          all.filter((part) => part.scrollWidth > part.clientWidth + 1).map((part) => part.className || part.localName),
        );
      await screenshot(`${name}-${width}`);
      assert.deepEqual(overflowing, [], `${name} at ${width} px`);
    }
  }
});
