/** A scripted model, a tool and a handler, from which tests build real graphs. */

import assert from "node:assert/strict";
import type { TestContext } from "node:test";
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import { MemorySaver, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { z } from "zod";
import { EvalCallbackHandler, type HandlerOptions } from "../src/langchain/handler.js";
import { SILENCE } from "../src/langchain/step.js";
import { type Loose, Scripted } from "./scripted.js";

SILENCE.cancelledMs = 200;

export const findOrder = tool(({ order }) => `order ${order} has shipped`, {
  name: "find_order",
  schema: z.object({ order: z.number() }),
});

/** With `calling`, it answers only after it has seen the tool's result. */
export class Model extends BaseChatModel {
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

export const QUESTION = { messages: [{ role: "user", content: "the question" }] };

export async function rig(t: TestContext, options: HandlerOptions = {}) {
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
export function line(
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
