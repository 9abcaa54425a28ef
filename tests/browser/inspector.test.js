// Drives the page of the `inspector` example, which must have been built in release mode.
// CHROMIUM names the browser, if it is not `chromium` on the PATH.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { after, before, test } from "node:test";
import { chromium } from "playwright-core";

let game, browser, page, url;
const complaints = [];

before(async () => {
  const target = JSON.parse(execFileSync("cargo", ["metadata", "--no-deps", "--format-version=1"])).target_directory;
  game = spawn(`${target}/release/examples/inspector`);
  const [line] = await once(createInterface(game.stderr), "line");
  url = line.replace("inspector: ", "");
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"]).toString().trim();
  browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  page = await browser.newPage({ viewport: { width: 1280, height: 760 } });
  page.setDefaultTimeout(15_000);
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("request", (request) => new URL(request.url()).origin === new URL(url).origin || complaints.push(request.url()));
  await page.goto(url);
});

after(async () => {
  await browser?.close();
  game?.kill();
});

const click = (name, scope = page) => scope.getByRole("button", { name, exact: true }).click();
const card = (name) => page.getByRole("region", { name, exact: true });
const open = (tab) => page.getByRole("link", { name: tab, exact: true }).click();
const see = (text, scope = page) => scope.getByText(text).first().waitFor();
const filter = (name) => page.locator(".filter", { hasText: name }).click();
const pick = (row) => page.locator(".row").nth(row).click();
const clock = async () => Number((await card("Clock").locator("pre").innerText()).slice(1, -1));
const shoot = (name) => process.env.SCREENSHOTS && page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png` });

test("a million entities are paged and filtered", async () => {
  await see("1,000,005 entities", page.locator(".list"));
  await click("Last page");
  await see("20,001 / 20,001");
  assert.equal(await page.locator(".row").count(), 5);
  await filter("Name");
  await see(/^5 entities/);
  await filter("Follows");
  await see(/^4 entities/);
  await filter("Follows");
  await see(/^1 entity/);
  await filter("Follows");
  await see(/^5 entities/);
});

test("values are live text under their metadata, and entities in them are links", async () => {
  await pick(3);
  await see('"<b>Thistle</b>"', card("Name"));
  await see("<b>Thistle</b>", page.locator(".row.selected"));
  await see("has Follows, which is excluded");
  await see("What the shepherd calls it.", card("Name"));
  assert.equal(await card("Name").evaluate((card) => getComputedStyle(card).borderLeftColor), "rgb(242, 189, 92)");
  const position = await card("Position").locator("pre").innerText();
  await card("Position").locator("pre", { hasNotText: position }).waitFor();
  await shoot("entities");

  await card("Follows").getByRole("link", { name: "0v0" }).click();
  await see('"Dolly"');
  assert.equal(await page.getByText("Earmark").count(), 0);
  await page.locator(".ends a").first().click();
  await see('"Bramble"');
});

test("it says why a system doesn't match", async () => {
  await pick(4);
  await see("has Asleep, which is excluded", page.locator(".verdict", { hasText: /^.follow/ }));
  await click("Remove", card("Asleep"));
  await page.locator(".verdict.holds", { hasText: /^.follow/ }).waitFor();
});

test("a bad edit gets a message, and a good one sticks", async () => {
  await click("Edit", card("Name"));
  await page.getByLabel("New value").fill("(12)");
  await click("Apply");
  await see("this is not a `Name`", page.getByRole("alert"));
  await click("Cancel");
  await see('"Dozy"');
  await click("Edit", card("Name"));
  await page.getByLabel("New value").fill('("Wakeful")');
  await page.keyboard.press("Enter");
  await see('"Wakeful"', card("Name").locator("pre"));
  await shoot("edited");
  await click("Despawn");
  await see("is not alive");
  await see(/^4 entities/);
});

test("the pipeline shows its systems, and one can be switched off", async () => {
  await open("Pipeline");
  const row = page.getByRole("row", { name: /grow/ });
  await see("1,000,000", row);
  await see(/[1-9].* [µm]s/, row);
  await see("Grass", row);
  await page.locator(".chart path.busy").waitFor();
  await shoot("pipeline");
  await page.getByLabel("Run wander").click();
  await page.locator("tr.off", { hasText: "wander" }).waitFor();
});

test("time can be paused, stepped and rewound", async () => {
  await click("Pause");
  await see("Paused at");
  await click("Step system");
  await see("paused after", page.getByRole("row", { name: /tick/ }));
  await click("Step frame");
  await page.getByText("paused after").waitFor({ state: "detached" });

  await open("Resources");
  const paused = await clock();
  await click("Step frame");
  await see(`(${paused + 1})`, card("Clock"));
  await shoot("resources");
  await page.getByLabel("Rewind").fill("0");
  await card("Clock").locator("pre", { hasNotText: `(${paused + 1})` }).waitFor();
  assert.ok((await clock()) <= paused);

  await click("Edit", card("Clock"));
  await page.getByLabel("New value").fill("(9000000)");
  await click("Apply");
  await click("Resume");
  await see(/\(90000[1-9]\d\)/, card("Clock"));
});

test("memory is listed by pool, largest first", async () => {
  await open("Memory");
  await see(/Position.*MiB/, page.locator("tbody tr").first());
  await shoot("memory");
});

test("the page fetches nothing else, throws nothing, and notices the game's end", async () => {
  assert.deepEqual(complaints, []);
  game.kill();
  await see("Not connected");
});
