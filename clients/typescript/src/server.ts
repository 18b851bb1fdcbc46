/** The three requests that a client makes. No caller waits for one past its own deadline. */

import { isObject, printed } from "./events/values.js";
import type { Log } from "./log.js";
import { isRecent, letExitDuringRequestsOf, timeLimit } from "./runtime.js";
import {
  type Config,
  type Resolution,
  readConfig,
  readResolution,
  withMoves,
} from "./serving/config.js";

const USER_AGENT = "splitjudge-typescript";
export const READ_MS = 5_000;
// It ends well within the time of any other request, so no proxy cuts it short.
const LONG_POLL = { prefer: `wait=${READ_MS / 1000 - 1}` };
const SEND_MS = 30_000;
// What a proxy or a firewall answers to a body that it will never pass.
const MAY_BLAME_THE_BODY = [400, 403, 406, 413, 422];

const REFUSED_KEY = "refuses the API key; set SPLITJUDGE_API_KEY to an ingest key";
const WRONG_URL = "does not answer like a splitjudge server; check SPLITJUDGE_URL";
const AWAY = "is not available; check SPLITJUDGE_URL if this lasts";

/** Only where a request cannot keep the process alive. */
export const mayPollLong = letExitDuringRequestsOf(USER_AGENT);

/** A request failed, the cause is logged, and it may work later. */
export class Unavailable extends Error {}

class Refused extends Unavailable {
  readonly status: number;

  constructor(status: number) {
    super(`HTTP ${status} from the server or a proxy`);
    this.status = status;
  }
}

export interface Rejection {
  index: number;
  why: string;
  /** It may be taken in a smaller batch, or with less text. */
  mayFit: boolean;
}

interface Request<T> {
  route: string;
  body?: string;
  headers?: Record<string, string>;
  ms?: number;
  query?: string;
  /** Statuses that throw `Refused`, and are not logged. */
  refusals?: number[];
  /** Its failure may be a proxy's doing, so it is not logged and says nothing of the server. */
  isLongPoll?: boolean;
  /** Throws if the answer is not ours. */
  read(body: string, response: Response): T;
}

export class Server {
  /** The latest request to end ran out of time. */
  silent = false;
  readonly #url: string;
  readonly #headers: Record<string, string> = { "user-agent": USER_AGENT };
  readonly #log: Log;
  readonly #faults = new Map<string, string>();
  // When each began.
  readonly #open = new Map<AbortController, number>();
  #closed = false;

  constructor(url: string, apiKey: string | undefined, log: Log) {
    this.#url = url.trim().replace(/\/+$/, "");
    this.#log = log;
    if (apiKey?.trim()) this.#headers.authorization = `Bearer ${apiKey.trim()}`;
  }

  /** The configuration, or undefined if it is still the one that is held. A long poll waits. */
  config(held: Config, environment?: string, isLongPoll = false): Promise<Config | undefined> {
    const conditions = held.etag && { "if-none-match": held.etag, "a-im": "moves-tags" };
    return this.#request({
      route: "config",
      isLongPoll,
      query: environment && `?${new URLSearchParams({ environment })}`,
      headers: { ...conditions, ...(isLongPoll && LONG_POLL) },
      read: (body, { status, headers }) => {
        if (status === 304) return undefined;
        const [parsed, etag] = [JSON.parse(body), headers.get("etag")];
        return status === 226 ? withMoves(held, parsed, etag) : readConfig(parsed, etag);
      },
    });
  }

  resolve(question: object): Promise<Resolution> {
    return this.#request({
      route: "assignments/resolve",
      body: JSON.stringify(question),
      read: (body) => readResolution(JSON.parse(body)),
    });
  }

  /** The rejected events. The others are in Kafka. */
  async send(events: string[]): Promise<Rejection[]> {
    for (let tries = 1; ; tries++) {
      try {
        return await this.#post(events);
      } catch (error) {
        if (!(error instanceof Refused)) throw error;
        // The events are at fault only if an empty batch passes, before a refusal and after.
        if (error.status !== 413) await this.#post([]);
        if (error.status === 413 || tries === 2) {
          return events.map((_, index) => ({ index, why: error.message, mayFit: true }));
        }
      }
    }
  }

  close(): void {
    this.#closed = true;
    for (const request of this.#open.keys()) {
      try {
        request.abort();
      } catch {
        // On Cloudflare Workers it may belong to another request.
      }
    }
  }

  #post(events: string[]): Promise<Rejection[]> {
    return this.#request({
      route: "events",
      body: `[${events.join(",")}]`,
      ms: SEND_MS,
      refusals: events.length ? MAY_BLAME_THE_BODY : [],
      read: (body) =>
        JSON.parse(body).rejected.map(({ index, error }: { index: number; error: string }) => ({
          index,
          why: error,
          // The server has already cut what a topic's limit asks for.
          mayFit: false,
        })),
    });
  }

  async #request<T>(request: Request<T>): Promise<T> {
    const [response, body] = await this.#fetch(request);
    const { status } = response;
    if (request.refusals?.includes(status)) throw new Refused(status);
    if (!response.ok && status !== 304)
      throw this.#failed(request, faultOf(status), `HTTP ${status}`);
    try {
      const answer = request.read(body, response);
      this.#faults.delete(request.route);
      return answer;
    } catch {
      throw this.#failed(request, WRONG_URL, "an unreadable answer");
    }
  }

  async #fetch(request: Request<unknown>): Promise<[Response, string]> {
    if (this.#closed) throw new Unavailable();
    // The platform's own messages for these two would quote the password or the key.
    if (!/^https?:\/\/[^/@]+(\/|$)/i.test(this.#url)) {
      throw this.#failed(request, WRONG_URL, "not an http:// or https:// URL without a password");
    }
    if (/[^ -~]/.test(this.#headers.authorization ?? "")) {
      throw this.#failed(request, REFUSED_KEY, "it cannot be sent in a header");
    }
    const abort = new AbortController();
    const cancelLimit = timeLimit(request.ms ?? READ_MS, () => abort.abort());
    // A fetch that the platform has ended never takes itself out.
    for (const [each, began] of this.#open)
      if (!isRecent(began, 2 * SEND_MS)) this.#open.delete(each);
    this.#open.set(abort, Date.now());
    try {
      const response = await fetch(`${this.#url}/api/eval/${request.route}${request.query ?? ""}`, {
        method: request.body ? "POST" : "GET",
        headers: { ...this.#headers, "content-type": "application/json", ...request.headers },
        body: request.body,
        cache: "no-store",
        redirect: "manual",
        signal: abort.signal,
      });
      const body = await response.text();
      this.silent = false;
      return [response, body];
    } catch (error) {
      if (request.isLongPoll) throw new Unavailable();
      const cause = isObject(error) && error.cause ? error.cause : error;
      this.silent = abort.signal.aborted || printed(cause).includes("Timeout");
      throw this.#failed(request, AWAY, this.silent ? "no answer in time" : printed(cause));
    } finally {
      cancelLimit();
      this.#open.delete(abort);
    }
  }

  /** Warns once for a fault, however many requests meet it while it lasts. */
  #failed({ route, isLongPoll }: Request<unknown>, fault: string, why: string): Unavailable {
    if (isLongPoll) return new Unavailable();
    const known = [...this.#faults.values()].includes(fault);
    this.#faults.set(route, fault);
    if (!known && !this.#closed) {
      this.#log.always(`${this.#url.replace(/[^/]*@/, "")} ${fault} (${why})`);
    }
    return new Unavailable();
  }
}

function faultOf(status: number): string {
  if (status === 401 || status === 403) return REFUSED_KEY;
  return status >= 500 || status === 408 || status === 429 ? AWAY : WRONG_URL;
}
