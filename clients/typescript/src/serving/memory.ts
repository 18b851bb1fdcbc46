/** What a client remembers of its users' variants. */

import type { Config, Split } from "./config.js";
import type { Attributes } from "./variants.js";

/** One user's place with one agent. Agents differ only where an admin moved just one. */
export interface Seat {
  experiment: string;
  agent: string;
  userId: string;
  attributes: Attributes;
  /** Whether a lookup may make the user a member. */
  enrols: boolean;
}

export interface Held {
  /** Null if the user's variant is disabled, or if they are outside. */
  label: string | null;
  epoch: number | null;
  outside?: boolean;
  provisional?: boolean;
  /** The experiment's when we learnt this. Under another, the user may have been moved. */
  movesTag: string;
}

interface User {
  seats: { seat: Seat; held: Held }[];
  usedAt: number;
}

export class Memory {
  /** The seats to ask the server about, oldest first. */
  readonly unsettled = new Set<Seat>();
  // The least recently used come first.
  readonly #users = new Map<string, User>();
  readonly #most: number;
  #clock = 0;

  constructor(mostUsers: number) {
    this.#most = mostUsers;
  }

  get size(): number {
    return this.#users.size;
  }

  get(experiment: string, agent: string, userId: string): Held | undefined {
    const user = this.#users.get(userId);
    // Moving a user at every call would fill the map with gaps, which are slow to pass.
    if (user && this.#clock - user.usedAt > this.#most / 10) this.#renew(userId, user);
    return user?.seats.find(({ seat }) => seat.experiment === experiment && seat.agent === agent)
      ?.held;
  }

  /** What the user has with the agents of one experiment. */
  ofCohort(experiment: string, userId: string): Held[] {
    const seats = this.#users.get(userId)?.seats ?? [];
    return seats.filter(({ seat }) => seat.experiment === experiment).map(({ held }) => held);
  }

  hold(seat: Seat, held: Held): Held {
    const user = this.#users.get(seat.userId) ?? { seats: [], usedAt: 0 };
    user.seats = user.seats.filter((other) => {
      if (other.seat.experiment !== seat.experiment) return true;
      // Once the user has entered with one agent, they are outside with none.
      if (other.seat.agent === seat.agent || (other.held.outside && !held.outside)) {
        this.unsettled.delete(other.seat);
        return false;
      }
      // A cohort's provisional seats follow at once, so that its agents keep agreeing.
      if (other.held.provisional && !held.provisional && !held.outside) {
        other.held = { ...held, provisional: true };
      }
      return true;
    });
    user.seats = user.seats.concat({ seat, held });
    this.#renew(seat.userId, user);
    if (held.provisional) this.doubt(seat);
    return held;
  }

  /** Puts a seat at the back of those to ask about. */
  doubt(seat: Seat): void {
    this.unsettled.delete(seat);
    this.unsettled.add(seat);
    this.#bound(this.unsettled);
  }

  /** Forgets whatever the new configuration may have made wrong. */
  follow(before: Config, after: Config): void {
    // An outsider may have entered through another client, while the exposure was higher.
    const isLower = ([agent, split]: [string, Split]) =>
      split.exposure < (before.splits.get(agent)?.exposure ?? 0);
    if (![...after.splits].some(isLower)) return;
    for (const user of this.#users.values()) {
      user.seats = user.seats.filter(({ held }) => !held.outside);
    }
  }

  #renew(userId: string, user: User): void {
    user.usedAt = ++this.#clock;
    this.#users.delete(userId);
    this.#users.set(userId, user);
    this.#bound(this.#users);
  }

  /** Several go at a time, since finding the oldest passes every gap before it. */
  #bound<Key>(kept: Set<Key> | Map<Key, unknown>): void {
    if (kept.size <= this.#most) return;
    for (const oldest of kept.keys()) {
      kept.delete(oldest);
      if (kept.size <= Math.ceil(this.#most * 0.99)) return;
    }
  }
}
