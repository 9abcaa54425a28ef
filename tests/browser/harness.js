// Starts a game and a page for each test. The examples `inspector` and `browser_game` must have been built in release mode.
// EXAMPLES names their folder, if it is another, as for a debug build.
// CHROMIUM names the browser, if it is not `chromium` on the PATH.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { after, afterEach, before, beforeEach } from "node:test";
import { chromium } from "playwright-core";

export let game, page, url;
let browser, complaints;

const target = () =>
  JSON.parse(execFileSync("cargo", ["metadata", "--no-deps", "--format-version=1"])).target_directory;
const examples = process.env.EXAMPLES ?? `${target()}/release/examples`;

export async function start(example, port = 0) {
  game = spawn(`${examples}/${example}`, [String(port)]);
  const [line] = await once(createInterface(game.stderr), "line");
  url = line.replace("inspector: ", "");
}

export async function stop() {
  if (game.kill("SIGKILL")) await once(game, "exit");
}

export function inspect(example) {
  before(async () => {
    const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"]).toString().trim();
    browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  });
  beforeEach(async () => {
    await start(example);
    page = await browser.newPage({ viewport: { width: 1440, height: 800 } });
    page.setDefaultTimeout(Number(process.env.PATIENCE_MS ?? 20_000));
    complaints = [];
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on(
      "request",
      (request) => new URL(request.url()).origin === new URL(url).origin || complaints.push(request.url()),
    );
    await page.goto(url);
    await page.locator(".row").first().waitFor();
  });
  afterEach(async () => {
    await page.close();
    await stop();
    assert.deepEqual(complaints, [], "the page threw, or fetched something from elsewhere");
  });
  after(() => browser?.close());
}

export const button = (name, scope = page) => scope.getByRole("button", { name, exact: typeof name === "string" });
export const click = (name, scope) => button(name, scope).click();
export const card = (name) => page.getByRole("region", { name, exact: true });
export const field = (name) => page.getByLabel(name, { exact: true }).and(page.locator(":not(section)"));
export const open = (tab) => page.getByRole("link", { name: tab, exact: true }).click();
export const see = (text, scope = page) => scope.getByText(text).first().waitFor();
export const gone = (locator) => locator.first().waitFor({ state: "detached" });
export const filter = (name) => page.locator(".filter", { hasText: name }).click();
export const dialog = () => page.getByRole("dialog");
export const number = async (name) => Number(await field(name).inputValue());

// Asks again until the answer is the expected one, or passes the expected test.
export async function eventually(read, expected) {
  const holds = typeof expected === "function" ? expected : (found) => found === expected;
  let found;
  for (
    const end = Date.now() + Number(process.env.PATIENCE_MS ?? 20_000);
    Date.now() < end;
    await page.waitForTimeout(25)
  ) {
    if (holds((found = await read()))) return found;
  }
  assert.fail(`${read} is ${found}, and not ${expected}`);
}

export const shows = (name, expected) => eventually(() => field(name).inputValue(), expected);

export async function type(name, text) {
  await field(name).fill(text);
  await page.keyboard.press("Enter");
}

export async function choose(name) {
  await type("Go to a name or a handle", name);
  await see(name, page.locator(".detail h2"));
}

export async function pause() {
  await click("Pause");
  await button("Resume").waitFor();
  await page.waitForTimeout(500);
  return frame();
}

export const frame = async () =>
  Number((await page.locator(".frame-number").innerText()).match(/[\d,]+/)[0].replaceAll(",", ""));
