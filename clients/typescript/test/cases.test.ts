/** The cases that the Python client passes too. */

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { type TestContext, test } from "node:test";
import { Encoder } from "../src/events/encoder.js";
import { sha256 } from "../src/events/sha256.js";
import { Log } from "../src/log.js";
import { Prompt } from "../src/prompt.js";
import { readSplit } from "../src/serving/config.js";
import { admitsAt, draw, exposurePoint, position } from "../src/serving/variants.js";
import { eventually, type Loose, Scripted, variant } from "./scripted.js";

const file = new URL("../../../tests/sdk/cases.json", import.meta.url);
const {
  about,
  cast: stories,
  ...cases
} = JSON.parse(readFileSync(file, "utf8"), (_, value) =>
  value?.$repeat ? value.$repeat.repeat(value.times) : value,
);

const splitWith = (fields: object) => readSplit({ ...new Scripted().split, ...fields });
const admits = (each: Loose, id: string, attributes: unknown) =>
  admitsAt(splitWith(each), exposurePoint(splitWith(each), id), attributes);
const at = (value: Loose, path: string) => path.split(".").reduce((part, key) => part[key], value);

function served(prompt: Loose, warnings: string[] = []): Prompt {
  const log = new Log({ warn: (message) => warnings.push(message) });
  return new Prompt({ agent: "a", userId: "u" }, { prompt, params: {} }, "", log);
}

function holds(found: Loose, expected: Loose = {}): void {
  for (const name of Object.keys(expected)) assert.deepEqual(found[name] ?? null, expected[name]);
}

const checks: Record<string, (each: Loose, t: TestContext) => unknown> = {
  position: (each) => assert.equal(position(each.seed, each.user_id), each.position),
  draw: ({ seed, weights, variants }) => {
    const split = splitWith({ seed, variants: weights.map(([l, w]: Loose) => variant(l, w)) });
    for (const [user, label] of variants) assert.equal(draw(split, user), label);
  },
  exposure: (each) => assert.equal(admits(each, each.user_id, {}), each.admitted),
  audience: (each) => assert.equal(admits(each, "u", each.attributes), each.admitted),
  users: async ({ ids, served }, t) => {
    const server = await Scripted.start(t);
    const client = server.connect();
    for (const userId of ids) {
      const prompt = await client.prompt("support", { userId, fallback: "mine" });
      assert.equal(prompt.content !== "mine", served, userId);
      client.turn(prompt).end();
    }
    for (const turn of await server.sent(client)) {
      assert.deepEqual([turn.user_id !== "anonymous", "variant" in turn], [served, served]);
    }
    assert.equal(server.lookups.length > 0, served);
  },
  lookups: async ({ split, enrol_in }, t) => {
    const server = await Scripted.start(t);
    Object.assign(server.split, split);
    server.faults.resolve = 503;
    const client = server.connect();
    await client.prompt("support", { userId: "u1" });
    server.fail();
    await eventually(() => server.lookups.length);
    const reported = (await server.sent(client)).map((each) => each.experiment);
    assert.deepEqual([server.lookups[0].enrol_in, reported], [enrol_in, enrol_in]);
  },
  stories: async ({ splits, steps, assignments }, t) => {
    const server = await Scripted.start(t);
    const defaults = stories.defaults;
    const all = Object.entries<Loose>(splits).map(([id, more], rank) => {
      return { ...stories.splits[id], ...more, id, rank };
    });
    // The newest is listed first, as when the oldest goes by group.
    server.config = { defaults, experiments: all.slice(-1), more_experiments: all.slice(0, -1) };
    const client = server.connect();
    await server.refreshed();
    for (const { ask, server: draws, lookup, gets, turn } of steps) {
      [server.draws, server.faults.resolve] = draws === "away" ? [undefined, 503] : [draws];
      const before = server.lookups.length;
      const { user_id: userId, group_id: groupId, guest_id: guestId, attributes } = ask;
      const prompt = await client.prompt("support", { userId, groupId, guestId, attributes });
      const { experiments, content, params } = prompt;
      holds({ experiments, content, params }, gets);
      if (draws !== "away") assert.equal(server.lookups.length - before, draws ? 1 : 0);
      holds(server.lookups.at(-1), lookup);
      client.turn(prompt).end();
      holds((await server.sent(client, "turn")).at(-1), turn);
    }
    const sent = await server.sent(client, "assignment");
    assert.equal(sent.length, assignments.length);
    for (const [index, each] of sent.entries()) holds(each, assignments[index]);
  },
  refusals: async ({ status, most_bytes, sizes, fates }, t) => {
    const server = await Scripted.start(t);
    [server.mostBytes, server.refusal] = [most_bytes, status];
    const client = server.connect();
    for (const [runId, size] of sizes.entries()) {
      client
        .turn({ agent: "a", userId: "u", runId, input: "x".repeat(size), tags: { a: "b" } })
        .end();
    }
    const found: string[] = sizes.map(() => "lost");
    for (const turn of await server.sent(client)) {
      assert(turn.input && turn.tags.a === "b");
      found[turn.run_id] = turn.trimmed ? "cut" : "whole";
    }
    assert.deepEqual([found, client.dropped], [fates, found.filter((f) => f === "lost").length]);
  },
  rendering: ({ template, variables, text, missing }) => {
    const warnings: string[] = [];
    assert.equal(served({ content: template }, warnings).render(variables), text);
    assert.equal(warnings.length, Math.min(missing.length, 1));
    for (const name of missing) assert(warnings[0]?.includes(name));
  },
  messages: (each) => {
    assert.deepEqual(served(each.prompt).renderMessages(each.variables), each.messages);
  },
  media: ({ given, sent }) => {
    const turn = { runId: "r", userId: "u", agent: "a", input: given };
    const { json } = new Encoder(undefined, new Log(console)).encode("turn.completed", turn);
    assert.equal(JSON.parse(json).input, sent);
  },
  trimming: ({ fields, cut, whole }) => {
    const { tool_calls, ...alike } = fields;
    const given = { runId: "r", userId: "u", agent: "a", toolCalls: tool_calls, ...alike };
    const { json } = new Encoder(undefined, new Log(console)).encode("turn.completed", given);
    const sent = JSON.parse(json);
    assert(Buffer.byteLength(json) <= 1_000_000);
    assert.equal(sent.trimmed ?? false, cut.length > 0);
    for (const path of whole) assert.deepEqual(at(sent, path), at(fields, path));
    for (const path of cut) {
      const [kept, was] = [at(sent, path), at(fields, path)];
      const text = typeof was === "string" ? was : JSON.stringify(was);
      assert(text.startsWith(kept) && kept.length < text.length, path);
      assert(Buffer.byteLength(kept) >= 100_000 && !/\p{Surrogate}/u.test(kept), path);
    }
  },
};

for (const [kind, list] of Object.entries<Loose[]>(cases)) {
  for (const [index, each] of list.entries()) {
    test(`${kind}: ${each.name ?? index}`, async (t) => {
      assert(checks[kind], "this kind of case has no check");
      await checks[kind](each, t);
    });
  }
}

test("the digest of a long id is SHA-256, at every length around a block's end", () => {
  for (let length = 0; length < 200; length++) {
    const text = `한${"x".repeat(length)}`;
    assert.equal(sha256(text), createHash("sha256").update(text).digest("hex"));
  }
});
