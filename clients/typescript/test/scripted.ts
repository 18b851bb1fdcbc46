/** A loopback server that answers like splitjudge's, or fails on demand. */

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, type ClientOptions } from "../src/index.js";
import { readSplit } from "../src/serving/config.js";
import { PACE } from "../src/serving/serving.js";
import { admitsAt, draw, exposurePoint } from "../src/serving/variants.js";

// biome-ignore lint/suspicious/noExplicitAny: tests look into JSON of many shapes.
export type Loose = any;
export type Fault = number | "hang" | "drip" | "close" | "html";

Object.assign(PACE, { refreshMs: 20, staleMs: 60_000 });

export async function eventually(condition: () => unknown): Promise<void> {
  for (const until = Date.now() + 30_000; !(await condition()); await sleep(5)) {
    assert(Date.now() < until, "it never happened");
  }
}

export function variant(label: string, weight = 50): Loose {
  const prompt = { name: label, version: 3, content: label };
  return {
    label,
    weight,
    disabled: false,
    prompts: { support: prompt, router: prompt },
    params: {},
  };
}

export class Scripted {
  url = "";
  split: Loose = {
    ...{ id: "tone", seed: "tone", epoch: 1, external: false, agents: ["support", "router"] },
    variants: [variant("control"), variant("terse")],
  };
  config: Loose = { experiments: [this.split], defaults: {} };
  /** Once set, a client that asks for only these gets only these. */
  movesTags: Record<string, string> | undefined;
  stored = new Map<string, string | null>();
  /** The draws that every lookup is answered with, if a case sets them. */
  draws: Loose;
  events: Loose[] = [];
  lookups: Loose[] = [];
  sizes: number[] = [];
  refreshes = 0;
  longPolls = 0;
  faults: Record<string, Fault | undefined> = {};
  // Over this, a request gets the status. With none, its long events are rejected.
  mostBytes = 16_000_000;
  refusal: number | null = 413;
  warnings: string[] = [];
  readonly #clients: Client[] = [];

  static async start(test: TestContext): Promise<Scripted> {
    const scripted = new Scripted();
    const http = createServer((...both) => void scripted.#handle(...both).catch(() => {}));
    await once(http.listen(0, "127.0.0.1"), "listening");
    scripted.url = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;
    test.after(async () => {
      await Promise.all(scripted.#clients.map((client) => client.close(0)));
      scripted.fail("close");
      http.close().closeAllConnections();
    });
    return scripted;
  }

  /** A client that waits as long as it takes. */
  connect(options: ClientOptions = {}): Client {
    const logger = { warn: (message: string) => this.warnings.push(message) };
    const client = new Client({ url: this.url, deadlineMs: 30_000, logger, ...options });
    this.#clients.push(client);
    return client;
  }

  fail(fault?: Fault): void {
    this.faults = { config: fault, longPoll: fault, resolve: fault, events: fault };
  }

  /** Waits until a lone client has the configuration as it is now. */
  async refreshed(): Promise<void> {
    const target = this.refreshes + 2;
    await eventually(() => this.refreshes >= target);
  }

  drawn(userId: string): string | null {
    return draw(readSplit(this.split), userId);
  }

  async sent(client: Client, type = ""): Promise<Loose[]> {
    assert(await client.flush(30_000));
    return this.events.filter((event) => event.type.startsWith(type));
  }

  async #handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const path = request.url?.split("?")[0]?.split("/").at(-1) ?? "";
    const route = request.headers.prefer ? "longPoll" : path;
    if (route === "longPoll") this.longPolls++;
    const body = await text(request);
    while (this.faults[route] === "hang") await sleep(5);
    const fault = Buffer.byteLength(body) > this.mostBytes ? this.refusal : this.faults[route];
    if (fault === "close") return void response.destroy();
    if (!fault && this.movesTags && request.headers["a-im"] === "moves-tags") {
      this.refreshes++;
      return void response.writeHead(226, { etag: "moved" }).end(JSON.stringify(this.movesTags));
    }
    response.writeHead(typeof fault === "number" ? fault : 200, { etag: "whole" });
    for (; this.faults[route] === "drip"; await sleep(5)) response.write(" ");
    response.end(fault ? "<html>" : JSON.stringify(this.#answer(path, body)));
  }

  #answer(route: string, body: string): object {
    if (route === "config") {
      this.refreshes++;
      return this.config;
    }
    const given = JSON.parse(body);
    if (route === "events") {
      this.sizes.push(Buffer.byteLength(body));
      const rejected = [];
      for (const [index, event] of given.entries()) {
        if (JSON.stringify(event).length <= this.mostBytes) this.events.push(event);
        else rejected.push({ index, error: "too large for Kafka" });
      }
      return { accepted: given.length - rejected.length, rejected };
    }
    this.lookups.push(given);
    return { params: {}, draws: this.draws ?? { [this.split.id]: this.#draw(given) } };
  }

  #draw({ user_id, attributes, enrol_in }: Loose): object {
    const split = readSplit(this.split);
    if (!this.stored.has(user_id)) {
      const point = exposurePoint(split, user_id);
      const enters = enrol_in.includes(split.id) && admitsAt(split, point, attributes);
      if (!enters) return { outside_at: point };
      this.stored.set(user_id, draw(split, user_id));
    }
    const own = split.variants.find((each) => each.label === this.stored.get(user_id));
    return { variant: own?.disabled ? null : own?.label, epoch: split.epoch };
  }
}
