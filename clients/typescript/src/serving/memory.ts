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

/** Whose assignment, with which agent. Agents differ only where an admin moved just one. */
export interface AssignmentKey {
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

export interface Assignment extends Guess {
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
  assignments: { key: AssignmentKey; held: Assignment }[];
  usedAt: number;
}

export const isIn = (held: Guess) => held.outsideAt === undefined;
export const questionId = ({ agent, userId, groupId, guestId }: Asker) =>
  JSON.stringify([agent, userId, groupId, guestId]);
const groupOf = (key: AssignmentKey) => `${key.experiment}/${key.groupId}`;
const areOfOneDraw = (one: AssignmentKey, other: AssignmentKey) =>
  one.experiment === other.experiment && one.groupId === other.groupId;

export class Memory {
  /** Whom to ask the server about, oldest first. */
  readonly unsettled = new Map<string, Entry>();
  // The least recently used come first.
  readonly #users = new Map<string, User>();
  readonly #groups = new Map<string, Assignment>();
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
      for (const each of [guestId, userId].flatMap(
        (id) => this.#users.get(id)?.assignments ?? [],
      )) {
        each.held = { ...each.held, movesTag: null };
      }
    }
    if (this.#accounts.get(guestId) !== userId) asker.guestId = undefined;
  }

  get(wanted: AssignmentKey): Assignment | undefined {
    const user = this.#users.get(wanted.userId);
    // Moving a user at every call would fill the map with gaps, which are slow to pass.
    if (user && this.#clock - user.usedAt > this.#most / 10) this.#renew(wanted.userId, user);
    return user?.assignments.find(
      ({ key }) => areOfOneDraw(key, wanted) && key.agent === wanted.agent,
    )?.held;
  }

  /** What the user has with any agent of the same experiment, if they have entered it. */
  ofCohort(wanted: AssignmentKey): Assignment | undefined {
    const assignments = this.#users.get(wanted.userId)?.assignments;
    return assignments?.find(({ key, held }) => areOfOneDraw(key, wanted) && isIn(held))?.held;
  }

  ofColleagues(key: AssignmentKey): Assignment | undefined {
    return key.groupId === undefined ? undefined : this.#groups.get(groupOf(key));
  }

  /** What an account's guest has, or a guest's account. */
  ofOtherId(key: AssignmentKey, guestId: string | undefined): Assignment | undefined {
    const userId = guestId ?? this.#accounts.get(key.userId);
    return userId === undefined ? undefined : this.ofCohort({ ...key, userId });
  }

  hold(key: AssignmentKey, held: Assignment): Assignment {
    const user = this.#users.get(key.userId) ?? { assignments: [], usedAt: 0 };
    user.assignments = user.assignments.filter((other) => {
      if (!areOfOneDraw(other.key, key)) return true;
      // Once the user has entered with one agent, they are outside with none.
      if (other.key.agent === key.agent || (!isIn(other.held) && isIn(held))) return false;
      // A cohort's provisional assignments follow at once, so that its agents keep agreeing.
      if (other.held.provisional && !held.provisional && isIn(held)) {
        other.held = { ...held, provisional: true };
      }
      return true;
    });
    user.assignments = user.assignments.concat({ key, held });
    this.#renew(key.userId, user);
    const isOfTheGroup = key.groupId !== undefined && isIn(held) && !held.personal;
    if (isOfTheGroup && !(held.provisional && this.ofColleagues(key))) {
      this.#put(this.#groups, groupOf(key), held);
    }
    return held;
  }

  /** Puts a question at the back of those to ask. */
  doubt(entry: Entry): void {
    this.#put(this.unsettled, questionId(entry), entry);
  }

  /** Forgets whatever the new configuration may have made wrong. */
  follow(before: Config, after: Config): void {
    const splitsOf = (config: Config) => [...config.splits.values()].flat();
    const exposures = new Map(splitsOf(before).map((split) => [split.id, split.exposure]));
    // An outsider may have entered through another client, while the exposure was higher.
    if (!splitsOf(after).some((split) => split.exposure < (exposures.get(split.id) ?? 0))) return;
    for (const user of this.#users.values()) {
      user.assignments = user.assignments.filter(({ held }) => isIn(held));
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
