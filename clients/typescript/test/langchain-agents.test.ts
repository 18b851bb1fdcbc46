/** The handler, in the graphs that `createAgent` makes. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { HumanMessage, ToolMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import { Command, MemorySaver } from "@langchain/langgraph";
import { createAgent, dynamicSystemPromptMiddleware, humanInTheLoopMiddleware } from "langchain";
import { findOrder, Model, QUESTION, rig } from "./graphs.js";
import type { Loose } from "./scripted.js";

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
