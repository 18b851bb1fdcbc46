/** The handler, in real graphs and chains. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { Document } from "@langchain/core/documents";
import { AIMessage, HumanMessage } from "@langchain/core/messages";
import { RunnableLambda } from "@langchain/core/runnables";
import { FakeListChatModel, FakeRetriever } from "@langchain/core/utils/testing";
import {
  Annotation,
  Command,
  interrupt,
  MessagesAnnotation,
  START,
  StateGraph,
} from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { EvalCallbackHandler } from "../src/langchain/handler.js";
import { questionIn, replyIn } from "../src/langchain/messages.js";
import { findOrder, line, Model, QUESTION, rig } from "./graphs.js";
import { eventually, type Loose, Scripted } from "./scripted.js";

test("a node that asks for a prompt is a turn, with its conversation and both ids", async (t) => {
  const { server, client, config, node, turns } = await rig(t, { tags: { plan: "pro" } });
  const graph = line({ idle: () => ({}), answer: node(new Model()) });
  await graph.invoke({ messages: [new HumanMessage("before")] }, config);
  const { messages } = await graph.invoke(QUESTION, config);
  const [, { run_id, trace_id, span_id, time, latency_ms, ...turn }] = await server.sent(
    client,
    "turn",
  );
  const usage = { model: "small", input_tokens: 100, output_tokens: 10 };
  assert.deepEqual(turn, {
    ...{ type: "turn.completed", agent: "support", user_id: "u1", thread_id: "t1" },
    ...{ experiment: "tone", variant: server.drawn("u1"), epoch: 1, prompt_version: "3" },
    ...{ input: "the question", output: "the answer", fallback: false, tags: { plan: "pro" } },
    ...{ parent_message_id: messages[2].id, message_id: messages[3].id },
    ...{ ...usage, model_calls: [usage], variables: { customer: "Ada" } },
    history: [
      { role: "user", content: "before" },
      { role: "assistant", content: "the answer" },
    ],
  });
  const [, span] = await server.sent(client, "span");
  assert.deepEqual([span.trace_id, span.parent_span_id], [trace_id, span_id]);
  assert.equal((await turns()).length, 2);
});

test("a message that a node writes itself is known by the id that the graph gives it", async (t) => {
  const { config, ask, turns } = await rig(t);
  const says = (message: Loose) => () => ask().then(() => ({ messages: [message] }));
  const plain = { role: "assistant", content: "typed" };
  const graph = line({ a: says(new AIMessage("typed")), b: says(plain), c: says(plain) });
  const { messages } = await graph.invoke(QUESTION, config);
  assert.deepEqual(
    await turns("output", "message_id"),
    messages.slice(1).map((each: Loose) => ["typed", each.id]),
  );
});

test("the answer after a tool loop has the tool's call and the documents", async (t) => {
  const { config, node, turns } = await rig(t);
  const retriever = new FakeRetriever({ output: [new Document({ pageContent: "policy" })] });
  const graph = new StateGraph(MessagesAnnotation)
    .addNode("retrieve", () => retriever.invoke("q").then(() => ({})))
    .addNode("answer", node(new Model("small", true)))
    .addNode("tools", new ToolNode([findOrder]))
    .addEdge(START, "retrieve")
    .addEdge("retrieve", "answer")
    .addConditionalEdges("answer", toolsCondition)
    .addEdge("tools", "answer");
  await graph.compile().invoke(QUESTION, config);
  const call = { name: "find_order", arguments: { order: 7 }, result: "order 7 has shipped" };
  assert.deepEqual(await turns("output", "tool_calls", "contexts"), [
    [undefined, undefined, ["policy"]],
    ["the answer", [call], ["policy"]],
  ]);
});

test("a structured response is the answer", async (t) => {
  const { config, ask, turns } = await rig(t);
  const state = Annotation.Root({ ...MessagesAnnotation.spec, structuredResponse: Annotation() });
  const answer = async () => {
    await ask();
    return { messages: [new AIMessage("")], structuredResponse: { days: 5 } };
  };
  await line({ answer }, {}, state).invoke(QUESTION, config);
  assert.deepEqual(await turns("output"), [['{"days":5}']]);
});

test("tokens that were counted apart are added, and a name that a stream repeats is one", () => {
  const message = new AIMessage({
    content: "",
    response_metadata: { model_name: "smallsmall" },
    usage_metadata: {
      ...{ input_tokens: 100, output_tokens: 10, total_tokens: 175 },
      ...{ input_token_details: { cache_read: 60 }, output_token_details: { reasoning: 5 } },
    },
  });
  const generation = { text: "", message };
  const { model, inputTokens, outputTokens } = replyIn({ generations: [[generation]] });
  assert.deepEqual([model, inputTokens, outputTokens], ["small", 160, 15]);
});

test("two models are priced apart, and a call without usage leaves the sum unknown", async (t) => {
  const { config, node, turns } = await rig(t);
  const silent = new FakeListChatModel({ responses: ["x"] });
  await line({ a: node(new Model(), new Model("large")), b: node(new Model(), silent) }).invoke(
    QUESTION,
    config,
  );
  const [two, unknown] = await turns("model", "input_tokens", "model_calls");
  assert.deepEqual(
    [two?.[0], two?.[1], two?.[2].map((call: Loose) => call.model)],
    [undefined, 200, ["small", "large"]],
  );
  assert.deepEqual([unknown?.[1], unknown?.[2].length], [undefined, 2]);
});

test("an agent nested in another keeps its own tokens", async (t) => {
  const { config, ask, node, turns } = await rig(t);
  const inner = line({ answer: node(new Model()) });
  const outer = async (state: Loose) => {
    await ask("router");
    await new Model().invoke("route");
    return inner.invoke(state);
  };
  await line({ outer }).invoke(QUESTION, config);
  assert.deepEqual(await turns("agent", "input_tokens", "output"), [
    ["support", 100, "the answer"],
    ["router", 100, "the answer"],
  ]);
});

test("users who share a graph and a handler at once keep their own turns", async (t) => {
  const { server, config, ask, turns } = await rig(t);
  const state = Annotation.Root({ question: Annotation(), answer: Annotation() });
  const reply = async ({ question }: Loose) => ({
    answer: (await ask("support", question)).content,
  });
  const graph = line({ reply }, {}, state);
  const users = Array.from({ length: 20 }, (_, number) => `u${number}`).sort();
  await Promise.all(
    users.map((id) =>
      graph.invoke({ question: id }, { ...config, configurable: { thread_id: id } }),
    ),
  );
  assert.deepEqual(
    (await turns("user_id", "input", "variant", "output")).sort(),
    users.map((id) => [id, id, server.drawn(id), server.drawn(id)]),
  );
});

for (const way of ["messages", "updates", "events"]) {
  test(`a graph that streams ${way} reports the same turn`, async (t) => {
    const { config, node, turns } = await rig(t);
    const graph = line({ answer: node(new FakeListChatModel({ responses: ["the answer"] })) });
    const stream =
      way === "events"
        ? graph.streamEvents(QUESTION, { ...config, version: "v2" })
        : await graph.stream(QUESTION, { ...config, streamMode: way });
    for await (const _ of stream);
    assert.deepEqual(await turns("input", "output"), [["the question", "the answer"]]);
  });
}

test("a pause is no error, and a named node needs no prompt", async (t) => {
  const { config, turns } = await rig(t, { agents: ["approve"], messageId: "m1" });
  const graph = line({ approve: () => ({ messages: [new AIMessage(`${interrupt("Pay?")}`)] }) });
  await graph.invoke(QUESTION, config);
  await graph.invoke(new Command({ resume: "paid" }), config);
  assert.deepEqual(await turns("agent", "user_id", "status", "output", "message_id"), [
    ["approve", "u1", "interrupted", undefined, "m1"],
    ["approve", "u1", undefined, "paid", "m1"],
  ]);
});

for (const [failures, status] of [
  [1, undefined],
  [2, "error"],
] as const) {
  test(`a node that fails ${failures} of 2 attempts is one turn, with both calls`, async (t) => {
    const { config, node, turns } = await rig(t);
    let attempts = 0;
    const flaky = async (state: Loose) => {
      const update = await node(new Model())(state);
      if (attempts++ < failures) throw new Error("overloaded");
      return update;
    };
    const retryPolicy = { maxAttempts: 2, initialInterval: 1, jitter: false, logWarning: false };
    await line({ flaky }, { retryPolicy })
      .invoke(QUESTION, config)
      .catch(() => {});
    assert.deepEqual(await turns("status", "input_tokens"), [[status, 200]]);
  });
}

test("a run that its caller aborts is cancelled, and a node's timeout is an error", async (t) => {
  const { config, ask, turns } = await rig(t);
  const abort = new AbortController();
  await ask();
  const stuck = (then = () => {}) => ({
    stuck: () => ask().then(() => new Promise(then)),
  });
  const aborted = line(stuck(() => abort.abort()));
  await assert.rejects(aborted.invoke(QUESTION, { ...config, signal: abort.signal }));
  await eventually(async () => (await turns()).length);
  await assert.rejects(line(stuck(), { timeout: 200 }).invoke(QUESTION, config));
  assert.deepEqual(await turns("status"), [["cancelled"], ["error"]]);
});

test("a node that reports its own turn is not reported again", async (t) => {
  const { client, config, ask, turns } = await rig(t);
  const own = async () => client.turn(await ask(), { output: "mine" }, () => ({}));
  await line({ own }).invoke(QUESTION, config);
  assert.deepEqual(await turns("output"), [["mine"]]);
});

test("outside a graph, the outermost chain is the turn", async (t) => {
  const { config, ask, turns } = await rig(t);
  const chain = RunnableLambda.from(async (text: string) => ask().then(() => text)).pipe(
    new Model(),
  );
  await chain.invoke("the question", config);
  assert.deepEqual(await turns("input", "output", "input_tokens"), [
    ["the question", "the answer", 100],
  ]);
});

test("a question beside the messages follows them all, and inherits no earlier tool", () => {
  const messages = [
    { role: "user", content: "q1" },
    { role: "assistant", content: "", tool_calls: [{ id: "c", name: "find", args: {} }] },
    { role: "tool", content: "found", tool_call_id: "c" },
    { role: "assistant", content: "a1" },
  ];
  for (const key of ["messages", "chat_history"]) {
    const { input, history, toolCalls } = questionIn({ question: "q2", [key]: messages });
    const said = [
      { role: "user", content: "q1" },
      { role: "assistant", content: "a1" },
    ];
    assert.deepEqual([input, history, toolCalls], ["q2", said, []]);
  }
});

test("a turn has the group, the guest and every experiment", async (t) => {
  const server = await Scripted.start(t);
  server.config.more_experiments = [{ ...server.split, id: "model", rank: 1 }];
  server.draws = { tone: { variant: "terse" }, model: { variant: "control" } };
  const client = server.connect();
  const graph = new StateGraph(MessagesAnnotation)
    .addNode("support", async () => {
      await client.prompt("support", { userId: "u1", groupId: "acme", guestId: "g1" });
      return {};
    })
    .addEdge(START, "support");
  const handler = new EvalCallbackHandler(client, { experiments: { menu: "new" } });
  await graph.compile().invoke({ messages: [] }, { callbacks: [handler] });
  const [turn] = await server.sent(client, "turn");
  assert.deepEqual(turn.experiments, { tone: "terse", model: "control", menu: "new" });
  assert.deepEqual([turn.group_id, turn.guest_id], ["acme", "g1"]);
});
