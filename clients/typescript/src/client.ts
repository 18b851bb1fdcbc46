/** The client. After the constructor, nothing here throws into the agent. */

import { Encoder, type Mask } from "./events/encoder.js";
import type { EventType } from "./events/fields.js";
import { FLUSH_MS, Sender } from "./events/sender.js";
import { asId, asUserId, isObject, newId, overlay } from "./events/values.js";
import { feedbackToken } from "./feedback-token.js";
import { Log, type Logger } from "./log.js";
import { Prompt, type PromptOptions } from "./prompt.js";
import { Refusal } from "./refusal.js";
import { setting, within } from "./runtime.js";
import { Server } from "./server.js";
import type { Asker } from "./serving/memory.js";
import { Serving } from "./serving/serving.js";
import { type Id, labelled, OpenTurn, type Turn, type TurnFields } from "./turn.js";

// The rest of the deadline is for waking up and drawing provisionally.
const SHARE_WAITED = 0.9;
const LONGEST_DEADLINE_MS = 3_600_000;

export interface ClientOptions {
  /** By default `SPLITJUDGE_URL`. */
  url?: string;
  /** An ingest key; by default `SPLITJUDGE_API_KEY`. */
  apiKey?: string;
  /** Such as `production`; by default `SPLITJUDGE_ENVIRONMENT`. */
  environment?: string;
  /** The longest that `prompt()` takes; 250 by default. */
  deadlineMs?: number;
  /** Rewrites each free text before it leaves the process. */
  mask?: Mask;
  cachedUsers?: number;
  bufferEvents?: number;
  bufferBytes?: number;
  /** By default `console`. */
  logger?: Logger;
}

export interface Feedback {
  runId?: Id;
  messageId?: Id;
  userId: Id;
  /** 1 to 5, a thumb, or `"none"` to take an earlier rating back. */
  rating: number | "up" | "down" | "none";
  reason?: string;
  time?: TurnFields["time"];
}

export interface Score {
  runId: Id;
  metric: string;
  value: number | boolean;
}

export interface Outcome {
  userId: Id;
  groupId?: Id | null;
  metric: string;
  /** 1 by default. */
  value?: number;
  /** Give one, such as an order's id, so that a repeat for the same metric counts once. */
  outcomeId?: Id;
  /** The conversation that it concerns. */
  threadId?: Id;
  environment?: string;
  time?: TurnFields["time"];
}

type Work<T> = (turn: Turn) => T | PromiseLike<T>;

/** Told of each prompt when it is served, and again (with true) if the caller reports its turn. */
export const promptObservers: ((prompt: Prompt, reported: boolean) => void)[] = [];
/** The key of the method by which a framework's handler reports. */
export const REPORT = Symbol("report");

// Cloudflare Workers has none before its compatibility date 2025-05-05.
const forgotten =
  globalThis.FinalizationRegistry && new FinalizationRegistry<() => void>((stop) => stop());

/** Serves prompts and reports turns. One is enough for a process. */
export class Client {
  readonly #log: Log;
  readonly #apiKey: string | undefined;
  readonly #server: Server | undefined;
  readonly #sender: Sender;
  readonly #serving: Serving;
  readonly #deadlineMs: number;

  constructor(options: ClientOptions = {}) {
    const { url, apiKey, environment, mask, logger, ...limits } = checked(options);
    this.#log = new Log(logger);
    this.#apiKey = apiKey;
    if (url) this.#server = new Server(url, apiKey, this.#log);
    else
      this.#log.always("SPLITJUDGE_URL is not set: fallbacks are served, and nothing is reported");
    this.#deadlineMs = limits.deadlineMs;
    const encoder = new Encoder(mask, this.#log, asId(environment));
    this.#sender = new Sender(this.#server, encoder, limits, this.#log);
    this.#serving = new Serving(this.#server, this.#sender, limits, asId(environment));
    forgotten?.register(this, stopper(this.#serving, this.#sender));
  }

  /** How many events this client has had to drop. */
  get dropped(): number {
    return this.#sender.dropped;
  }

  /** What this user gets from this agent, within the deadline. */
  async prompt(agent: string, options: PromptOptions): Promise<Prompt> {
    if (!isObject(options))
      this.#log.warn("prompt() takes an agent, and then { userId, fallback }");
    const given = overlay<Partial<PromptOptions>>({}, options);
    const asker = askerOf(agent, given);
    const question = { ...asker, attributes: given.attributes };
    const lookup = this.#serving.lookUp(question);
    if (lookup && !(await within(this.#deadlineMs * SHARE_WAITED, lookup))) {
      this.#serving.worthWaiting = false;
    }
    const answer = this.#serving.answer(question);
    const prompt = new Prompt(asker, answer, given.fallback, this.#log);
    for (const observe of promptObservers) observe(prompt, false);
    return prompt;
  }

  /** Times the work, reports it as a turn, and gives back what it returned or threw. */
  turn<T>(prompt: Prompt | null, fields: TurnFields, work: Work<T>): Promise<T>;
  /** The same with no further fields, or with no prompt: then give `agent` and `userId`. */
  turn<T>(promptOrFields: Prompt | TurnFields, work: Work<T>): Promise<T>;
  /** Begins a turn that lasts until its `end()`, as one that streams its answer must. */
  turn(prompt: Prompt | null, fields?: TurnFields): Turn;
  turn(fields: TurnFields): Turn;
  turn(...given: unknown[]): Turn | Promise<unknown> {
    const prompt = given.find((each) => each instanceof Prompt);
    const fields = given.find((each) => each !== prompt && isObject(each)) ?? {};
    const work = given.find((each) => typeof each === "function") as Work<unknown> | undefined;
    if (prompt && !prompt.isShadow) for (const observe of promptObservers) observe(prompt, true);
    const turn = new OpenTurn(
      fields,
      (ended) => this[REPORT]("turn.completed", labelled(prompt, ended)),
      (now) => feedbackToken(this.#apiKey, labelled(prompt, now), this.#log),
    );
    return work ? worked(turn, work) : turn;
  }

  /** Rates a `runId`, or each of the user's runs behind a `messageId`. */
  feedback(feedback: Feedback): void {
    this[REPORT]("feedback.submitted", feedback);
  }

  /** Reports one of your own metrics for a run, at any later time. */
  score(score: Score): void {
    this[REPORT]("score.reported", score);
  }

  /** Reports what a user did outside any turn, such as a purchase. */
  outcome(outcome: Outcome): void {
    // An amount that is null is unknown, and must not count as 1.
    const value = outcome?.value === null ? null : 1;
    const fields = overlay({ outcomeId: "", value, time: Date.now() }, outcome);
    if (fields.outcomeId === "") fields.outcomeId = newId();
    this[REPORT]("outcome.recorded", fields);
  }

  /** Waits for the events so far to be sent. False if some are still in the buffer. */
  flush(timeoutMs = FLUSH_MS): Promise<boolean> {
    return this.#sender.flush(timeoutMs);
  }

  /** Flushes, drops what is left, and ends the background work. */
  async close(timeoutMs = FLUSH_MS): Promise<void> {
    await this.#sender.close(timeoutMs);
    this.#serving.stop();
    this.#server?.close();
  }

  [REPORT](type: EventType, fields: object): void {
    this.#sender.report(type, fields);
  }
}

/** A guest who has no account yet is known by the guest's id. */
function askerOf(agent: unknown, given: Partial<PromptOptions>): Asker {
  const guestId = asUserId(given.guestId);
  const userId = asUserId(given.userId) ?? guestId;
  return {
    agent: asId(agent) ?? "",
    userId,
    groupId: asUserId(given.groupId),
    guestId: guestId === userId ? undefined : guestId,
  };
}

async function worked<T>(turn: Turn, work: Work<T>): Promise<T> {
  try {
    const result = await work(turn);
    turn.end();
    return result;
  } catch (error) {
    turn.end(error ?? "no reason was given");
    throw error;
  }
}

/** Made apart from the client, which it must not keep from being collected. */
function stopper(serving: Serving, sender: Sender): () => void {
  return () => {
    serving.stop();
    void sender.close(FLUSH_MS);
  };
}

function checked(options: ClientOptions) {
  if (!isObject(options as unknown)) throw new Refusal("the options must be an object");
  const {
    url = setting("URL"),
    apiKey = setting("API_KEY"),
    environment = setting("ENVIRONMENT"),
    deadlineMs = 250,
    mask,
    cachedUsers = 50_000,
    bufferEvents = 100_000,
    bufferBytes = 64_000_000,
    logger = console,
    ...unknown
  } = options;
  const sizes = { cachedUsers, bufferEvents, bufferBytes };
  const refuseUnless = (isValid: unknown, why: string) => {
    if (!isValid) throw new Refusal(why);
  };
  // A misspelt `mask` would let the text out as it is.
  for (const name of Object.keys(unknown)) refuseUnless(false, `${name}: there is no such option`);
  for (const [name, text] of Object.entries({ url, apiKey, environment })) {
    refuseUnless(typeof (text ?? "") === "string", `${name} must be text`);
  }
  for (const [name, size] of Object.entries(sizes)) {
    refuseUnless(Number.isInteger(size) && size > 0, `${name} must be a whole number above 0`);
  }
  refuseUnless(
    typeof deadlineMs === "number" && deadlineMs >= 0 && deadlineMs <= LONGEST_DEADLINE_MS,
    `deadlineMs must be 0 to ${LONGEST_DEADLINE_MS}`,
  );
  refuseUnless(mask == null || typeof mask === "function", "mask must be a function");
  refuseUnless(typeof logger?.warn === "function", "logger must have a method warn");
  return { url, apiKey, environment, deadlineMs, mask, logger, ...sizes };
}
