import assert from "node:assert/strict";
import { test } from "node:test";
import type { Client, PromptOptions } from "../src/index.js";
import { timeLimit } from "../src/runtime.js";
import { Memory } from "../src/serving/memory.js";
import { PACE } from "../src/serving/serving.js";
import { eventually, type Fault, Scripted, variant } from "./scripted.js";

const PLAIN = { prompt: { name: "plain", version: 1, content: "default" }, params: {} };

async function content(client: Client, userId = "u1", more: Partial<PromptOptions> = {}) {
  return (await client.prompt("support", { userId, fallback: "mine", ...more })).content;
}

const routed = async (client: Client) => (await client.prompt("router", { userId: "u1" })).content;
const other = (label: string | null) => (label === "control" ? "terse" : "control");

/** Whether the call ends before any timer or socket can have its turn. */
function isAtOnce(call: Promise<unknown>): Promise<boolean> {
  return Promise.race([call.then(() => true), new Promise<boolean>((r) => setImmediate(r, false))]);
}

test("a miss costs one lookup, however many wait for it, and a hit none", async (t) => {
  const server = await Scripted.start(t);
  const [client, label] = [server.connect(), other(server.drawn("u1"))];
  server.stored.set("u1", label);
  const served = await Promise.all(Array.from({ length: 50 }, () => content(client)));
  assert.deepEqual(new Set(served), new Set([label]));
  assert(await isAtOnce(content(client)));
  assert.equal(server.lookups.length, 1);
});

test("more new users than lookups at once all get their stored variant", async (t) => {
  const server = await Scripted.start(t);
  const users = Array.from({ length: 40 }, (_, number) => `u${number}`);
  for (const user of users) server.stored.set(user, other(server.drawn(user)));
  const client = server.connect();
  const served = await Promise.all(users.map((user) => content(client, user)));
  assert.deepEqual(served, [...server.stored.values()]);
});

test("an agent outside experiments needs no lookup, and loses a removed prompt", async (t) => {
  const server = await Scripted.start(t);
  server.config = { experiments: [], defaults: { support: PLAIN } };
  const client = server.connect();
  assert.equal(await content(client), "default");
  assert((await client.prompt("constructor", { userId: "u1" })).fallback);
  server.config.defaults = {};
  await eventually(async () => (await content(client)) === "mine");
  assert.deepEqual(server.lookups, []);
});

test("a variant with only params is no fallback, and its params are a copy", async (t) => {
  const server = await Scripted.start(t);
  Object.assign(server.split.variants[1], { prompts: {}, params: { index: { k: 5 } } });
  server.stored.set("u1", "terse");
  const client = server.connect();
  const prompt = await client.prompt("support", { userId: "u1", fallback: "mine" });
  assert.deepEqual([prompt.content, prompt.variant, prompt.fallback], ["mine", "terse", false]);
  Object.assign(prompt.params.index as object, { k: 0 });
  assert.deepEqual((await client.prompt("support", { userId: "u1" })).params, { index: { k: 5 } });
});

test("disabling, enabling and shipping reach cached users", async (t) => {
  const server = await Scripted.start(t);
  const client = server.connect();
  server.stored.set("u1", "terse").set("u2", "terse");
  assert.equal(await content(client), "terse");
  [server.split.variants[1].disabled, server.split.epoch] = [true, 2];
  await eventually(async () => (await content(client)) === "control");
  assert.equal((await client.prompt("support", { userId: "u2" })).experiment, null);
  [server.split.variants[1].disabled, server.split.epoch] = [false, 3];
  await eventually(async () => (await content(client, "u2")) === "terse");
  server.config = { experiments: [], defaults: { support: PLAIN } };
  await eventually(async () => (await content(client)) === "default");
});

test("without refreshes, a newer variant is served, and a thawed process asks first", async (t) => {
  const pace = { ...PACE };
  t.after(() => Object.assign(PACE, pace));
  PACE.refreshMs = 60_000;
  const server = await Scripted.start(t);
  const client = server.connect();
  await content(client);
  server.split.variants.push(variant("third"));
  server.stored.set("u2", "third");
  assert.equal(await content(client, "u2"), "third");
  server.split.variants[2].disabled = true;
  assert.equal(await content(client, "u2"), "third");
  const thawed = Date.now() + PACE.staleMs + 1;
  t.mock.method(Date, "now", () => thawed);
  assert.equal(await content(client, "u2"), "control");
});

test("a long poll brings a change, and holds up no lookup", async (t) => {
  const server = await Scripted.start(t);
  server.faults.longPoll = "hang";
  const client = server.connect();
  await eventually(() => server.longPolls);
  server.split.variants.push(variant("third"));
  server.stored.set("u1", "third");
  assert.equal(await content(client), "third");
  server.split.variants[2].disabled = true;
  server.faults = { config: "hang" };
  await eventually(async () => (await content(client)) === "control");
});

test("a process that thaws during a long poll asks first", async (t) => {
  const server = await Scripted.start(t);
  server.faults.longPoll = "hang";
  server.stored.set("u1", "terse");
  const client = server.connect();
  assert.equal(await content(client), "terse");
  await eventually(() => server.longPolls);
  server.split.variants[1].disabled = true;
  const thawed = Date.now() + PACE.staleMs + 1;
  t.mock.method(Date, "now", () => thawed);
  assert.equal(await content(client), "control");
});

for (const fault of [504, "close"] as Fault[]) {
  test(`a proxy that does ${fault} to long polls hides no change`, async (t) => {
    const server = await Scripted.start(t);
    server.faults.longPoll = fault;
    server.stored.set("u1", "terse");
    const client = server.connect();
    assert.equal(await content(client), "terse");
    await eventually(() => server.longPolls > 1);
    server.split.variants[1].disabled = true;
    await eventually(async () => (await content(client)) === "control");
    assert.deepEqual(server.warnings, []);
  });
}

test("a move has users looked up again, and an outage then redraws none", async (t) => {
  const server = await Scripted.start(t);
  const client = server.connect();
  const [label, kept] = [other(await content(client)), other(server.drawn("u2"))];
  server.stored.set("u1", label).set("u2", kept);
  assert.equal(await content(client, "u2"), kept);
  server.movesTags = { tone: "moved" };
  await server.refreshed();
  assert.equal(await content(client), label);
  server.fail(503);
  assert.equal(await content(client, "u2"), kept);
});

test("a caller who left before the first configuration is not enrolled", async (t) => {
  const server = await Scripted.start(t);
  server.faults.config = "hang";
  assert.equal(await content(server.connect({ deadlineMs: 50 })), "mine");
  server.fail();
  await server.refreshed();
  await server.refreshed();
  assert.deepEqual(server.lookups, []);
});

for (const fault of ["hang", "drip", "close", "html", 401, 503] as Fault[]) {
  test(`of 1,000 calls only the first waits for a server that does ${fault}`, async (t) => {
    const server = await Scripted.start(t);
    server.fail(fault);
    const client = server.connect({ deadlineMs: 100 });
    assert.equal(await content(client), "mine");
    for (let user = 1; user < 1000; user++) assert(await isAtOnce(content(client, `u${user}`)));
  });
}

test("a provisional draw is sent, and later gives way in the whole cohort", async (t) => {
  const server = await Scripted.start(t);
  const client = server.connect({ environment: "production" });
  await content(client, "warm");
  server.faults.resolve = 503;
  const drawn = await content(client);
  assert.equal(drawn, server.drawn("u1"));
  server.stored.set("u1", other(drawn));
  server.split.variants[drawn === "control" ? 0 : 1].weight = 0;
  await server.refreshed();
  assert.equal(await routed(client), drawn);
  const sent = await server.sent(client, "assignment");
  assert.deepEqual(
    sent.map((each) => [each.user_id, each.variant, each.environment]),
    [["u1", drawn, "production"]],
  );
  server.fail();
  await eventually(async () => (await content(client)) === other(drawn));
  assert.equal(await routed(client), other(drawn));
  server.stored.set("u2", other(server.drawn("u2")));
  assert.equal(await content(client, "u2"), server.stored.get("u2"));
});

test("an outsider costs one lookup, may enter later, and then stays", async (t) => {
  const server = await Scripted.start(t);
  Object.assign(server.split, { exposure: 0, audience: { plan: ["pro"] } });
  server.config.defaults = { support: PLAIN, router: PLAIN };
  const client = server.connect();
  const pro = { attributes: { plan: "pro", email: "ada@example.com" } };
  assert.deepEqual(
    [await content(client, "u1", pro), await routed(client)],
    ["default", "default"],
  );
  server.split.exposure = 100;
  await server.refreshed();
  assert.equal(await content(client), "default");
  assert.deepEqual(
    server.lookups.map((each) => each.attributes),
    [{ plan: "pro" }, {}],
  );
  const label = server.drawn("u1");
  assert.equal(await content(client, "u1", pro), label);
  server.split.exposure = 0;
  await server.refreshed();
  assert.deepEqual([await content(client), await routed(client)], [label, label]);
});

test("a late answer that a user is outside does not part them from their cohort", async (t) => {
  const server = await Scripted.start(t);
  server.split.audience = { plan: ["pro"] };
  const client = server.connect();
  const real = fetch;
  t.mock.method(globalThis, "fetch", async (url: string, request: RequestInit) => {
    const response = await real(url, request);
    if (`${request.body}`.includes("router"))
      await content(client, "u1", { attributes: { plan: "pro" } });
    return response;
  });
  assert.equal(await routed(client), server.drawn("u1"));
});

test("an outsider who entered elsewhere before the exposure fell is asked about again", async (t) => {
  const server = await Scripted.start(t);
  server.split.exposure = 0.02;
  const client = server.connect();
  assert.equal(await content(client), "mine");
  server.stored.set("u1", "terse");
  server.split.exposure = 0.01;
  await eventually(async () => (await content(client)) === "terse");
});

test("an outage keeps to the exposure, and those who had entered come back", async (t) => {
  const server = await Scripted.start(t);
  server.split.exposure = 10;
  const client = server.connect();
  await content(client, "warm");
  server.faults.resolve = 503;
  const inside = [];
  for (let user = 0; user < 500; user++) {
    if ((await content(client, `u${user}`)) !== "mine") inside.push(`u${user}`);
  }
  assert(inside.length > 25 && inside.length < 75 && !inside.includes("u1"));
  assert.deepEqual(
    (await server.sent(client)).map((each) => each.user_id),
    inside,
  );
  server.stored.set("u1", "terse");
  server.fail();
  await eventually(async () => (await content(client)) === "terse");
});

test("a remembered user is asked about again after a while, and nobody waits for it", async (t) => {
  const pace = { ...PACE };
  t.after(() => Object.assign(PACE, pace));
  const server = await Scripted.start(t);
  const client = server.connect();
  const first = await content(client);
  server.stored.set("u1", other(first));
  PACE.recheckMs = 0;
  assert(await isAtOnce(content(client)));
  await eventually(async () => (await content(client)) === other(first));
});

test("time in which the process was frozen does not count against a request", (t) => {
  t.mock.timers.enable({ apis: ["setTimeout", "Date"] });
  const expire = t.mock.fn();
  timeLimit(5_000, expire);
  t.mock.timers.setTime(60_000);
  t.mock.timers.tick(0);
  assert.equal(expire.mock.callCount(), 0);
  t.mock.timers.tick(5_000);
  assert.equal(expire.mock.callCount(), 1);
});

test("remembered users are bounded, and one who keeps coming is kept", () => {
  const memory = new Memory(100);
  for (let user = 0; user < 5000; user++) {
    const seat = { experiment: "e", agent: "a", userId: `u${user}` };
    memory.hold(seat, { label: "control", epoch: 1, movesTag: "", learntAt: 0 });
    memory.doubt({ ...seat, attributes: {}, enrolIn: [], served: {} });
    assert(
      memory.get({ ...seat, userId: "u0" }) && memory.size <= 100 && memory.unsettled.size <= 100,
    );
  }
});

for (const [fault, options, told] of [
  [401, {}, "SPLITJUDGE_API_KEY"],
  [404, {}, "SPLITJUDGE_URL"],
  ["html", {}, "SPLITJUDGE_URL"],
  [undefined, { url: "no-scheme" }, "http://"],
  [undefined, { url: "http://ada:secret@127.0.0.1" }, "password"],
  [undefined, { apiKey: "secret\n한" }, "SPLITJUDGE_API_KEY"],
] as const) {
  test(`a wrong setting warns once: ${fault ?? JSON.stringify(options)}`, async (t) => {
    const server = await Scripted.start(t);
    server.fail(fault);
    const client = server.connect(options);
    client.turn(await client.prompt("support", { userId: "u1" })).end();
    assert(!(await client.flush(100)));
    assert.equal(server.warnings.length, 1);
    assert(server.warnings[0]?.includes(told) && !server.warnings[0].includes("secret"));
  });
}
