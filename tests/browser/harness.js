// Starts a game and a page for each test. The examples `inspector` and `browser_game` must have been built in release mode.
// EXAMPLES names their folder, if it is another, as for a debug build.
// CHROMIUM names the browser, if it is not `chromium` on the PATH.
//
// Tests act only through the keyboard and the mouse. Playwright's `fill` and `selectOption` set a value directly, and
// so succeed on a control that no person could use.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { after, afterEach, before, beforeEach } from "node:test";
import { chromium } from "playwright-core";

export let game, page, url;
let browser, complaints, origins;

const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 20_000);

const target = () =>
  JSON.parse(execFileSync("cargo", ["metadata", "--no-deps", "--format-version=1"])).target_directory;
const examples = process.env.EXAMPLES ?? `${target()}/release/examples`;

export async function start(example, port = 0) {
  game = spawn(`${examples}/${example}`, [String(port)]);
  const [line] = await once(createInterface(game.stderr), "line");
  url = line.replace("inspector: ", "");
  origins.add(new URL(url).origin);
}

export async function stop() {
  if (game.kill("SIGKILL")) await once(game, "exit");
}

// Gives `browser_game` one of its `Order`s.
export const order = (text) => game.stdin.write(`${text}\n`);

export function inspect(example) {
  before(async () => {
    const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"]).toString().trim();
    browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  });
  beforeEach(async () => {
    origins = new Set();
    await start(example);
    page = await browser.newPage({ viewport: { width: 1440, height: 800 } });
    page.setDefaultTimeout(PATIENCE_MS);
    complaints = [];
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("request", (request) => {
      if (!origins.has(new URL(request.url()).origin)) complaints.push(request.url());
    });
    await page.goto(url);
    await page.locator(".row").first().waitFor();
  });
  afterEach(async () => {
    await page.close();
    await stop();
    assert.deepEqual(complaints, [], "the page threw, or fetched something from where no game has been");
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
export const filter = (name) => page.locator(".filter").getByText(name, { exact: true }).click();
export const dialog = () => page.getByRole("dialog");
export const undo = () => button(/^Undo/, page.locator(".top")).click();
export const total = (entities) => see(`${entities} entities`, page.locator(".status"));
export const number = async (name) => Number(await field(name).inputValue());

// Asks again until the answer is the expected one, or passes the expected test.
export async function eventually(read, expected) {
  const holds = typeof expected === "function" ? expected : (found) => found === expected;
  const end = Date.now() + PATIENCE_MS;
  let found = await read();
  while (!holds(found)) {
    assert.ok(Date.now() < end, `${read} is ${found}, and not ${expected}`);
    await page.waitForTimeout(25);
    found = await read();
  }
  return found;
}

export const shows = (name, expected) => eventually(() => field(name).inputValue(), expected);

// Types over what a box holds.
export async function write(name, text) {
  await field(name).click();
  await page.keyboard.press("ControlOrMeta+A");
  await page.keyboard.type(text);
}

export async function type(name, text) {
  await write(name, text);
  await page.keyboard.press("Enter");
}

// Opens a list, and chooses an option by typing it.
export async function select(name, option) {
  await field(name).click();
  await page.keyboard.type(option);
  await page.keyboard.press("Enter");
}

export async function centreOf(locator) {
  const { x, y, width, height } = await locator.boundingBox();
  return [x + width / 2, y + height / 2];
}

export async function choose(name) {
  await type("Go to a name or a handle", name);
  await see(name, page.locator(".detail h2"));
}

export async function pause() {
  await click("Pause");
  await button("Resume").waitFor();
  // Pausing runs one more frame.
  await page.waitForTimeout(500);
  return frame();
}

export const position = (text) => see(text, page.locator(".frame-number"));

export async function step(what, expected) {
  await click(what);
  await position(expected);
}

export async function notchBack(expected) {
  await field("Rewind").press("ArrowLeft");
  await position(expected);
}

export async function screenshot(name) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png` });
}

export const frame = async () =>
  Number((await page.locator(".frame-number").innerText()).match(/[\d,]+/)[0].replaceAll(",", ""));
