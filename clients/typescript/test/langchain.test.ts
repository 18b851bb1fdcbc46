/** The handler, in real graphs. */

import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import { Document } from "@langchain/core/documents";
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { RunnableLambda } from "@langchain/core/runnables";
import { tool } from "@langchain/core/tools";
import { FakeListChatModel, FakeRetriever } from "@langchain/core/utils/testing";
import {
  Annotation,
  Command,
  interrupt,
  MemorySaver,
  MessagesAnnotation,
  START,
  StateGraph,
} from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { createAgent, dynamicSystemPromptMiddleware, humanInTheLoopMiddleware } from "langchain";
import { z } from "zod";
import { EvalCallbackHandler, type HandlerOptions } from "../src/langchain/handler.js";
import { questionIn, replyIn } from "../src/langchain/messages.js";
import { SILENCE } from "../src/langchain/step.js";
import { eventually, type Loose, Scripted } from "./scripted.js";

SILENCE.cancelledMs = 200;

const findOrder = tool(({ order }) => `order ${order} has shipped`, {
  name: "find_order",
  schema: z.object({ order: z.number() }),
});

/** With `calling`, it answers only after it has seen the tool's result. */
class Model extends BaseChatModel {
  constructor(
    readonly model = "small",
    readonly calling = false,
  ) {
    super({});
  }

  _llmType() {
    return "scripted";
  }

  override bindTools = () => this;

  async _generate(messages: Loose[]) {
    const calls = this.calling && messages.at(-1).type !== "tool";
    const message = new AIMessage({
      content: calls ? "" : "the answer",
      tool_calls: calls ? [{ name: "find_order", args: { order: 7 }, id: "call-1" }] : [],
      usage_metadata: { input_tokens: 100, output_tokens: 10, total_tokens: 110 },
      response_metadata: { model_name: this.model },
    });
    return { generations: [{ text: message.text, message }] };
  }
}

const QUESTION = { messages: [{ role: "user", content: "the question" }] };

async function rig(t: TestContext, options: HandlerOptions = {}) {
  const server = await Scripted.start(t);
  const client = server.connect();
  const handler = new EvalCallbackHandler(client, { userId: "u1", ...options });
  const ask = (agent = "support", userId = "u1") => client.prompt(agent, { userId });
  return {
    ...{ server, client, ask },
    config: { callbacks: [handler], configurable: { thread_id: "t1" } },
    /** A node that asks for a prompt and calls each model. */
    node:
      (...models: Loose[]) =>
      async ({ messages }: Loose) => {
        (await ask()).render({ customer: "Ada" });
        const replies = [];
        for (const model of models) replies.push(await model.invoke(messages));
        return { messages: replies.slice(-1) };
      },
    /** These fields of each turn. */
    async turns(...names: string[]) {
      const sent = await server.sent(client, "turn");
      assert.deepEqual(server.warnings, []);
      return sent.map((turn) => names.map((name) => turn[name]));
    },
  };
}

/** The nodes, one after another. */
function line(
  nodes: Record<string, Loose>,
  options: Loose = {},
  state: Loose = MessagesAnnotation,
) {
  const graph: Loose = new StateGraph(state);
  let before = START;
  for (const [name, node] of Object.entries(nodes)) {
    graph.addNode(name, node, options).addEdge(before, name);
    before = name;
  }
  return graph.compile({ checkpointer: new MemorySaver() });
}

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

test("createAgent's whole loop is one turn", async (t) => {
  const { config, ask, turns } = await rig(t);
  const agent = createAgent({
    model: new Model("small", true),
    tools: [findOrder],
    middleware: [dynamicSystemPromptMiddleware(async () => (await ask()).content)],
  });
  const { messages } = await agent.invoke(QUESTION, config);
  const call = { name: "find_order", arguments: { order: 7 }, result: "order 7 has shipped" };
  assert.deepEqual(await turns("input", "output", "input_tokens", "tool_calls", "message_id"), [
    ["the question", "the answer", 200, [call], messages.at(-1)?.id],
  ]);
});

/** `createAgent`, with a prompt that is served and one tool. */
function agentWith(ask: Loose, only: Loose, ...more: Loose[]): Loose {
  const served = dynamicSystemPromptMiddleware(async () => (await ask()).content);
  const model = new Model("small", true);
  const checkpointer = new MemorySaver();
  return createAgent({ model, tools: [only], middleware: [served, ...more], checkpointer });
}

test("createAgent's pause for approval is interrupted, and its resumption a turn", async (t) => {
  const { config, ask, turns } = await rig(t);
  const approval = humanInTheLoopMiddleware({ interruptOn: { find_order: true } } as never);
  const agent = agentWith(ask, findOrder, approval);
  await agent.invoke(QUESTION, config);
  await agent.invoke(new Command({ resume: { decisions: [{ type: "approve" }] } }), config);
  const call = { name: "find_order", arguments: { order: 7 }, result: "order 7 has shipped" };
  assert.deepEqual(await turns("status", "input", "output", "tool_calls"), [
    ["interrupted", "the question", undefined, undefined],
    [undefined, "the question", "the answer", [call]],
  ]);
});

test("createAgent's turn has the history that its checkpointer holds", async (t) => {
  const { config, ask, turns } = await rig(t);
  const agent = agentWith(ask, findOrder);
  await agent.invoke({ messages: [new HumanMessage("before")] }, config);
  await agent.invoke(QUESTION, config);
  const history = [
    { role: "user", content: "before" },
    { role: "assistant", content: "the answer" },
  ];
  assert.deepEqual((await turns("input", "history", "input_tokens"))[1], [
    "the question",
    history,
    200,
  ]);
});

test("a tool that asks for another agent's prompt does not take over the turn", async (t) => {
  const { config, ask, turns } = await rig(t);
  const asking = tool(async () => (await ask("search")).content, findOrder);
  await agentWith(ask, asking).invoke(QUESTION, config);
  assert.deepEqual((await turns("agent")).flat(), ["search", "support"]);
});

test("a tool may hand its failure to the model, as a message", async (t) => {
  const { config, ask, turns } = await rig(t);
  const failure = new ToolMessage({
    content: "no such order",
    tool_call_id: "call-1",
    status: "error",
  });
  await agentWith(
    ask,
    tool(() => failure, findOrder),
  ).invoke(QUESTION, config);
  const call = { name: "find_order", arguments: { order: 7 }, error: "no such order" };
  assert.deepEqual(await turns("tool_calls"), [[[call]]]);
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
