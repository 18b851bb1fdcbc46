/** The prompt that was served, and filling in its `{{variables}}`. */

import { asJson, asText, entriesOf, isPromise, type Json, printed } from "./events/values.js";
import type { Log } from "./log.js";
import type { Resolution } from "./serving/config.js";
import type { Asker } from "./serving/memory.js";
import type { Id } from "./turn.js";

const VARIABLE =
  /\{\{[ \t\u00a0]*([\p{L}\p{N}_](?:[\p{L}\p{M}\p{N}_.-]|\p{Join_Control})*)[ \t\u00a0]*\}\}/gu;

export type Message = { role: "system" | "user" | "assistant"; content: string };

export interface PromptOptions {
  userId: Id | null | undefined;
  /** The user's organisation or other group. */
  groupId?: Id | null;
  /** The id that the user had before they logged in. It links the two for good. */
  guestId?: Id | null;
  /** Your own text or messages, served when the server has none for you. */
  fallback?: string | readonly Message[];
  /** What an experiment's `audience` is matched with. They are not stored. */
  attributes?: Record<string, string | number | boolean | null | undefined>;
}

/** What one user gets from one agent. */
export class Prompt {
  readonly agent: string;
  readonly userId: string | null;
  readonly groupId: string | null;
  readonly guestId: string | null;
  /** As it was typed. For a chat prompt, that of its first message. */
  readonly content: string;
  /** Null for a text prompt. */
  readonly messages: Message[] | null;
  readonly name: string | null;
  readonly version: number | null;
  /** The variant of each experiment that shaped it. The next three are the oldest's. */
  readonly experiments: Record<string, string>;
  readonly experiment: string | null;
  readonly variant: string | null;
  readonly epoch: number | null;
  readonly params: Record<string, Json>;
  /** The server had nothing to serve. */
  readonly fallback: boolean;
  /** The challengers that should answer too, unseen. Report each turn with `shadowOf`. */
  readonly shadows: Prompt[];
  /** It is one of those, and no user may see its answer. */
  readonly isShadow: boolean;
  readonly #log: Log;
  #variables: Record<string, unknown> | undefined;

  constructor(
    asker: Asker,
    answer: Resolution,
    fallback: PromptOptions["fallback"],
    log: Log,
    isShadow = false,
  ) {
    const stored = answer.prompt;
    const messages = stored ? stored.messages : Array.isArray(fallback) ? fallback : null;
    this.agent = asker.agent;
    this.userId = asker.userId ?? null;
    this.groupId = asker.groupId ?? null;
    this.guestId = asker.guestId ?? null;
    this.messages = messages?.length ? messages.map((each) => ({ ...each })) : null;
    const own = typeof fallback === "string" ? fallback : this.messages?.[0]?.content;
    this.content = stored?.content ?? own ?? "";
    this.name = stored?.name ?? null;
    this.version = stored?.version ?? null;
    this.experiments = answer.experiments ?? {};
    this.experiment = answer.experiment ?? null;
    this.variant = answer.variant ?? null;
    this.epoch = answer.epoch ?? null;
    this.params = Object.keys(answer.params).length ? structuredClone(answer.params) : {};
    this.fallback = !stored && !answer.experiment;
    this.shadows = (answer.shadows ?? []).map(
      (each) => new Prompt(asker, each, fallback, log, true),
    );
    this.isShadow = isShadow;
    this.#log = log;
  }

  /** What it was last rendered with, which its turn records. */
  get variables(): Record<string, unknown> | undefined {
    return this.#variables;
  }

  /** `content`, with each `{{name}}` filled in. */
  render(variables: object = {}): string {
    if (this.messages && this.messages.length > 1) {
      this.#log.warn("render() gives only a chat prompt's first message; use renderMessages()");
    }
    return this.#filled([this.content], variables)[0] as string;
  }

  /** The messages, filled in. A text prompt is one system message. */
  renderMessages(variables: object = {}): Message[] {
    const messages = this.messages ?? [{ role: "system", content: this.content }];
    const texts = this.#filled(
      messages.map((each) => each.content),
      variables,
    );
    return messages.map((each, index) => ({ ...each, content: texts[index] as string }));
  }

  /** A copy, since the caller may change its values before the turn ends. */
  #noted(variables: object): Map<string, Json> {
    const values = new Map<string, Json>();
    try {
      for (const [name, value] of entriesOf(variables)) {
        if (value != null && !isPromise(value)) values.set(String(name), asJson(value));
      }
    } catch {
      this.#log.warn("A prompt's variables must be an object of text or JSON");
    }
    this.#variables = values.size ? Object.fromEntries(values) : undefined;
    return values;
  }

  #filled(templates: string[], variables: object): string[] {
    const values = this.#noted(variables);
    const missing = new Set<string>();
    const fill = (typed: string, name: string) => {
      if (values.has(name)) return asText(values.get(name));
      missing.add(name);
      return typed;
    };
    const texts = templates.map((each) => printed(each ?? "").replace(VARIABLE, fill));
    if (missing.size) {
      this.#log.warn(
        "A prompt's variable has no value, so it stays as it is",
        [...missing].join(", "),
      );
    }
    return texts;
  }
}
