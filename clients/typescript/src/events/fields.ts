/** The fields of each event, and how a caller's value is read into each. */

import { asWords, withoutMedia } from "./media.js";
import { asId, asJson, asText, entriesOf, isObject, type Json } from "./values.js";

const MAX_MAP_ENTRIES = 100;
const MAX_NUMBER = 1e15;
const UNIX_MILLISECONDS_FROM = 1e11;
const DAY_MS = 86_400_000;

export type Fields = { [name: string]: Json };

/** Throws for a value that cannot be sent, and complains of a part of one that it leaves out. */
type Reader = (value: unknown, complain: (part: string) => void) => Json | undefined;

/** Reads camelCase fields into snake_case ones, with as little lost as possible. */
export type Shape = (value: unknown, complain: (part: string) => void) => Fields;

export const snakeCase = (name: string) => name.replace(/[A-Z]/g, "_$&").toLowerCase();

function shape(readers: Record<string, Reader>): Shape {
  const known = new Map(
    Object.entries(readers).map(([name, read]) => [name, { read, sentAs: snakeCase(name) }]),
  );
  return (given, complain) => {
    if (!isObject(given)) throw new TypeError();
    const fields: Fields = {};
    for (const name of Object.keys(given)) {
      const field = known.get(name);
      try {
        if (given[name] == null) continue;
        if (!field) complain(`${name} (no such field)`);
        const value = field?.read(given[name], (part) => complain(`${name}.${part}`));
        if (field && value !== undefined) fields[field.sentAs] = value;
      } catch {
        complain(name);
      }
    }
    return fields;
  };
}

function valid<T>(value: T, isValid: boolean): T {
  if (!isValid) throw new TypeError();
  return value;
}

function between(least: number, most: number): (value: unknown) => number {
  return (value) => {
    const isNumeric = typeof value === "string" ? value.trim() !== "" : typeof value !== "object";
    const number = Number(value);
    return valid(number, isNumeric && number >= least && number <= most);
  };
}

/** With no environment at all, the event would be production's. */
const environment: Reader = (value) => (value === "" ? undefined : (asId(value) ?? "(malformed)"));

function oneOf(...choices: Json[]): Reader {
  return (value) => valid(value as Json, choices.includes(value as Json));
}

function listOf(read: Reader): Reader {
  return (value, complain) =>
    (Array.isArray(value) || value instanceof Set ? [...value] : [value]).map(
      (each) => read(each, complain) ?? null,
    );
}

function mapOf(read: Reader): Reader {
  return (value, complain) => {
    const entries: [string, Json][] = [];
    for (const [key, each] of entriesOf(value)) {
      const name = asId(key);
      if (each == null) continue;
      try {
        if (name === undefined || entries.length >= MAX_MAP_ENTRIES) throw new TypeError();
        entries.push([name, read(each, complain) ?? null]);
      } catch {
        complain(`${name}`);
      }
    }
    return Object.fromEntries(entries);
  };
}

function needing(name: string, read: Shape): Reader {
  return (value, complain) => {
    const fields = read(value, complain);
    return valid(fields, name in fields);
  };
}

const id: Reader = (value) => valid(asId(value), value === "" || asId(value) !== undefined);
const text: Reader = (value) => asWords(value);
const json: Reader = (value) => withoutMedia(asJson(value));
const number = between(-MAX_NUMBER, MAX_NUMBER);
const amount = between(0, MAX_NUMBER);
const stars = between(1, 5);
const whole = between(0, 2 ** 31 - 1);
const count: Reader = (value) => valid(whole(value), Number.isInteger(Number(value)));
const flag = oneOf(true, false);
const status = oneOf("ok", "error", "cancelled", "interrupted");
const context: Reader = (value) => asWords((isObject(value) && value.pageContent) || value);

/** In Unix seconds, which the server takes at any size that a date has. */
const time: Reader = (value) => {
  const inSeconds = typeof value === "number" && value < UNIX_MILLISECONDS_FROM;
  const ms = inSeconds ? value * 1000 : new Date(value as Date).getTime();
  return valid(ms / 1000, ms >= 0 && ms < Date.now() + DAY_MS);
};

const rating: Reader = (value) => {
  const word = typeof value === "string" ? value.toLowerCase() : "";
  if (["up", "down", "none"].includes(word)) return word;
  return valid(stars(value), typeof value !== "boolean");
};

const isSaid = (part?: { type?: unknown; text?: unknown; thought?: unknown }) =>
  typeof part?.text === "string" && part.type !== "reasoning" && !part.thought;

/** A framework's message may hold more than these two, and its content may be a list of parts. */
const message: Reader = (value) => {
  const { role, content } = value as { role: unknown; content: unknown };
  const parts = Array.isArray(content) ? content : [];
  const isWords = parts.length > 0 && parts.every(isSaid);
  return {
    role: valid(asId(role) ?? "", typeof role === "string" && role !== ""),
    content: isWords ? parts.map((part) => asText(part.text)).join("") : asWords(content ?? ""),
  };
};

const usage = { model: id, inputTokens: count, outputTokens: count };
const pricedUsage = {
  ...usage,
  cachedTokens: count,
  cacheWriteTokens: count,
  audioInputTokens: count,
  audioOutputTokens: count,
  costUsd: amount,
};
const step = {
  time,
  traceId: id,
  spanId: id,
  status,
  error: text,
  latencyMs: amount,
  input: text,
  output: text,
  tags: mapOf(text),
  trimmed: flag,
};
const person = { userId: id, groupId: id, guestId: id };
const toolCall = shape({ name: id, arguments: json, result: json, error: text });

/** Each event's shape, and the fields that it cannot do without. */
export const EVENTS = {
  "turn.completed": {
    needs: ["runId", "userId", "agent"],
    read: shape({
      ...step,
      ...pricedUsage,
      runId: id,
      ...person,
      agent: id,
      experiment: id,
      variant: id,
      experiments: mapOf(id),
      shadowOf: id,
      epoch: count,
      promptVersion: id,
      fallback: flag,
      environment,
      kind: oneOf("chat", "kb", "shadow", "eval-judge", "eval-benchmark"),
      contexts: listOf(context),
      reference: text,
      threadId: id,
      messageId: id,
      parentMessageId: id,
      metrics: mapOf(number),
      modelCalls: listOf(shape(pricedUsage)),
      history: listOf(message),
      toolCalls: listOf(needing("name", toolCall)),
      variables: mapOf(json),
    }),
  },
  "span.recorded": {
    needs: ["traceId", "spanId", "name"],
    read: shape({ ...step, ...usage, parentSpanId: id, name: id }),
  },
  "feedback.submitted": {
    needs: ["userId", "rating"],
    read: shape({
      time,
      runId: id,
      messageId: id,
      userId: id,
      rating,
      source: oneOf("user_online", "admin_manual"),
      reason: text,
    }),
  },
  "score.reported": {
    needs: ["runId", "metric", "value"],
    read: shape({ time, runId: id, metric: id, value: number }),
  },
  "outcome.recorded": {
    needs: ["outcomeId", "userId", "metric", "value", "time"],
    read: shape({
      time,
      outcomeId: id,
      userId: id,
      groupId: id,
      threadId: id,
      metric: id,
      value: number,
      environment,
    }),
  },
  "assignment.made": {
    needs: ["experiment", "userId", "variant"],
    read: shape({ time, experiment: id, ...person, variant: id, epoch: count, environment }),
  },
};

export type EventType = keyof typeof EVENTS;
