import assert from "node:assert/strict";
import { test } from "node:test";
import { Client, Refusal } from "../src/index.js";
import { type Loose, Scripted } from "./scripted.js";

function report(client: Client, fields: Loose = {}): void {
  client.turn({ agent: "support", userId: "u1", ...fields }).end();
}

test("a turn carries what was served, and what it was rendered with", async (t) => {
  const server = await Scripted.start(t);
  const client = server.connect({ environment: "production" });
  const prompt = await client.prompt("support", { userId: "u1" });
  const documents = ["doc"];
  const answer = await client.turn(prompt, { input: "q", runId: 7 }, async (turn) => {
    prompt.render({ documents });
    documents.push("later");
    turn.contexts.push({ pageContent: "doc" });
    turn.metrics.resolved = true;
    turn.history = [{ role: "user", content: [{ type: "text", text: "before" }] }];
    turn.toolCalls.push({ name: "find", arguments: { order: 7n }, error: new Error("gone") });
    turn.modelCalls.push({ model: "m", inputTokens: 9, cacheWriteTokens: 4 });
    turn.output = "a";
    return turn.output;
  });
  const [{ latency_ms, time, ...event }] = await server.sent(client);
  assert(answer === "a" && latency_ms >= 0 && Math.abs(time - Date.now() / 1000) < 60);
  assert.deepEqual(event, {
    ...{ type: "turn.completed", run_id: "7", user_id: "u1", agent: "support", fallback: false },
    ...{ experiment: "tone", variant: server.drawn("u1"), epoch: 1, prompt_version: "3" },
    ...{ input: "q", output: "a", contexts: ["doc"], metrics: { resolved: 1 } },
    ...{ environment: "production", variables: { documents: ["doc"] } },
    history: [{ role: "user", content: "before" }],
    tool_calls: [{ name: "find", arguments: { order: "7" }, error: "Error: gone" }],
    model_calls: [{ model: "m", input_tokens: 9, cache_write_tokens: 4 }],
  });
  assert.deepEqual(server.warnings, []);
});

test("ratings, scores and outcomes are sent, and impossible ones counted", async (t) => {
  const server = await Scripted.start(t);
  const client = server.connect({ environment: "production" });
  client.feedback({ messageId: 5, userId: "u", rating: "none" });
  client.score({ runId: "r", metric: "resolved", value: 0 });
  client.outcome({ userId: "u", metric: "revenue", value: 0, outcomeId: "order-17" });
  client.outcome({ userId: "u", metric: "bought" });
  client.feedback({ runId: "r", userId: "u", rating: 9 });
  client.feedback({ userId: "u", rating: "up" });
  client.score({ runId: "r", metric: "m", value: Number.NaN });
  // An amount that is missing must not count as 1.
  client.outcome({ userId: "u", metric: "revenue", value: Number.NaN });
  client.outcome({ userId: "u", metric: "revenue", value: null as Loose });
  client.outcome({ userId: "u", metric: "revenue", time: "yesterday" });
  client.outcome(undefined as Loose);
  const [rating, score, order, plain, ...rest] = await server.sent(client);
  assert.deepEqual([rating.message_id, rating.rating, score.value], ["5", "none", 0]);
  assert.deepEqual(
    [order.outcome_id, order.value, order.environment],
    ["order-17", 0, "production"],
  );
  assert.deepEqual([plain.outcome_id.length, plain.value, rest, client.dropped], [36, 1, [], 7]);
  assert.match(server.warnings.join(), /rating is missing or invalid/);
});

test("a fallback is marked, unless the caller assigned the variant", async (t) => {
  const server = await Scripted.start(t);
  const client = server.connect();
  const fallback = [{ role: "system", content: "Help {{a}}." }] as const;
  const prompt = await client.prompt("titles", { userId: "u1", fallback });
  assert.deepEqual(prompt.renderMessages({ a: "Ada" }), [{ role: "system", content: "Help Ada." }]);
  client.turn(prompt).end();
  client.turn(prompt, { experiment: "flag", variant: "b" }).end();
  const [ours, theirs] = await server.sent(client);
  assert.deepEqual([ours.fallback, theirs.fallback, theirs.variant], [true, undefined, "b"]);
});

for (const [error, status] of [
  [new RangeError("no"), "error"],
  [undefined, "error"],
  [AbortSignal.abort().reason, "cancelled"],
  [new DOMException("late", "TimeoutError"), "error"],
]) {
  test(`the agent's ${error?.name} is recorded as ${status}, and thrown again`, async (t) => {
    const server = await Scripted.start(t);
    const client = server.connect();
    const work = client.turn({ agent: "a", userId: "u" }, () => Promise.reject(error));
    await assert.rejects(work, (thrown) => thrown === error);
    assert.equal((await server.sent(client))[0].status, status);
  });
}

test("a turn without work lasts until its first end", async (t) => {
  const server = await Scripted.start(t);
  const client = server.connect();
  const turn = client.turn({ agent: "a", userId: "u", contexts: [] });
  assert.deepEqual(await server.sent(client), []);
  turn.output = "streamed";
  turn.end();
  turn.end(new Error("late"));
  const sent = await server.sent(client);
  assert.deepEqual(
    sent.map((each) => [each.run_id, each.output, each.status, each.contexts]),
    [[turn.runId, "streamed", undefined, []]],
  );
});

test("odd values lose as little as possible", async (t) => {
  const server = await Scripted.start(t);
  const client = server.connect();
  const stream = "abc"[Symbol.iterator]();
  const input: Loose = { q: new Set(["é"]), at: new Date(0), map: new Map([[1, 2]]) };
  input.self = input;
  report(client, {
    ...{ userId: 1e21, messageId: 7n, threadId: "😀".repeat(300), traceId: {}, input },
    ...{ output: "half \ud83d and \0 of 😀", reference: Promise.resolve("not awaited") },
    ...{ contexts: [Buffer.from("bytes"), stream], costUsd: Number.NaN, inputTokens: -1 },
    ...{ outputTokens: 5, status: "fine", metrics: { bad: Infinity, good: 1 }, misspelt: 1 },
    tags: Object.fromEntries(Array.from({ length: 150 }, (_, n) => [n, n ? [n] : null])),
  });
  report(client, { userId: {}, experiment: "tone", variant: "terse" });
  const [event, nobodys] = await server.sent(client);
  assert.deepEqual([event.user_id, event.message_id], [`1${"0".repeat(21)}`, "7"]);
  assert.equal([...event.thread_id].length, 256);
  assert.equal(event.input, '{"q":["é"],"at":"1970-01-01T00:00:00.000Z","map":{"1":2},"self":"…"}');
  assert.deepEqual([event.output, event.contexts[0]], ["half \ufffd and \ufffd of 😀", "bytes"]);
  for (const name of ["cost_usd", "input_tokens", "status", "reference", "trace_id", "misspelt"]) {
    assert(!(name in event), name);
  }
  assert.deepEqual([event.output_tokens, event.metrics], [5, { good: 1 }]);
  assert.deepEqual([Object.keys(event.tags).length, event.tags[1]], [100, "[1]"]);
  assert.deepEqual([...stream], ["a", "b", "c"]);
  assert.deepEqual([nobodys.user_id, nobodys.variant], ["anonymous", undefined]);
});

test("no argument makes a call throw", async (t) => {
  const server = await Scripted.start(t);
  const client: Loose = server.connect();
  const touchy = {
    get userId() {
      throw new Error("unreadable");
    },
  };
  const odd = [undefined, null, 7, "text", Symbol(), [], [null], Object.create(null), touchy];
  for (const value of odd) {
    for (const call of ["feedback", "score", "outcome"]) client[call](value);
    client.turn(value, value).end(value);
    await client.prompt(value, value);
    const prompt = await client.prompt("a", { userId: value, fallback: value, attributes: value });
    assert.equal(typeof prompt.render(value), "string");
    assert(prompt.renderMessages({ value }).length);
    client.turn(prompt, { input: value, history: value, toolCalls: value, tags: value }).end();
  }
  assert.equal((await server.sent(client, "turn")).length, odd.length);
});

test("all free text is masked, and none leaves when the mask fails", async (t) => {
  const server = await Scripted.start(t);
  const mask = (text: string): Loose => {
    if (text.includes("throw")) throw new Error(text);
    if (text.includes("async")) return Promise.reject(new Error(text));
    return text.replaceAll("secret", "*");
  };
  const client = server.connect({ mask });
  report(client, {
    ...{ input: { a: "secret" }, output: "throw secret", contexts: ["async secret", "secret"] },
    ...{ tags: { a: "secret" }, variables: { a: { secret: ["secret"] } }, error: "secret" },
    history: [{ role: "user", content: "secret" }],
    toolCalls: [{ name: "t", arguments: { a: "secret" }, result: "secret", error: "secret" }],
  });
  client.feedback({ runId: "r", userId: "u", rating: 1, reason: "secret" });
  const sent = await server.sent(client);
  assert.deepEqual(
    [sent[0].input, sent[0].contexts, sent[1].reason],
    ['{"a":"*"}', ["", "*"], "*"],
  );
  assert.doesNotMatch(JSON.stringify([sent, server.warnings]), /secret/);
});

test("requests stay small", async (t) => {
  const server = await Scripted.start(t);
  const client = server.connect();
  for (let times = 0; times < 3; times++) report(client, { contexts: ["é".repeat(600_000)] });
  assert.equal((await server.sent(client)).length, 3);
  assert(Math.max(...server.sizes) <= 1_000_002);
});

test("a server that refuses every batch costs no event", async (t) => {
  const server = await Scripted.start(t);
  server.faults.events = 403;
  const client = server.connect({ environment: "staging" });
  report(client, { input: "x".repeat(9000), environment: "" });
  assert(!(await client.flush(100)));
  server.fail();
  const [turn] = await server.sent(client);
  assert.deepEqual([turn.input.length, turn.environment], [9000, "staging"]);
});

for (const limit of [{ bufferEvents: 3 }, { bufferBytes: 35_000 }]) {
  test(`an outage fills ${Object.keys(limit)}, and what fitted is sent after it`, async (t) => {
    const server = await Scripted.start(t);
    server.fail(503);
    const client = server.connect(limit);
    for (let runId = 0; runId < 5; runId++) report(client, { runId, input: "é".repeat(5000) });
    assert(!(await client.flush(50)));
    server.fail();
    assert(await client.flush(Infinity));
    assert.deepEqual(
      [server.events.map((each) => each.run_id), client.dropped],
      [["0", "1", "2"], 2],
    );
    assert.equal(server.warnings.filter((each) => each.includes("the buffer is full")).length, 1);
  });
}

test("closing drops what cannot be sent, and a closed client still serves", async (t) => {
  const server = await Scripted.start(t);
  const client = server.connect();
  const { variant } = await client.prompt("support", { userId: "u1" });
  server.fail("hang");
  report(client);
  await client.close(20);
  report(client);
  assert.equal(client.dropped, 2);
  assert.equal((await client.prompt("support", { userId: "u1" })).variant, variant);
});

test("an invalid option is refused by name", () => {
  for (const options of [{ deadlineMs: -1 }, { cachedUsers: 0 }, { mask: "x" }, { deadline: 1 }]) {
    assert.throws(
      () => new Client(options as Loose),
      (error) => error instanceof Refusal && error.message.includes(`${Object.keys(options)}`),
    );
  }
});

test("history is what came before the turn, and its variables join the rendered ones", async (t) => {
  const server = await Scripted.start(t);
  const client = server.connect();
  const prompt = await client.prompt("support", { userId: "u1" });
  const history = [{ role: "user", content: "hi" }];
  await client.turn(prompt, { history }, async (turn) => {
    prompt.render({ customer: "Ada" });
    turn.variables = { locale: "ko" };
    history.push({ role: "assistant", content: "its own answer" });
  });
  const [event] = await server.sent(client);
  assert.deepEqual(event.history, history.slice(0, 1));
  assert.deepEqual(event.variables, { customer: "Ada", locale: "ko" });
});

test("run ids differ, and are UUIDs that begin with the time", async (t) => {
  const client = (await Scripted.start(t)).connect();
  t.mock.method(Date, "now", () => 0x019b76daa800);
  const ids = new Set(Array.from({ length: 100 }, () => client.turn({}).runId));
  assert.equal(ids.size, 100);
  for (const id of ids) assert.match(id, /^019b76da-a800-7\w{3}-[89ab]\w{3}-\w{12}$/);
});
