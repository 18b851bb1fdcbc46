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
import { mayPollLong, READ_MS, type Server } from "../server.js";
import { type Config, type Draw, NO_CONFIG, type Resolution, type Split } from "./config.js";
import {
  type Asker,
  type Assignment,
  type AssignmentKey,
  type Entry,
  type Guess,
  isIn,
  Memory,
  questionId,
} from "./memory.js";
import { admitsAt, attributesFor, draw, type Entered, exposurePoint, serve } from "./variants.js";

export const PACE = {
  refreshMs: 1_000,
  // No refresh for so long means that the platform froze the process, or ended its timers.
  staleMs: 4_000,
  // Node holds a process for up to 10 s while it connects. This leaves a gap in which it can exit.
  afterSilenceMs: 7_000,
  // Through another client a colleague may enter, or a guest log in. Nothing tells us, so we ask.
  recheckMs: 300_000,
};
const LOOKUPS_AT_ONCE = 8;

export interface Question extends Asker {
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
  // When the long poll that is under way began.
  #polledAt = -Infinity;
  // How often the ticks were started. Only the latest go on.
  #starts = 0;
  readonly #refreshing = new Line();
  readonly #settling = new Line();
  // Each with the question that it asks last.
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
    this.#memory.link(question);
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
    question.answered = true;
    const entered: Entered[] = [];
    let mustAsk = false;
    for (const [split, key] of keysOf(this.#config, question)) {
      let held = this.#known(split, key, question);
      if (!held || isOutdated(held, split)) {
        held = this.#holdAGuess(split, key, question);
        mustAsk = true;
      } else if (!isRecent(held.learntAt, PACE.recheckMs)) {
        held = this.#memory.hold(key, { ...held, learntAt: Date.now() });
        mustAsk = true;
      }
      if (isIn(held)) entered.push([split, held.label, held.epoch]);
    }
    if (mustAsk) this.#memory.doubt(this.#entry(question));
    return serve(this.#config, question, entered);
  }

  /** An outsider who may now enter is as good as unknown. */
  #known(split: Split, key: AssignmentKey, { attributes }: Question): Assignment | undefined {
    const held = this.#memory.get(key);
    if (held?.outsideAt === undefined) return held;
    const mayEnter = this.#memory.ofColleagues(key) || admitsAt(split, held.outsideAt, attributes);
    return mayEnter ? undefined : held;
  }

  #isUnknown(question: Question): boolean {
    return keysOf(this.#config, question).some(([split, key]) => {
      const held = this.#known(split, key, question);
      // A provisional assignment is not left to the background, which a platform may never run.
      if (held) return held.provisional || held.movesTag !== split.movesTag;
      // An agent that is new to the user follows their cohort's provisional draw.
      const sibling = this.#memory.ofCohort(key);
      return !(sibling?.provisional && sibling.movesTag !== null);
    });
  }

  /** What the server would answer, as far as we know. Undefined if it would draw. */
  #guess(split: Split, key: AssignmentKey, question: Question): Guess | undefined {
    const memory = this.#memory;
    const own = memory.get(key);
    const draws = [
      own && isIn(own) ? own : memory.ofCohort(key),
      memory.ofColleagues(key),
      memory.ofOtherId(key, question.guestId),
    ].filter((each) => each !== undefined);
    draws.sort((one, other) => (one.since ?? 0) - (other.since ?? 0));
    if (draws.length) return draws.find((each) => each.personal) ?? draws[0];
    const outsideAt = own?.outsideAt ?? exposurePoint(split, unitOf(key, question));
    if (admitsAt(split, outsideAt, question.attributes)) return undefined;
    return { label: null, epoch: null, outsideAt };
  }

  #holdAGuess(split: Split, key: AssignmentKey, question: Question): Assignment {
    const guess = this.#guess(split, key, question) ?? this.#draw(split, key, question);
    return this.#memory.hold(key, {
      ...guess,
      epoch: guess.label ? guess.epoch : split.epoch,
      provisional: true,
      movesTag: split.movesTag,
      learntAt: Date.now(),
    });
  }

  #draw(split: Split, key: AssignmentKey, asker: Asker): Guess {
    const [variant, epoch] = [draw(split, unitOf(key, asker)), split.epoch];
    if (variant !== null && !split.early) {
      const who = { userId: key.userId, groupId: key.groupId, guestId: asker.guestId };
      this.#sender.report("assignment.made", { ...who, experiment: split.id, variant, epoch });
    }
    return { label: variant, epoch, since: Date.now() / 1000 };
  }

  #entry(question: Question): Entry {
    const { agent, userId, groupId, guestId } = question;
    const who = { agent, userId, groupId, guestId };
    const entry: Entry = { ...who, attributes: {}, enrolIn: [], served: {} };
    for (const [split, key] of keysOf(this.#config, question)) {
      entry.attributes = { ...entry.attributes, ...attributesFor(split, question.attributes) };
      const [guess, own] = [this.#guess(split, key, question), this.#memory.get(key)];
      if (split.early || (guess && !isIn(guess))) continue;
      entry.enrolIn.push(split.id);
      if (own?.provisional && own.label && !own.personal) {
        entry.served = { ...entry.served, [split.id]: own.label };
      }
    }
    return entry;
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
      void this.#poll().then(() => {
        if (this.#memory.unsettled.size && !this.#settling.isBusy) {
          void this.#settling.run(() => this.#settle());
        }
      });
    };
    tick();
  }

  /** Long while all is well. After a fault or a freeze, only a plain poll tells how things are. */
  async #poll(): Promise<void> {
    const isWell = this.worthWaiting && isRecent(this.#refreshedAt, PACE.staleMs);
    if (!(isWell && this.#config.etag && mayPollLong())) return this.#refresh();
    // The server would have ended it at a change.
    if (isRecent(this.#polledAt, READ_MS)) this.#refreshedAt = Date.now();
    else void this.#awaitAChange();
  }

  async #awaitAChange(): Promise<void> {
    const [before, began] = [this.#config, Date.now()];
    this.#polledAt = began;
    try {
      const fetched = await this.#server?.config(before, this.#environment, true);
      if (fetched) await this.#refreshing.run(async () => this.#adopt(fetched, before));
      // The process may have been frozen since the answer came.
      this.#refreshedAt = Math.max(this.#refreshedAt, began);
    } catch {
      await this.#refresh();
    }
    if (this.#polledAt === began) this.#polledAt = -Infinity;
  }

  #refresh(): Promise<void> {
    return this.#refreshing.share(async () => {
      const before = this.#config;
      try {
        const fetched = await this.#server?.config(before, this.#environment);
        if (fetched) this.#adopt(fetched, before);
        if (!this.#memory.unsettled.size) this.worthWaiting = true;
      } catch {
        this.worthWaiting = false;
      }
      this.#refreshedAt = Date.now();
    });
  }

  /** A long poll, or a refresh that was taken for dead, must not undo a later one. */
  #adopt(fetched: Config, before: Config): void {
    if (this.#config !== before) return;
    this.#memory.follow(before, fetched);
    this.#config = fetched;
  }

  /** Callers with the same question queue in one lane, where the first one's answer serves all. */
  #lookUp(question: Question): Promise<void> | undefined {
    if (!(this.worthWaiting && this.#isUnknown(question))) return undefined;
    const subject = questionId(question);
    const lane =
      this.#lanes.find((each) => each.subject === subject) ??
      this.#lanes.find(({ line }) => !line.isBusy) ??
      this.#lanes[this.#lookups++ % LOOKUPS_AT_ONCE];
    if (lane) lane.subject = subject;
    return lane?.line.run(async () => {
      // One who gave up was served without it, perhaps their fallback.
      if (!question.answered && this.#isUnknown(question)) await this.#ask(this.#entry(question));
    });
  }

  async #settle(): Promise<void> {
    const { unsettled } = this.#memory;
    for (const [key, entry] of unsettled) {
      // A silent server is left to the refresh, which finds out when it is back.
      if (!this.#server || this.#server.silent) return;
      unsettled.delete(key);
      if (!keysOf(this.#config, entry).length) continue;
      // It goes to the back, so that one which always fails holds up no other.
      this.#memory.doubt(entry);
      if (!(await this.#ask(entry))) return;
    }
  }

  /** False if the server did not answer. */
  async #ask(entry: Entry): Promise<boolean> {
    // The answer may be from before a move that we hear of meanwhile.
    const tags = new Map(keysOf(this.#config, entry).map(([{ id, movesTag }]) => [id, movesTag]));
    const began = performance.now();
    const answer = await this.#server
      ?.resolve({
        user_id: entry.userId,
        group_id: entry.groupId,
        guest_id: entry.guestId,
        agent: entry.agent,
        attributes: entry.attributes,
        environment: this.#environment,
        enrol_in: entry.enrolIn,
        served: entry.served,
      })
      .catch(() => undefined);
    const inTime = performance.now() - began < this.#deadlineMs;
    if (!answer) {
      this.worthWaiting = false;
      return false;
    }
    const draws = new Map(Object.entries(answer.draws ?? {}));
    if (!explains(this.#config, entry, draws)) await this.#refresh();
    // That one may have been under way since before the change.
    if (!explains(this.#config, entry, draws)) await this.#refresh();
    this.#memory.unsettled.delete(questionId(entry));
    for (const [split, key] of keysOf(this.#config, entry)) {
      const told = draws.get(split.id);
      if (!told) continue;
      // The user has entered meanwhile, or by a provisional draw whose event is on its way.
      const held = (told.outside_at != null && this.#memory.ofCohort(key)) || heldFor(split, told);
      const movesTag = tags.get(split.id) ?? split.movesTag;
      this.#memory.hold(key, { ...held, provisional: false, movesTag, learntAt: Date.now() });
    }
    if (inTime) this.worthWaiting = true;
    return true;
  }
}

/** In each experiment that the user could be in. */
function keysOf(config: Config, { agent, userId, groupId }: Asker): [Split, AssignmentKey][] {
  if (userId === undefined) return [];
  return (config.splits.get(agent) ?? [])
    .filter((split) => groupId !== undefined || !split.byGroup)
    .map((split) => [
      split,
      { experiment: split.id, agent, userId, groupId: split.byGroup ? groupId : undefined },
    ]);
}

/** The id to hash. A guest's gives what they were served, also by another client. */
function unitOf(key: AssignmentKey, asker: Asker): string {
  return key.groupId ?? asker.guestId ?? key.userId;
}

function heldFor(split: Split, told: Draw): Guess {
  return {
    label: told.variant ?? null,
    epoch: told.variant ? (told.epoch ?? null) : split.epoch,
    since: told.since ?? 0,
    personal: told.personal,
    outsideAt: told.outside_at ?? undefined,
  };
}

/** The user may have been moved, or their variant enabled again. */
function isOutdated(held: Assignment, split: Split): boolean {
  const isDisabled = held.label === null && isIn(held);
  return held.movesTag !== split.movesTag || (isDisabled && held.epoch !== split.epoch);
}

/** False if the server answered from a later configuration than this one. */
function explains(config: Config, entry: Entry, draws: Map<string, Draw>): boolean {
  const keys = keysOf(config, entry);
  const fits = ([split]: [Split, AssignmentKey]) => {
    const told = draws.get(split.id);
    if (!told) return false;
    if (told.outside_at != null) {
      const isAdmitted = admitsAt(split, told.outside_at, entry.attributes);
      return !(isAdmitted && entry.enrolIn.includes(split.id));
    }
    const label = told.variant ?? null;
    return split.variants.some((each) => (each.disabled ? null : each.label) === label);
  };
  return keys.length === draws.size && keys.every(fits);
}
