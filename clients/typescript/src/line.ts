/**
 * Work that runs in turn, and that nobody waits for in vain.
 *
 * Cloudflare Workers ends a request's fetches and timers with the request, without a word: its
 * promises never settle, and no `finally` runs. So each task has a pulse, and one whose pulse has
 * stopped holds up no other.
 */

import { isRecent, later } from "./runtime.js";

const PULSE_MS = 30;
// Beats are counted, since a blocked event loop makes the clock jump for the living too.
const MISSED_BEATS = 2;
const LONG_DEAD_MS = 4_000;

class Task {
  readonly done: Promise<void>;
  #ended = false;
  #beats = 0;
  #beatAt = Date.now();

  constructor(before: Task | undefined, work: () => Promise<unknown>) {
    this.done = this.#run(before?.isUnderWay ? before : undefined, work);
  }

  get isUnderWay(): boolean {
    return !this.#ended && isRecent(this.#beatAt, LONG_DEAD_MS);
  }

  async #run(before: Task | undefined, work: () => Promise<unknown>): Promise<void> {
    this.#beat();
    try {
      if (before) await before.#over();
      await work();
    } finally {
      this.#ended = true;
    }
  }

  #beat(): void {
    this.#beats++;
    this.#beatAt = Date.now();
    if (!this.#ended) later(PULSE_MS, () => this.#beat());
  }

  /** Resolves once it has ended or died. */
  #over(): Promise<void> {
    return new Promise((over) => {
      const watch = (beats: number, missed: number) => {
        if (this.#ended || missed >= MISSED_BEATS) over();
        else later(PULSE_MS, () => watch(this.#beats, this.#beats === beats ? missed + 1 : 0));
      };
      watch(this.#beats, 0);
      this.done.then(over, over);
    });
  }
}

export class Line {
  #last: Task | undefined;
  #rounds = 0;

  get isBusy(): boolean {
    return this.#last?.isUnderWay ?? false;
  }

  /** Runs the work after all that came before it. */
  run(work: () => Promise<unknown>): Promise<void> {
    this.#last = new Task(this.#last, work);
    return this.#last.done;
  }

  /** Waits for the same work that is under way, and does it itself only if none ends. */
  share(work: () => Promise<unknown>): Promise<void> {
    const rounds = this.#rounds;
    return this.run(async () => {
      if (this.#rounds !== rounds) return;
      await work();
      this.#rounds++;
    });
  }
}
