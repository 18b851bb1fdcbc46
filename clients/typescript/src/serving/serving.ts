/**
 * Which prompt to serve, from a cached configuration and cached assignments.
 *
 * A caller asks `lookUp` for something to wait on, waits as long as it likes, and then takes
 * `answer`, which never waits.
 */

import type { Sender } from "../events/sender.js";
import { later, type Timer } from "../runtime.js";
import type { Server } from "../server.js";
import { type Config, NO_CONFIG, type Resolution, type Split } from "./config.js";
import { type Held, Memory, type Seat } from "./memory.js";
import { admits, attributesFor, defaultFor, draw, resolve } from "./variants.js";

export const PACE = {
  refreshMs: 1_000,
  settleMs: 500,
  // No refresh for so long means that the platform froze the process.
  staleMs: 4_000,
  // Node holds a process for up to 10 s while it connects. This leaves a gap in which it can exit.
  afterSilenceMs: 7_000,
};
const LOOKUPS_AT_ONCE = 8;

export interface Question {
  agent: string;
  userId: string | undefined;
  attributes: unknown;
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
  #refreshing: Promise<void> | undefined;
  #refreshTimer: Timer | undefined;
  #settling = false;
  readonly #lookups = new Map<string, Promise<void>>();
  readonly #queued: (() => void)[] = [];
  #asking = 0;

  constructor(server: Server | undefined, sender: Sender, limits: Limits, environment?: string) {
    this.worthWaiting = server !== undefined;
    this.#server = server;
    this.#sender = sender;
    this.#deadlineMs = limits.deadlineMs;
    this.#environment = environment;
    this.#memory = new Memory(limits.cachedUsers);
    void this.#refresh();
  }

  stop(): void {
    this.#server = undefined;
    clearTimeout(this.#refreshTimer);
  }

  /** Starts the lookup that a good answer needs, if there is one. */
  lookUp(question: Question): Promise<void> | undefined {
    if (!this.#server) return undefined;
    // A computer's sleep stops the monotonic clock, so this is the time of day.
    const isStale = Math.abs(Date.now() - this.#refreshedAt) > PACE.staleMs;
    const refresh = isStale ? this.#refresh() : undefined;
    if (!this.worthWaiting) return undefined;
    return refresh ? refresh.then(() => this.#shared(question)) : this.#shared(question);
  }

  answer({ agent, userId, attributes }: Question): Resolution {
    const split = this.#config.splits.get(agent);
    if (!split || userId === undefined) return defaultFor(this.#config, agent);
    let held = this.#held(split, agent, userId, attributes);
    if (!held) {
      held = this.#drawProvisionally(split, seatOf(split, agent, userId, attributes));
    } else if (held.label === null && !held.outside && held.epoch !== split.epoch) {
      // The user's variant may have been enabled again.
      const seat = seatOf(split, agent, userId, attributes);
      held = this.#holdProvisionally(seat, { label: null, epoch: split.epoch });
    }
    if (held.outside) return defaultFor(this.#config, agent);
    return resolve(split, agent, held.label, held.epoch);
  }

  /** An outsider who may now enter is as good as unknown. */
  #held(split: Split, agent: string, userId: string, attributes: unknown): Held | undefined {
    const held = this.#memory.get(split.id, agent, userId);
    if (!held?.outside || held.refusedUnder === split) return held;
    return admits(split, userId, attributes) ? undefined : held;
  }

  #unknownSeat({ agent, userId, attributes }: Question): Seat | undefined {
    const split = this.#config.splits.get(agent);
    if (!split || userId === undefined) return undefined;
    if (this.#held(split, agent, userId, attributes)) return undefined;
    // A cohort that began on a provisional draw stays on it until all of it is settled.
    const cohort = this.#memory.ofCohort(split.id, userId);
    if (cohort.some((held) => held.provisional && !held.outside)) return undefined;
    return seatOf(split, agent, userId, attributes);
  }

  #drawProvisionally(split: Split, seat: Seat): Held {
    const { userId } = seat;
    const sibling = this.#memory.ofCohort(split.id, userId).find((held) => !held.outside);
    if (sibling) return this.#holdProvisionally(seat, sibling);
    if (!admits(split, userId, seat.attributes)) {
      return this.#holdProvisionally(seat, { label: null, epoch: null, outside: true });
    }
    const [variant, epoch, environment] = [draw(split, userId), split.epoch, this.#environment];
    const isElsewhere = environment && split.environment && environment !== split.environment;
    if (variant !== null && !isElsewhere) {
      const assignment = { experiment: split.id, userId, variant, epoch, environment };
      this.#sender.report("assignment.made", assignment);
    }
    return this.#holdProvisionally(seat, { label: variant, epoch });
  }

  #holdProvisionally(seat: Seat, held: Held): Held {
    this.#settleLater();
    return this.#memory.hold(seat, { ...held, provisional: true });
  }

  // Everything below runs in the background, and never rejects.

  #refresh(): Promise<void> {
    this.#refreshing ??= this.#fetchConfig().then(() => {
      this.#refreshing = undefined;
      this.#refreshedAt = Date.now();
      clearTimeout(this.#refreshTimer);
      if (!this.#server) return;
      const pauseMs = this.#server.silent ? PACE.afterSilenceMs : PACE.refreshMs;
      this.#refreshTimer = later(pauseMs, () => this.#refresh());
    });
    return this.#refreshing;
  }

  async #fetchConfig(): Promise<void> {
    try {
      const fetched = await this.#server?.config(this.#config.etag);
      if (fetched) this.#memory.follow(this.#config, fetched);
      this.#config = fetched ?? this.#config;
      if (!this.#memory.unsettled.size) this.worthWaiting = true;
    } catch {
      this.worthWaiting = false;
    }
  }

  /** Callers with the same question wait for one request. */
  #shared(question: Question): Promise<void> | undefined {
    const seat = this.#unknownSeat(question);
    if (!seat) return undefined;
    const key = JSON.stringify(seat);
    const lookup =
      this.#lookups.get(key) ??
      this.#askInTurn(question).then(() => void this.#lookups.delete(key));
    this.#lookups.set(key, lookup);
    return lookup;
  }

  async #askInTurn(question: Question): Promise<void> {
    if (this.#asking++ >= LOOKUPS_AT_ONCE) await new Promise<void>((go) => this.#queued.push(go));
    const seat = this.#unknownSeat(question);
    if (seat) await this.#ask(seat);
    this.#asking--;
    this.#queued.shift()?.();
  }

  #settleLater(): void {
    if (this.#settling || !this.#server) return;
    this.#settling = true;
    later(PACE.settleMs, async () => {
      await this.#settle();
      this.#settling = false;
      if (this.#memory.unsettled.size) this.#settleLater();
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
    const [{ moves }, began] = [this.#config, performance.now()];
    const answer = await this.#server
      ?.resolve({ user_id: userId, agent, attributes, environment: this.#environment })
      .catch(() => undefined);
    const inTime = performance.now() - began < this.#deadlineMs;
    if (!answer) {
      this.worthWaiting = false;
      return false;
    }
    // A refresh that is under way may have begun before the change.
    if (!explains(this.#config, seat, answer)) await this.#refreshing;
    if (!explains(this.#config, seat, answer)) await this.#refresh();
    this.#memory.unsettled.delete(seat);
    const split = this.#config.splits.get(agent);
    if (split && (answer.experiment ?? seat.experiment) === split.id) {
      const settled = { ...seat, experiment: split.id };
      const entered = this.#memory.ofCohort(split.id, userId).find((held) => held.label);
      // The user has entered meanwhile, or by a provisional draw whose event is on its way.
      const stays = answer.outside && entered && { ...entered, provisional: false };
      this.#memory.hold(settled, stays || heldFor(split, seat, answer));
      if ([...this.#config.moves.keys()].some((move) => !moves.has(move))) {
        // The answer may be from before a move that we have already acted on.
        this.#memory.doubt(settled);
        this.#settleLater();
      }
    }
    if (inTime) this.worthWaiting = true;
    return true;
  }
}

function seatOf(split: Split, agent: string, userId: string, attributes: unknown): Seat {
  return { experiment: split.id, agent, userId, attributes: attributesFor(split, attributes) };
}

function heldFor(split: Split, seat: Seat, { variant, epoch, outside }: Resolution): Held {
  if (variant) return { label: variant, epoch: epoch ?? null };
  const isRefused = outside && admits(split, seat.userId, seat.attributes);
  return { label: null, epoch: split.epoch, outside, refusedUnder: isRefused ? split : undefined };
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
