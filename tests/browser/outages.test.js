// A game that stalls, stops or starts again, and requests that its server refuses.

import assert from "node:assert/strict";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import {
  button,
  card,
  choose,
  click,
  dialog,
  filter,
  game,
  gone,
  inspect,
  open,
  order,
  page,
  screenshot,
  see,
  shows,
  start,
  stop,
  total,
  type,
  url,
  write,
} from "./harness.js";

inspect("browser_game");

async function checkStale(title) {
  await see(title, page.getByRole("alert"));
  assert.ok((await page.locator("main").evaluate((main) => getComputedStyle(main).opacity)) < 0.6);
  assert.ok((await button("Despawn").isDisabled()) && (await button("Pause").isDisabled()));
}

test("a game that stops polling is said to, and the page goes on when it does", async () => {
  await choose("Dolly");
  order("Stall");
  await checkStale("The game is not answering");
  await open("Resources");
  await see("Waiting for the game");
  order("Stall");
  await card("Clock").waitFor();
  await gone(page.getByRole("alert"));
});

test("so is one whose every thread stands still, as at a breakpoint", async () => {
  await choose("Dolly");
  game.kill("SIGSTOP");
  await checkStale("breakpoint");
  game.kill("SIGCONT");
  await gone(page.getByRole("alert"));
});

test("a page that is opened while the game doesn't poll claims no count", async () => {
  order("Stall");
  await page.reload();
  await see("The game is not answering");
  assert.doesNotMatch(await page.locator("body").innerText(), /\d entit/);
});

test("a stop and a restart on the same port are told apart, and the view is kept", async () => {
  await filter("Body");
  await choose("Dolly");
  await stop();
  await checkStale("The game has stopped");
  await start("browser_game", new URL(url).port);
  await checkStale("The game has restarted");
  await write("New address", url);
  await gone(page.getByRole("alert"));
  await shows("Name", "Dolly");
  await page.locator(".filter.with", { hasText: "Body" }).waitFor();
});

test("after a restart on another port, the line that the game prints leads there with the same view", async () => {
  await filter("Body");
  await choose("Dolly");
  await click("Despawn");
  await dialog().waitFor();
  const old = new URL(url);
  await stop();
  await checkStale("The game has stopped");
  await start("browser_game");

  await type("New address", "localhost");
  await see("That is not the whole address");
  await screenshot("stopped");
  assert.equal(new URL(page.url()).port, old.port);
  await page.context().grantPermissions(["clipboard-write"]);
  await page.evaluate((line) => navigator.clipboard.writeText(line), `inspector: ${url}\n`);
  await page.keyboard.press("ControlOrMeta+A");
  await page.keyboard.press("ControlOrMeta+V");
  await page.waitForURL((now) => now.port === new URL(url).port);
  await shows("Name", "Dolly");
  await page.locator(".filter.with", { hasText: "Body" }).waitFor();
  await total(210);
});

test("HEAD is answered, and a body of unclear length is refused while the page goes on", async () => {
  const [get, head] = await page.evaluate(async () => {
    const summary = async (method) => {
      const response = await fetch(location.href, { method });
      return [response.status, Number(response.headers.get("content-length")), (await response.bytes()).length];
    };
    return [await summary("GET"), await summary("HEAD")];
  });
  assert.deepEqual(head, [200, get[2], 0]);

  // No browser sends these, so they go over a socket of their own.
  const { hostname, port, search } = new URL(url);
  const ask = JSON.stringify({ ask: "clone", entity: "0v0" });
  const send = (rest) => {
    const socket = connect(port, hostname);
    socket.write(`POST /ask${search} HTTP/1.1\r\nHost: localhost\r\n${rest}`);
    return text(socket);
  };
  for (const [rest, status] of [
    [`Transfer-Encoding: chunked\r\n\r\n${ask.length.toString(16)}\r\n${ask}\r\n0\r\n\r\n`, 411],
    [`Content-Length: +${ask.length}\r\n\r\n${ask}`, 400],
    [`Content-Length: ${ask.length}\r\nContent-Length: 0\r\n\r\n${ask}`, 400],
    [`Content-Length: ${ask.length}\r\n\r\n${ask}`, 200],
  ]) {
    assert.match(await send(rest), new RegExp(`^HTTP/1.1 ${status}`));
  }
  // Only the last has cloned the entity and its two descendants.
  await total(213);
});
