/** A run of LangChain that has started. End callbacks get only its id, so the rest is kept here. */

import type { BaseMessage } from "@langchain/core/messages";
import type { Prompt } from "../prompt.js";
import type { Timer } from "../runtime.js";
import type { ModelCall, ToolCall, TurnFields } from "../turn.js";
import { idGivenTo } from "./messages.js";

/** How long a graph may start no node. LangGraph waits up to 129 s before it retries one. */
export const SILENCE = { cancelledMs: 5_000, otherMs: 130_000 };

export type Kind = "chain" | "model" | "tool" | "retriever";
export type Metadata = Record<string, unknown>;
export type Span = TurnFields & { name: string; parentSpanId?: string };

export class Step {
  readonly spanId: string;
  readonly traceId: string;
  time = Date.now();
  began = performance.now();
  fields: TurnFields = {};
  isNode = false;
  /** It is the graph that `createAgent` makes, whose nodes are parts of one turn. */
  isPrebuiltAgent = false;
  reportsItself = false;
  given: Record<string, unknown> = {};
  /** Of a graph: what its first node was given. */
  firstState: Record<string, unknown> | undefined;
  result: unknown;
  prompts: Prompt[] = [];
  readonly open = new Set<Step>();
  /** Nodes that have ended, but of which more may yet be learnt before this graph ends. */
  readonly waiting = new Set<Step>();
  silence: Timer | undefined;
  /** Its answer, to which the graph has yet to give an id. */
  unnamed: BaseMessage | undefined;
  // What the steps below have handed up.
  spans: Span[] = [];
  modelCalls: ModelCall[] = [];
  toolCalls: ToolCall[] = [];
  contexts: string[] | undefined;

  constructor(
    readonly id: string,
    readonly kind: Kind,
    readonly name: string,
    readonly parent: Step | undefined,
    readonly metadata: Metadata,
  ) {
    this.spanId = id.replaceAll("-", "");
    this.traceId = parent?.traceId ?? this.spanId;
    parent?.open.add(this);
  }

  get elapsedMs(): number {
    return performance.now() - this.began;
  }

  /** The same for a node, its retries and everything that they call. */
  get task(): unknown {
    return this.metadata.langgraph_checkpoint_ns;
  }

  /** The step whose turn it is, if a prompt is asked for in this one. */
  get owner(): Step {
    if (!this.parent || this.isPrebuiltAgent) return this;
    // A prompt that a tool asks for is not that of the agent which calls it.
    const isPartOfLoop = this.parent.isPrebuiltAgent && this.name !== "tools";
    return this.isNode && !isPartOfLoop ? this : this.parent.owner;
  }

  /** What it retrieved, or else what earlier nodes of the same call did. */
  get retrieved(): string[] | undefined {
    return this.contexts ? [...new Set(this.contexts)] : this.parent?.retrieved;
  }

  /** A retry goes on with the turn of the attempt that failed, whose time and tokens count. */
  resume(attempt: Step): void {
    const { time, began, prompts, spans, modelCalls, toolCalls } = attempt;
    Object.assign(this, { time, began, prompts, spans, modelCalls, toolCalls });
  }

  /** Whether a later state of the graph tells the id of its answer. */
  learnMessageId(state: Record<string, unknown>): boolean {
    this.fields.messageId = this.unnamed && idGivenTo(this.unnamed, this.given, state);
    return this.fields.messageId !== undefined;
  }

  /** Makes itself the parent of the spans below that have none yet. */
  adoptSpans(): void {
    for (const span of this.spans) span.parentSpanId ??= this.spanId;
  }

  handUp(parent: Step): void {
    const { cachedTokens, cacheWriteTokens, audioInputTokens, audioOutputTokens, ...span } =
      this.fields;
    const parts = { cachedTokens, cacheWriteTokens, audioInputTokens, audioOutputTokens };
    const { model, inputTokens, outputTokens, input, output, error, status } = span;
    if (this.kind !== "chain") {
      this.adoptSpans();
      parent.spans.push({ name: this.name, ...span });
    }
    parent.spans.push(...this.spans);
    parent.modelCalls.push(...this.modelCalls);
    // A call that was refused used no tokens, and one that wraps others has none of its own.
    if (this.kind === "model" && status !== "error" && !this.modelCalls.length) {
      parent.modelCalls.push({ model, inputTokens, outputTokens, ...parts });
    }
    if (this.kind === "tool") {
      parent.toolCalls.push({ name: this.name, arguments: input, result: output, error });
    } else {
      parent.toolCalls.push(...this.toolCalls);
    }
  }
}

/** A sum is given only if every call reported its part, and a model only if all used it. */
export function totalUsage(calls: ModelCall[]): ModelCall {
  const [first] = calls;
  if (!first) return {};
  const sum = (name: Exclude<keyof ModelCall, "model">, from: "every" | "some") =>
    calls[from]((call) => call[name] !== undefined)
      ? calls.reduce((total, call) => total + (call[name] ?? 0), 0)
      : undefined;
  const inputTokens = sum("inputTokens", "every");
  return {
    model: calls.every((call) => call.model === first.model) ? first.model : undefined,
    inputTokens,
    outputTokens: sum("outputTokens", "every"),
    // Providers mention the cache only where it was used.
    cachedTokens: inputTokens && sum("cachedTokens", "some"),
    cacheWriteTokens: inputTokens && sum("cacheWriteTokens", "some"),
    audioInputTokens: inputTokens && sum("audioInputTokens", "some"),
    audioOutputTokens: inputTokens && sum("audioOutputTokens", "some"),
  };
}
