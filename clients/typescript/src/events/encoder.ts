/** From the caller's fields to an event that is valid, masked and small enough to send. */

import type { Log } from "../log.js";
import { Refusal } from "../refusal.js";
import { EVENTS, type EventType, type Fields, snakeCase } from "./fields.js";
import { rewriteTexts } from "./texts.js";
import { type Encoded, fitted } from "./trim.js";
import { ANONYMOUS, asText, asUserId } from "./values.js";

export type Mask = (text: string) => string;

const IN_AN_ENVIRONMENT: EventType[] = ["turn.completed", "outcome.recorded", "assignment.made"];
const NEEDS = new Map(
  Object.entries(EVENTS).map(([type, { needs }]) => [type, needs.map(snakeCase)]),
);

export class Encoder {
  readonly #mask: Mask | undefined;
  readonly #log: Log;
  readonly #environment: string | undefined;

  constructor(mask: Mask | undefined, log: Log, environment?: string) {
    this.#mask = mask;
    this.#log = log;
    this.#environment = environment;
  }

  /** Throws a Refusal only if the event cannot do without what is wrong. */
  encode(type: EventType, given: object): Encoded {
    const faults: string[] = [];
    const event = EVENTS[type].read(given, (part) => faults.push(part));
    if (type === "turn.completed" && !asUserId(event.user_id)) this.#nameNoUser(event);
    const missing = NEEDS.get(type)?.findIndex((name) => event[name] === undefined) ?? -1;
    if (missing >= 0) throw new Refusal(`${EVENTS[type].needs[missing]} is missing or invalid`);
    if (type === "feedback.submitted" && !event.run_id && !event.message_id) {
      throw new Refusal("runId or messageId is required");
    }
    if (faults.length) {
      this.#log.warn("An event is sent without an invalid value", faults.slice(0, 5).join(", "));
    }
    event.type = type;
    if (this.#environment && IN_AN_ENVIRONMENT.includes(type))
      event.environment ??= this.#environment;
    event.time ??= Date.now() / 1000;
    if (this.#mask) rewriteTexts(event, (text) => this.#masked(text));
    return fitted(event);
  }

  /** A guest who has no account yet is known by the guest's id. */
  #nameNoUser(turn: Fields): void {
    turn.user_id = asUserId(turn.guest_id) ?? ANONYMOUS;
    delete turn.guest_id;
    if (turn.user_id !== ANONYMOUS) return;
    this.#log.warn("A turn has no userId, so it is sent outside any experiment");
    for (const name of ["experiment", "variant", "experiments", "epoch"]) delete turn[name];
  }

  #masked(text: string): string {
    try {
      const masked: unknown = this.#mask?.(text);
      if (typeof masked === "string") return asText(masked);
      // An async mask that fails must not end the process with an unhandled rejection.
      Promise.resolve(masked).catch(() => {});
      this.#log.warn("mask returned no text, so a text is left out");
    } catch {
      // The error's message may quote the text.
      this.#log.warn("mask threw, so a text is left out");
    }
    return "";
  }
}
