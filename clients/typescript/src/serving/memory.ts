/** What a client remembers of its users' variants. */

import type { Config } from "./config.js";
import type { Attributes } from "./variants.js";

/** Who asks which agent for a prompt. */
export interface Asker {
  agent: string;
  userId: string | undefined;
  groupId?: string;
  guestId?: string;
}

/** One user's place with one agent. Agents differ only where an admin moved just one. */
export interface Seat {
  experiment: string;
  agent: string;
  userId: string;
  /** Set where the group is drawn. */
  groupId?: string;
}

/** The server's `Draw`, or our own guess at it. */
export interface Guess {
  /** Null if the user's variant is disabled, or if they are outside. */
  label: string | null;
  epoch: number | null;
  since?: number;
  personal?: boolean;
  outsideAt?: number;
}

export interface Held extends Guess {
  provisional?: boolean;
  /**
   * The experiment's when we learnt this. Under another, the user may have been moved.
   * Null once their id is linked to another.
   */
  movesTag: string | null;
  learntAt: number;
}

/** A lookup's question. */
export interface Entry extends Asker {
  attributes: Attributes;
  /** The experiments of which it may make the user a member, and what we served in them. */
  enrolIn: string[];
  served: Record<string, string>;
}

interface User {
  seats: { seat: Seat; held: Held }[];
  usedAt: number;
}

export const isIn = (held: Guess) => held.outsideAt === undefined;
export const keyOf = ({ agent, userId, groupId, guestId }: Asker) =>
  JSON.stringify([agent, userId, groupId, guestId]);
const groupOf = (seat: Seat) => `${seat.experiment}/${seat.groupId}`;
const areOfOneDraw = (one: Seat, other: Seat) =>
  one.experiment === other.experiment && one.groupId === other.groupId;

export class Memory {
  /** Whom to ask the server about, oldest first. */
  readonly unsettled = new Map<string, Entry>();
  // The least recently used come first.
  readonly #users = new Map<string, User>();
  readonly #groups = new Map<string, Held>();
  // The account that each guest was first seen with.
  readonly #accounts = new Map<string, string>();
  readonly #most: number;
  #clock = 0;

  constructor(mostUsers: number) {
    this.#most = mostUsers;
  }

  get size(): number {
    return this.#users.size;
  }

  /** Notes a login. On a shared device the guest is another's, and is left out. */
  link(asker: Asker): void {
    const { guestId, userId } = asker;
    if (guestId === undefined || userId === undefined) return;
    if (!this.#accounts.has(guestId)) {
      this.#put(this.#accounts, guestId, userId);
      for (const each of [guestId, userId].flatMap((id) => this.#users.get(id)?.seats ?? [])) {
        each.held = { ...each.held, movesTag: null };
      }
    }
    if (this.#accounts.get(guestId) !== userId) asker.guestId = undefined;
  }

  get(wanted: Seat): Held | undefined {
    const user = this.#users.get(wanted.userId);
    // Moving a user at every call would fill the map with gaps, which are slow to pass.
    if (user && this.#clock - user.usedAt > this.#most / 10) this.#renew(wanted.userId, user);
    return user?.seats.find(({ seat }) => areOfOneDraw(seat, wanted) && seat.agent === wanted.agent)
      ?.held;
  }

  /** What the user has with any agent of the same experiment, if they have entered it. */
  ofCohort(wanted: Seat): Held | undefined {
    const seats = this.#users.get(wanted.userId)?.seats;
    return seats?.find(({ seat, held }) => areOfOneDraw(seat, wanted) && isIn(held))?.held;
  }

  ofColleagues(seat: Seat): Held | undefined {
    return seat.groupId === undefined ? undefined : this.#groups.get(groupOf(seat));
  }

  /** What an account's guest has, or a guest's account. */
  ofOtherId(seat: Seat, guestId: string | undefined): Held | undefined {
    const userId = guestId ?? this.#accounts.get(seat.userId);
    return userId === undefined ? undefined : this.ofCohort({ ...seat, userId });
  }

  hold(seat: Seat, held: Held): Held {
    const user = this.#users.get(seat.userId) ?? { seats: [], usedAt: 0 };
    user.seats = user.seats.filter((other) => {
      if (!areOfOneDraw(other.seat, seat)) return true;
      // Once the user has entered with one agent, they are outside with none.
      if (other.seat.agent === seat.agent || (!isIn(other.held) && isIn(held))) return false;
      // A cohort's provisional seats follow at once, so that its agents keep agreeing.
      if (other.held.provisional && !held.provisional && isIn(held)) {
        other.held = { ...held, provisional: true };
      }
      return true;
    });
    user.seats = user.seats.concat({ seat, held });
    this.#renew(seat.userId, user);
    const isOfTheGroup = seat.groupId !== undefined && isIn(held) && !held.personal;
    if (isOfTheGroup && !(held.provisional && this.ofColleagues(seat))) {
      this.#put(this.#groups, groupOf(seat), held);
    }
    return held;
  }

  /** Puts a question at the back of those to ask. */
  doubt(entry: Entry): void {
    this.#put(this.unsettled, keyOf(entry), entry);
  }

  /** Forgets whatever the new configuration may have made wrong. */
  follow(before: Config, after: Config): void {
    const splitsOf = (config: Config) => [...config.splits.values()].flat();
    const exposures = new Map(splitsOf(before).map((split) => [split.id, split.exposure]));
    // An outsider may have entered through another client, while the exposure was higher.
    if (!splitsOf(after).some((split) => split.exposure < (exposures.get(split.id) ?? 0))) return;
    for (const user of this.#users.values()) {
      user.seats = user.seats.filter(({ held }) => isIn(held));
    }
  }

  #renew(userId: string, user: User): void {
    user.usedAt = ++this.#clock;
    this.#put(this.#users, userId, user);
  }

  /** At the back. Several go at a time, since finding the oldest passes every gap before it. */
  #put<Value>(kept: Map<string, Value>, key: string, value: Value): void {
    kept.delete(key);
    kept.set(key, value);
    if (kept.size <= this.#most) return;
    for (const oldest of kept.keys()) {
      kept.delete(oldest);
      if (kept.size <= Math.ceil(this.#most * 0.99)) return;
    }
  }
}
