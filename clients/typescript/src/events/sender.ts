/** A bounded buffer of events, and the background work that empties it. */

import { Line } from "../line.js";
import type { Log } from "../log.js";
import { Refusal } from "../refusal.js";
import { beforeExit, isRecent, later, within } from "../runtime.js";
import type { Server } from "../server.js";
import type { Encoder } from "./encoder.js";
import type { EventType } from "./fields.js";
import { type Encoded, halved, MAX_EVENT_BYTES } from "./trim.js";

export const FLUSH_MS = 5_000;

const LINGER_MS = 200;
const LONGEST_PAUSE_MS = 3_000;

const withUnsent = new Set<Sender>();

beforeExit(() => Promise.all([...withUnsent].map((sender) => sender.lastTry())));

export interface Limits {
  bufferEvents: number;
  bufferBytes: number;
}

export class Sender {
  dropped = 0;
  readonly #server: Server | undefined;
  readonly #encoder: Encoder;
  readonly #limits: Limits;
  readonly #log: Log;
  // An event stays here until it is acknowledged.
  #events: Encoded[] = [];
  #bytes = 0;
  #finished = 0;
  // Each flush under way, and the count of finished events that it waits for.
  readonly #flushes = new Map<() => void, number>();
  #pauseMs = LINGER_MS;
  // When the timer was set. The platform may end it with a request, so it is trusted only so long.
  #scheduledAt = -Infinity;
  readonly #sending = new Line();
  #closed = false;

  constructor(server: Server | undefined, encoder: Encoder, limits: Limits, log: Log) {
    this.#server = server;
    this.#encoder = encoder;
    this.#limits = limits;
    this.#log = log;
  }

  /** Queues an event, or counts it as dropped. It never throws, and never waits. */
  report(type: EventType, fields: object): void {
    if (!this.#server) {
      this.dropped++;
      return;
    }
    try {
      this.#queue(this.#encoder.encode(type, fields));
    } catch (error) {
      const why = error instanceof Refusal ? error.message : "it cannot be read";
      this.#drop(1, "Dropped an invalid event", why);
    }
  }

  async flush(timeoutMs: number): Promise<boolean> {
    if (!this.#events.length) return true;
    let done = () => {};
    const sent = new Promise<void>((resolve) => {
      done = resolve;
    });
    this.#flushes.set(done, this.#finished + this.#events.length);
    void this.#send();
    const inTime = await within(timeoutMs, sent);
    this.#flushes.delete(done);
    return inTime;
  }

  async close(timeoutMs: number): Promise<void> {
    await this.flush(timeoutMs);
    this.#closed = true;
    this.#abandon();
  }

  /** For events that nobody will flush. A failing server is not tried again. */
  async lastTry(): Promise<void> {
    if (!this.#server?.silent) await within(FLUSH_MS, this.#send());
    this.#abandon();
  }

  #queue(event: Encoded): void {
    const { bufferEvents, bufferBytes } = this.#limits;
    if (this.#closed) {
      this.#drop(1, "Dropped an event", "the client is closed");
    } else if (this.#events.length >= bufferEvents || this.#bytes + event.bytes > bufferBytes) {
      this.#drop(1, "Dropped an event", "the buffer is full");
    } else {
      this.#bytes += event.bytes;
      if (this.#events.push(event) === 1) withUnsent.add(this);
      if (!this.#sending.isBusy) this.#schedule();
    }
  }

  #schedule(): void {
    if (!this.#events.length || isRecent(this.#scheduledAt, this.#pauseMs)) return;
    const scheduledAt = Date.now();
    this.#scheduledAt = scheduledAt;
    later(this.#pauseMs * (0.5 + Math.random() / 2), () => {
      if (this.#scheduledAt === scheduledAt) this.#scheduledAt = -Infinity;
      // A silent server is left to the refresh, which finds out when it is back.
      if (this.#server?.silent && !this.#flushes.size) this.#schedule();
      else void this.#send();
    });
  }

  async #send(): Promise<void> {
    await this.#sending.share(async () => {
      const drained = await this.#drain();
      this.#pauseMs = drained ? LINGER_MS : Math.min(this.#pauseMs * 2, LONGEST_PAUSE_MS);
    });
    this.#schedule();
  }

  async #drain(): Promise<boolean> {
    while (this.#server && this.#events.length) {
      const [batch, finished] = [this.#nextBatch(), this.#finished];
      const lost = await this.#deliver(this.#server, batch).catch(() => undefined);
      if (!lost) return false;
      if (this.#finished !== finished) continue; // Abandoned meanwhile.
      if (lost.length) this.#drop(lost.length, "Events were rejected", `${lost[0]}`);
      this.#finish(batch.length);
    }
    return true;
  }

  /** Why each lost event was. One that is refused goes alone, and then with less text. */
  async #deliver(server: Server, events: Encoded[]): Promise<string[]> {
    if (!events.length) return [];
    const rejections = await server.send(events.map(({ json }) => json));
    const lost = rejections.filter(({ mayFit }) => !mayFit).map(({ why }) => why);
    const again = rejections.flatMap(({ index, mayFit }) => (mayFit && events[index]) || []);
    if (events.length > 1) {
      const first = await this.#deliver(server, again.splice(0, again.length >> 1));
      return lost.concat(first, await this.#deliver(server, again));
    }
    if (!again[0]) return lost;
    const [why, smaller] = [`${rejections[0]?.why}`, halved(again[0])];
    if (!smaller) return [why];
    this.#log.warn("An event was refused, and is sent with less text", why);
    return this.#deliver(server, [smaller]);
  }

  /** No larger than one event may be, which is under the 1 MiB that proxies allow. */
  #nextBatch(): Encoded[] {
    const batch: Encoded[] = [];
    let size = 0;
    for (const event of this.#events) {
      size += event.bytes + 1;
      if (batch.length && size > MAX_EVENT_BYTES) break;
      batch.push(event);
    }
    return batch;
  }

  #finish(count: number): void {
    for (const { bytes } of this.#events.splice(0, count)) this.#bytes -= bytes;
    this.#finished += count;
    if (!this.#events.length) withUnsent.delete(this);
    for (const [done, target] of this.#flushes) {
      if (this.#finished >= target && this.#flushes.delete(done)) done();
    }
  }

  #abandon(): void {
    const unsent = this.#events.length;
    if (!unsent) return;
    this.dropped += unsent;
    this.#finish(unsent);
    this.#log.always(`Closed with ${unsent} events unsent (${this.dropped} dropped in all)`);
  }

  #drop(count: number, message: string, why: string): void {
    this.dropped += count;
    this.#log.warn(message, `${why} (${this.dropped} dropped in all)`);
  }
}
