/** The built package, in a process of its own. */

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { promisify } from "node:util";
import { Scripted } from "./scripted.js";

function run(url: string, program: string) {
  const source = `import { Client } from "splitjudge"; ${program}`;
  return promisify(execFile)(
    process.execPath,
    ["--expose-gc", "--input-type=module", "-e", source],
    {
      cwd: new URL("..", import.meta.url),
      env: { SPLITJUDGE_URL: url, SPLITJUDGE_ENVIRONMENT: "staging" },
      timeout: 60_000,
    },
  );
}

test("a process that never closes its client exits, and sends its events first", async (t) => {
  const server = await Scripted.start(t);
  const { stderr } = await run(
    server.url,
    `const client = new Client({ deadlineMs: 30000 });
     client.turn(await client.prompt("support", { userId: "u1" })).end();`,
  );
  assert.deepEqual(
    [stderr, server.events.map((each) => [each.experiment, each.environment])],
    ["", [["tone", "staging"]]],
  );
});

for (const [handler, signal] of [
  ["", "SIGTERM"],
  [`process.once("SIGTERM", () => setTimeout(() => clearInterval(busy), 300));`, undefined],
]) {
  test(`SIGTERM loses no event, and ${signal ? "ends the process" : "is left to its handler"}`, async (t) => {
    const server = await Scripted.start(t);
    const ended = await run(
      server.url,
      `const busy = setInterval(() => {}, 1000); ${handler}
       new Client().outcome({ userId: 1, metric: "m" });
       process.kill(process.pid, "SIGTERM");`,
    ).catch((error) => error);
    assert.deepEqual([ended.signal, !ended.killed, server.events.length], [signal, true, 1]);
  });
}

test("a request that hangs does not hold the process until it times out", async (t) => {
  const server = await Scripted.start(t);
  server.fail("hang");
  const { stdout, stderr } = await run(
    server.url,
    `console.log((await new Client().prompt("a", { userId: "u1", fallback: "mine" })).content);`,
  );
  // A request that had timed out would have been warned of.
  assert.deepEqual([stdout, stderr], ["mine\n", ""]);
});

test("a long poll does not hold the process", async (t) => {
  const server = await Scripted.start(t);
  server.faults.longPoll = "hang";
  const { stdout } = await run(
    server.url,
    `const { PACE } = await import("./dist/serving/serving.js");
     PACE.refreshMs = 1;
     const [real, busy] = [fetch, setInterval(() => {}, 1000)];
     globalThis.fetch = (url, request) => {
       if (!request.headers.prefer) return real(url, request);
       clearInterval(busy);
       return real(url, request).finally(() => console.log("it ended"));
     };
     globalThis.client = new Client();`,
  );
  assert.equal(stdout, "");
});

test("at exit, a failing server gets one try", async (t) => {
  const server = await Scripted.start(t);
  server.fail(503);
  const { stderr } = await run(server.url, `new Client().outcome({ userId: 1, metric: "m" });`);
  assert.match(stderr, /Closed with 1 events unsent/);
});

test("a forgotten client sends its events and stops refreshing", async (t) => {
  const server = await Scripted.start(t);
  await run(
    server.url,
    `const { PACE } = await import("./dist/serving/serving.js");
     const { setTimeout: sleep } = await import("node:timers/promises");
     PACE.refreshMs = 1;
     let fetches = 0;
     const real = fetch;
     globalThis.fetch = (...given) => real(...given).finally(() => fetches++);
     new Client().outcome({ userId: 1, metric: "m" });
     for (let before; fetches < 2 || fetches !== before; await sleep(200)) before = fetches, gc();`,
  );
  assert.equal(server.events.length, 1);
});

test("without settings, fallbacks are served", async () => {
  const { stdout, stderr } = await run(
    "",
    `const client = new Client();
     const prompt = await client.prompt("a", { userId: "u", fallback: "mine" });
     client.turn(prompt).end();
     console.log(prompt.content, client.dropped, await client.flush());`,
  );
  assert.equal(stdout, "mine 1 true\n");
  assert.match(stderr, /SPLITJUDGE_URL is not set/);
});
