/** The token with which a page rates one run: a JWT, signed by HS256 with the API key's SHA-256. */

import { digest } from "./events/sha256.js";
import { ANONYMOUS, asId, asUserId } from "./events/values.js";
import type { Log } from "./log.js";
import type { TurnFields } from "./turn.js";

const LIFETIME_SECONDS = 86_400;
const HEADER = { alg: "HS256", typ: "JWT" };
const BLOCK_BYTES = 64;

const utf8 = new TextEncoder();

export function feedbackToken(
  apiKey: string | undefined,
  turn: TurnFields,
  log: Log,
): string | null {
  const [key, runId] = [apiKey?.trim(), asId(turn.runId)];
  if (!key || !runId) {
    log.warn("A feedback token needs a runId, and SPLITJUDGE_API_KEY to sign it");
    return null;
  }
  const exp = Math.floor(Date.now() / 1000) + LIFETIME_SECONDS;
  const sub = asUserId(turn.userId) ?? asUserId(turn.guestId) ?? ANONYMOUS;
  const claims = { run_id: runId, sub, exp };
  const signed = [HEADER, claims]
    .map((part) => encoded(utf8.encode(JSON.stringify(part))))
    .join(".");
  return `${signed}.${encoded(hmac(digest(utf8.encode(key)), utf8.encode(signed)))}`;
}

/** RFC 2104, for a key that fits one block. */
function hmac(key: Uint8Array, message: Uint8Array): Uint8Array {
  const keyed = (pad: number, rest: Uint8Array) => {
    const block = Array.from({ length: BLOCK_BYTES }, (_, at) => (key[at] ?? 0) ^ pad);
    return digest(Uint8Array.from([...block, ...rest]));
  };
  return keyed(0x5c, keyed(0x36, message));
}

function encoded(bytes: Uint8Array): string {
  const base64 = btoa(String.fromCharCode(...bytes));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}
