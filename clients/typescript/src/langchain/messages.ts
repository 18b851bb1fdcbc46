/** Finding the question and the answer in a LangGraph state, and the usage in a model's reply. */

import {
  type AIMessage,
  type BaseMessage,
  type BaseMessageLike,
  coerceMessageLikeToMessage,
  isBaseMessage,
  type ToolMessage,
  type UsageMetadata,
} from "@langchain/core/messages";
import type { ChatGeneration, LLMResult } from "@langchain/core/outputs";
import { isObject } from "../events/values.js";
import type { ModelCall, ToolCall, TurnFields } from "../turn.js";

const INPUT_KEYS = ["question", "input", "query"];
const HISTORY_KEYS = ["chat_history", "chatHistory", "history"];
const OUTPUT_KEYS = ["answer", "output", "response", "structuredResponse"];
const ROLES: Record<string, string> = { human: "user", ai: "assistant" };

type State = Record<string, unknown>;

/** What a step was given, safe from the step's own changes. */
export function snapshot(given: unknown): State {
  const state = stateOf(given, "input");
  return Array.isArray(state.messages) ? { ...state, messages: [...state.messages] } : { ...state };
}

/** What a turn takes from its state: a named entry or the latest human message, and the talk. */
export function questionIn(state: State): TurnFields {
  const messages = messagesIn(state);
  const at = messages.findLastIndex((each) => each.type === "human");
  const asked = messages[at];
  const named = entry(state, INPUT_KEYS);
  // A question that stands apart from the messages comes after all of them.
  const isApart = named !== undefined && named !== asked?.text;
  const all = messages.length ? messages : messagesIn({ messages: entry(state, HISTORY_KEYS) });
  const history = (isApart ? all : messages.slice(0, Math.max(at, 0)))
    .map((each) => ({ role: ROLES[each.type] ?? "", content: each.text }))
    .filter(({ role, content }) => role && content);
  const isAnswered = (each: BaseMessage) =>
    each.type === "ai" && !(each as AIMessage).tool_calls?.length;
  const since = isApart ? Math.max(at, messages.findLastIndex(isAnswered)) : at;
  return {
    input: named ?? asked?.text ?? state,
    parentMessageId: asked?.id,
    history: history.length ? history : undefined,
    toolCalls: toolCallsIn(messages.slice(since + 1)),
  };
}

/** A turn's output, from what its step returned, and the messages that it is between. */
export function answerIn(result: unknown, given: State) {
  let state = stateOf(result, "output");
  const asked = messagesIn(state).findLast((each) => each.type === "human");
  const keys = Object.keys(given).filter((key) => given[key] !== undefined);
  if (keys.length && keys.every((key) => key in state)) state = changed(state, given);
  const messages = messagesIn(state);
  const earlier = new Set(messagesIn(given).map((each) => each.id ?? each));
  // A step may hand back the whole conversation, in which only the end is its own.
  const said = messages
    .slice(messages.findLastIndex((each) => each.type === "human") + 1)
    .findLast((each) => each.type === "ai" && !earlier.has(each.id ?? each));
  // A message that only calls tools is no answer, and must not be judged as an empty one.
  const otherwise = said || messages.length ? said?.text || transcriptOf(said) : state;
  return { output: entry(state, OUTPUT_KEYS) ?? otherwise, said, asked };
}

/** The graph may have stored a copy of the message, which only its text then tells. */
export function idGivenTo(said: BaseMessage, before: State, after: State): string | undefined {
  const earlier = new Set(messagesIn(before).map((each) => each.id));
  const isCopy = (each: BaseMessage) =>
    each.type === "ai" && each.text === said.text && !earlier.has(each.id);
  return said.id ?? messagesIn(after).find(isCopy)?.id;
}

/** A model call's output, tokens and, if the reply names it, model. */
export function replyIn(result: LLMResult): ModelCall & { output: unknown } {
  const first = result.generations.flat()[0] as Partial<ChatGeneration> | undefined;
  const message = first?.message as AIMessage | undefined;
  const usage = message?.usage_metadata;
  const summary = result.llmOutput?.tokenUsage;
  const about: State = message?.response_metadata ?? {};
  const model = about.model_name ?? about.model;
  return {
    // LangChain joins the texts of a stream's chunks, and several may name the model.
    model: typeof model === "string" ? model.replace(/^(.{4,}?)\1+$/, "$1") : undefined,
    ...(usage
      ? countsIn(usage)
      : { inputTokens: summary?.promptTokens, outputTokens: summary?.completionTokens }),
    output:
      first?.text ||
      transcriptOf(message) ||
      (message?.tool_calls?.length ? message.tool_calls : undefined),
  };
}

function transcriptOf(message: BaseMessage | undefined): string | undefined {
  return (message?.additional_kwargs?.audio as { transcript?: string } | undefined)?.transcript;
}

/** Cache tokens are a part of the input, and reasoning of the output. Some count them apart. */
function countsIn(usage: UsageMetadata): ModelCall {
  let { input_tokens: inputTokens, output_tokens: outputTokens } = usage;
  const cachedTokens = usage.input_token_details?.cache_read;
  const cacheWriteTokens = usage.input_token_details?.cache_creation;
  const cache = (cachedTokens ?? 0) + (cacheWriteTokens ?? 0);
  const reasoning = usage.output_token_details?.reasoning ?? 0;
  const rest = () => usage.total_tokens - inputTokens - outputTokens;
  if (cache > inputTokens || [cache, cache + reasoning].includes(rest())) inputTokens += cache;
  if (reasoning > outputTokens || rest() === reasoning) outputTokens += reasoning;
  const audio = {
    audioInputTokens: usage.input_token_details?.audio || undefined,
    audioOutputTokens: usage.output_token_details?.audio || undefined,
  };
  return { inputTokens, outputTokens, cachedTokens, cacheWriteTokens, ...audio };
}

/** LangChain wraps what is no object in one entry, and LangGraph wraps updates in commands. */
function stateOf(value: unknown, wrapper: string): State {
  if (isBaseMessage(value)) return { messages: [value] };
  if (!isObject(value)) return {};
  if (value.lg_name === "Command") {
    const update = Array.isArray(value.update) ? Object.fromEntries(value.update) : value.update;
    return update ? stateOf(update, wrapper) : { goto: value.goto };
  }
  const wrapped = Object.keys(value).length === 1 && value[wrapper];
  if (Array.isArray(wrapped) && wrapped.length) {
    if (wrapped.every(isBaseMessage)) return { messages: wrapped };
    if (wrapped.some((each) => each?.lg_name === "Command")) {
      return Object.assign({}, ...wrapped.map((each) => stateOf(each, wrapper)));
    }
  }
  return Object.fromEntries(
    Object.entries(value).map(([key, each]) => [
      key,
      isObject(each) && "__overwrite__" in each ? each.__overwrite__ : each,
    ]),
  );
}

/** A node that returns its whole state hands back earlier answers too. */
function changed(state: State, given: State): State {
  const isSame = (now: unknown, before: unknown) =>
    Array.isArray(now) && Array.isArray(before)
      ? now.length === before.length && now.every((each, index) => each === before[index])
      : now === before;
  return Object.fromEntries(Object.entries(state).filter(([key, now]) => !isSame(now, given[key])));
}

function entry(state: State, keys: string[]): unknown {
  const value = keys.map((key) => state[key]).find((each) => each != null);
  return isBaseMessage(value) ? value.text : value;
}

function messagesIn(state: State): BaseMessage[] {
  return [state.messages ?? []].flat().flatMap((each) => {
    try {
      return [coerceMessageLikeToMessage(each as BaseMessageLike)];
    } catch {
      return [];
    }
  });
}

/** The tools that earlier nodes ran for this question. */
function toolCallsIn(messages: BaseMessage[]): ToolCall[] {
  const requests = messages.flatMap((each) => (each as AIMessage).tool_calls ?? []);
  return (messages.filter((each) => each.type === "tool") as ToolMessage[]).map((answer) => {
    const request = requests.find(({ id }) => id === answer.tool_call_id);
    return {
      name: request?.name ?? answer.name ?? "tool",
      arguments: request?.args,
      [answer.status === "error" ? "error" : "result"]: answer.text,
    };
  });
}
