/** One answer in the making, and what is reported for it. */

import { asId, isObject, newId, overlay, printed } from "./events/values.js";
import type { Prompt } from "./prompt.js";

export type Id = string | number | bigint;
export type Status = "ok" | "error" | "cancelled" | "interrupted";

export interface ModelCall {
  model?: string;
  /** All of the input, with what was read from the cache and written to it. */
  inputTokens?: number;
  /** All of the output, with the reasoning. */
  outputTokens?: number;
  cachedTokens?: number;
  cacheWriteTokens?: number;
  audioInputTokens?: number;
  audioOutputTokens?: number;
  costUsd?: number;
}

export interface ToolCall {
  name: string;
  arguments?: unknown;
  result?: unknown;
  error?: unknown;
}

/** The fields of `turn.completed`, in camel case. */
export interface TurnFields extends ModelCall {
  runId?: Id;
  userId?: Id;
  groupId?: Id | null;
  guestId?: Id | null;
  agent?: string;
  experiment?: string | null;
  variant?: string | null;
  experiments?: Record<string, string | null | undefined>;
  /** The `runId` of the live turn that this one answers again, unseen by the user. */
  shadowOf?: Id | null;
  epoch?: number | null;
  promptVersion?: Id;
  fallback?: boolean;
  environment?: string;
  kind?: "chat" | "kb" | "shadow" | "eval-judge" | "eval-benchmark";
  status?: Status;
  error?: unknown;
  time?: Date | number | string;
  latencyMs?: number;
  input?: unknown;
  output?: unknown;
  reference?: unknown;
  contexts?: unknown[];
  history?: readonly { role: string; content: unknown }[];
  toolCalls?: ToolCall[];
  modelCalls?: ModelCall[];
  variables?: Record<string, unknown>;
  threadId?: Id;
  messageId?: Id;
  parentMessageId?: Id;
  traceId?: string;
  spanId?: string;
  metrics?: Record<string, number | boolean | undefined>;
  tags?: Record<string, unknown>;
}

/** Set any field on it. It is sent when it ends. */
export interface Turn extends TurnFields {
  runId: string;
  metrics: NonNullable<TurnFields["metrics"]>;
  tags: NonNullable<TurnFields["tags"]>;
  contexts: unknown[];
  toolCalls: ToolCall[];
  modelCalls: ModelCall[];
  /** For a page: it can only rate this run, as this user, for a day. Null without a key. */
  readonly feedbackToken: string | null;
  /** Reports the turn, with the error that ended it, if any. Only the first call counts. */
  end(error?: unknown): void;
}

const COLLECTIONS = ["contexts", "toolCalls", "modelCalls", "metrics", "tags"] as const;

type Sign = (fields: TurnFields) => string | null;

export class OpenTurn implements Turn {
  runId = "";
  contexts = [];
  toolCalls = [];
  modelCalls = [];
  metrics = {};
  tags = {};
  readonly #blanks = COLLECTIONS.map((name) => this[name]);
  readonly #time = Date.now();
  readonly #began = performance.now();
  #send: ((fields: TurnFields) => void) | undefined;
  readonly #sign: Sign;

  constructor(fields: TurnFields, send: (fields: TurnFields) => void, sign: Sign) {
    this.#send = send;
    this.#sign = sign;
    const { history }: TurnFields = overlay(this, fields);
    // A chat loop goes on to append this very turn to its list.
    if (Array.isArray(history)) overlay(this, { history: [...history] });
    this.runId = asId(this.runId) ?? newId();
  }

  get feedbackToken(): string | null {
    return this.#sign(overlay<TurnFields>({}, this));
  }

  end(error?: unknown): void {
    const send = this.#send;
    if (!send) return;
    this.#send = undefined;
    const latencyMs = performance.now() - this.#began;
    const fields = overlay<TurnFields>({ time: this.#time, latencyMs, ...ending(error) }, this);
    COLLECTIONS.forEach((name, index) => {
      // An empty list that the caller gave says "none", and ours says nothing.
      const isOurs = this[name] === this.#blanks[index];
      if (isOurs && !Object.keys(this[name]).length) fields[name] = undefined;
    });
    send(fields);
  }
}

/** A turn's fields, with what the prompt says was served. */
export function labelled(prompt: Prompt | undefined, fields: TurnFields): TurnFields {
  if (!prompt) return fields;
  const served: TurnFields = {
    agent: prompt.agent,
    userId: prompt.userId ?? undefined,
    promptVersion: prompt.version ?? undefined,
    variables: prompt.variables,
  };
  // A link stands for good, so it is made only with the user whom it was given for.
  if ((asId(fields.userId) ?? prompt.userId) === prompt.userId) {
    served.groupId = prompt.groupId;
    served.guestId = prompt.guestId;
  }
  const own = overlay({}, fields.experiments);
  // A caller who names a variant assigned it, and its own text is then no fallback.
  const namesSome = fields.variant != null || Object.keys(own).length > 0;
  if (!namesSome) served.fallback = prompt.fallback;
  if (fields.variant == null) {
    served.experiment = prompt.experiment;
    served.variant = prompt.variant;
    served.epoch = prompt.epoch;
  }
  overlay(served, fields);
  // Even without its `shadowOf`, it must not pass for a live turn.
  if (prompt.isShadow) served.kind = "shadow";
  if (Object.keys(prompt.experiments).length > (namesSome ? 0 : 1)) {
    served.experiments = { ...prompt.experiments, ...own };
  }
  if (prompt.variables && isObject(fields.variables)) {
    served.variables = overlay({ ...prompt.variables }, fields.variables);
  }
  return served;
}

/** The `status` and `error` of a step that ended with this error. */
export function ending(error: unknown): { status?: Status; error?: string } {
  if (error === undefined) return {};
  if (!isObject(error)) return { status: "error", error: printed(error) };
  // These are known by name, since their frameworks need not be installed.
  if (error.name === "ParentCommand") return {};
  if (error.is_bubble_up) return { status: "interrupted" };
  if (/Abort(ed)?(Error)?$/.test(printed(error.name)) || error.message === "Aborted") {
    return { status: "cancelled" };
  }
  const said = error instanceof Error ? error : (error.message ?? error);
  return { status: "error", error: printed(said) };
}
