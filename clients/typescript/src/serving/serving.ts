/**
 * Which prompt to serve, from a cached configuration and cached assignments.
 *
 * A caller asks `lookUp` for something to wait on, waits as long as it likes, and then takes
 * `answer`, which never waits. A lookup may enrol only a user whom we serve the experiment whatever
 * becomes of that lookup.
 */

import type { Sender } from "../events/sender.js";
import { Line } from "../line.js";
import { isRecent, later } from "../runtime.js";
import type { Server } from "../server.js";
import { type Config, NO_CONFIG, type Resolution, type Split } from "./config.js";
import { type Held, Memory, type Seat } from "./memory.js";
import { admits, attributesFor, defaultFor, draw, resolve } from "./variants.js";

export const PACE = {
  refreshMs: 1_000,
  // No refresh for so long means that the platform froze the process, or ended its timers.
  staleMs: 4_000,
  // Node holds a process for up to 10 s while it connects. This leaves a gap in which it can exit.
  afterSilenceMs: 7_000,
};
const LOOKUPS_AT_ONCE = 8;

export interface Question {
  agent: string;
  userId: string | undefined;
  attributes: unknown;
  /** The caller waits no longer. */
  answered?: boolean;
}

export interface Limits {
  deadlineMs: number;
  cachedUsers: number;
}

export class Serving {
  /** Once a wait was in vain, callers stop waiting until the server answers in time again. */
  worthWaiting: boolean;
  #server: Server | undefined;
  readonly #sender: Sender;
  readonly #deadlineMs: number;
  readonly #environment: string | undefined;
  readonly #memory: Memory;
  #config = NO_CONFIG;
  #refreshedAt = -Infinity;
  #tickedAt = -Infinity;
  // How often the ticks were started. Only the latest go on.
  #starts = 0;
  readonly #refreshing = new Line();
  readonly #settling = new Line();
  // Each with the seat that it asks about last.
  readonly #lanes = Array.from({ length: LOOKUPS_AT_ONCE }, () => ({
    line: new Line(),
    subject: "",
  }));
  #lookups = 0;

  constructor(server: Server | undefined, sender: Sender, limits: Limits, environment?: string) {
    this.worthWaiting = server !== undefined;
    this.#server = server;
    this.#sender = sender;
    this.#deadlineMs = limits.deadlineMs;
    this.#environment = environment;
    this.#memory = new Memory(limits.cachedUsers);
    try {
      this.#keepFresh();
    } catch {
      // Cloudflare allows no timer outside a request, so the first call starts them.
    }
  }

  stop(): void {
    this.#server = undefined;
  }

  /** Starts the lookup that a good answer needs, if there is one. */
  lookUp(question: Question): Promise<void> | undefined {
    if (!this.#server) return undefined;
    if (!isRecent(this.#tickedAt, PACE.staleMs)) {
      // Nothing in the background has been there to find out whether the server is back.
      this.worthWaiting = true;
      this.#keepFresh();
    }
    if (isRecent(this.#refreshedAt, PACE.staleMs)) return this.#lookUp(question);
    if (this.worthWaiting) return this.#refresh().then(() => this.#lookUp(question));
    if (!this.#refreshing.isBusy) void this.#refresh();
    return undefined;
  }

  answer(question: Question): Resolution {
    const { agent, userId, attributes } = question;
    question.answered = true;
    const split = this.#config.splits.get(agent);
    if (!split || userId === undefined) return defaultFor(this.#config, agent);
    let held = this.#held(split, agent, userId, attributes);
    if (!held || isOutdated(held, split)) {
      const seat = seatOf(split, agent, userId, attributes);
      const { label, epoch, outside } = held ?? this.#drawnHere(split, seat);
      const known = { label, epoch: label ? epoch : split.epoch, outside };
      held = this.#memory.hold(seat, { ...known, provisional: true, movesTag: split.movesTag });
    }
    if (held.outside) return defaultFor(this.#config, agent);
    return resolve(split, agent, held.label, held.epoch);
  }

  /** An outsider who may now enter is as good as unknown. */
  #held(split: Split, agent: string, userId: string, attributes: unknown): Held | undefined {
    const held = this.#memory.get(split.id, agent, userId);
    return held?.outside && admits(split, userId, attributes) ? undefined : held;
  }

  #unknownSeat({ agent, userId, attributes }: Question): Seat | undefined {
    const split = this.#config.splits.get(agent);
    if (!split || userId === undefined) return undefined;
    const held = this.#held(split, agent, userId, attributes);
    // A provisional seat is not left to the background, which a platform may never run.
    if (held && !held.provisional && held.movesTag === split.movesTag) return undefined;
    // An agent that is new to the user follows their cohort's provisional draw.
    const cohort = held ? [] : this.#memory.ofCohort(split.id, userId);
    if (cohort.some((each) => each.provisional && !each.outside)) return undefined;
    return seatOf(split, agent, userId, attributes);
  }

  #drawnHere(split: Split, { userId, attributes }: Seat): Omit<Held, "movesTag"> {
    const sibling = this.#memory.ofCohort(split.id, userId).find((held) => !held.outside);
    if (sibling) return sibling;
    if (!admits(split, userId, attributes)) return { label: null, epoch: null, outside: true };
    const [variant, epoch, environment] = [draw(split, userId), split.epoch, this.#environment];
    if (variant !== null && !split.early) {
      const assignment = { experiment: split.id, userId, variant, epoch, environment };
      this.#sender.report("assignment.made", assignment);
    }
    return { label: variant, epoch };
  }

  // Everything below runs in the background, and never rejects.

  #keepFresh(): void {
    const start = ++this.#starts;
    const tick = () => {
      if (!this.#server || start !== this.#starts) return;
      later(PACE.refreshMs, tick);
      this.#tickedAt = Date.now();
      if (this.#refreshing.isBusy) return;
      if (this.#server.silent && isRecent(this.#refreshedAt, PACE.afterSilenceMs)) return;
      void this.#refresh().then(() => {
        if (this.#memory.unsettled.size && !this.#settling.isBusy) {
          void this.#settling.run(() => this.#settle());
        }
      });
    };
    tick();
  }

  #refresh(): Promise<void> {
    return this.#refreshing.share(async () => {
      const before = this.#config;
      try {
        const fetched = await this.#server?.config(before.etag, this.#environment);
        // One that was taken for dead must not undo a later one.
        if (fetched && this.#config === before) {
          this.#memory.follow(before, fetched);
          this.#config = fetched;
        }
        if (!this.#memory.unsettled.size) this.worthWaiting = true;
      } catch {
        this.worthWaiting = false;
      }
      this.#refreshedAt = Date.now();
    });
  }

  /** Callers with the same question queue in one lane, where the first one's answer serves all. */
  #lookUp(question: Question): Promise<void> | undefined {
    const seat = this.worthWaiting ? this.#unknownSeat(question) : undefined;
    if (!seat) return undefined;
    const subject = JSON.stringify(seat);
    const lane =
      this.#lanes.find((each) => each.subject === subject) ??
      this.#lanes.find(({ line }) => !line.isBusy) ??
      this.#lanes[this.#lookups++ % LOOKUPS_AT_ONCE];
    if (lane) lane.subject = subject;
    return lane?.line.run(async () => {
      // One who gave up was served without it, perhaps their fallback.
      const unknown = !question.answered && this.#unknownSeat(question);
      if (unknown) await this.#ask(unknown);
    });
  }

  async #settle(): Promise<void> {
    const { unsettled } = this.#memory;
    for (const seat of unsettled) {
      // A silent server is left to the refresh, which finds out when it is back.
      if (!this.#server || this.#server.silent) return;
      unsettled.delete(seat);
      if (this.#config.splits.get(seat.agent)?.id !== seat.experiment) continue;
      // It goes to the back, so that a seat which always fails holds up no other.
      this.#memory.doubt(seat);
      if (!(await this.#ask(seat))) return;
    }
  }

  /** False if the server did not answer. */
  async #ask(seat: Seat): Promise<boolean> {
    const { agent, userId, attributes } = seat;
    const [before, began] = [this.#config.splits.get(agent), performance.now()];
    const answer = await this.#server
      ?.resolve({
        user_id: userId,
        agent,
        attributes,
        environment: this.#environment,
        enrol_in: seat.enrols ? [seat.experiment] : [],
      })
      .catch(() => undefined);
    const inTime = performance.now() - began < this.#deadlineMs;
    if (!answer) {
      this.worthWaiting = false;
      return false;
    }
    if (!explains(this.#config, seat, answer)) await this.#refresh();
    // That one may have been under way since before the change.
    if (!explains(this.#config, seat, answer)) await this.#refresh();
    this.#memory.unsettled.delete(seat);
    const split = this.#config.splits.get(agent);
    if (split && (answer.experiment ?? seat.experiment) === split.id) {
      const entered = this.#memory.ofCohort(split.id, userId).find((held) => held.label);
      // The user has entered meanwhile, or by a provisional draw whose event is on its way.
      const held = (answer.outside && entered) || heldFor(split, answer);
      // The answer may be from before a move that we have heard of since.
      const { movesTag } = before ?? split;
      this.#memory.hold(
        { ...seat, experiment: split.id },
        { ...held, provisional: false, movesTag },
      );
    }
    if (inTime) this.worthWaiting = true;
    return true;
  }
}

function seatOf(split: Split, agent: string, userId: string, given: unknown): Seat {
  const attributes = attributesFor(split, given);
  const enrols = !split.early && admits(split, userId, attributes);
  return { experiment: split.id, agent, userId, attributes, enrols };
}

function heldFor(split: Split, { variant, epoch, outside }: Resolution): Omit<Held, "movesTag"> {
  return variant
    ? { label: variant, epoch: epoch ?? null }
    : { label: null, epoch: split.epoch, outside };
}

/** The user may have been moved, or their variant enabled again. */
function isOutdated(held: Held, split: Split): boolean {
  const isDisabled = held.label === null && !held.outside;
  return held.movesTag !== split.movesTag || (isDisabled && held.epoch !== split.epoch);
}

/** False if the server answered from a later configuration than this one. */
function explains(config: Config, seat: Seat, answer: Resolution): boolean {
  const split = config.splits.get(seat.agent);
  if (!split || (answer.experiment ?? split.id) !== split.id) return false;
  if (answer.outside) return !admits(split, seat.userId, seat.attributes);
  return split.variants.some(
    (each) => (each.disabled ? null : each.label) === (answer.variant ?? null),
  );
}
