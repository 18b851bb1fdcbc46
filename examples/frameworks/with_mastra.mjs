// Mastra, with its own exporter. `--stream` streams the answers.
import { openai } from "@ai-sdk/openai";
import { Mastra } from "@mastra/core";
import { Agent } from "@mastra/core/agent";
import { createTool } from "@mastra/core/tools";
import { Observability } from "@mastra/observability";
import { OtelExporter } from "@mastra/otel-exporter";
import { z } from "zod";

const custom = {
  endpoint: `${process.env.SPLITJUDGE_URL}/v1/traces`,
  headers: { Authorization: `Bearer ${process.env.SPLITJUDGE_API_KEY}` },
  protocol: "http/protobuf",
};
const exporters = [new OtelExporter({ provider: { custom }, signals: { logs: false } })];
const observability = new Observability({ configs: { shop: { serviceName: "shop", exporters } } });

const find_order = createTool({
  id: "find_order",
  description: "Look up an order.",
  inputSchema: z.object({ order_id: z.string() }),
  execute: async () => "status: shipped",
});
const support = new Agent({
  id: "support",
  name: "support",
  instructions: "Be brief.",
  model: openai("gpt-4o-mini"),
  tools: { find_order },
});
const agent = new Mastra({ agents: { support }, observability }).getAgent("support");
const generate = process.argv.includes("--stream") ? "stream" : "generate";
const metadata = { userId: "u1", threadId: "t1", experiment: "support-tone", variant: "terse" };
const messages = [];

for (const question of ["Where is my order?", "When will it arrive?"]) {
  messages.push({ role: "user", content: question });
  const result = await agent[generate](messages, { tracingOptions: { metadata } });
  messages.push({ role: "assistant", content: await result.text });
  console.log(await result.text);
}
await observability.shutdown();
