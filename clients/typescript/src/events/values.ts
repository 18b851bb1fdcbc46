/** Whatever the caller hands over, as the text, ids and JSON that events hold. */

import { sha256 } from "./sha256.js";

export type Json = string | number | boolean | null | Json[] | { [name: string]: Json };

const MAX_ID_CHARACTERS = 256;
/** The user of an event that names none, who is in no experiment. */
export const ANONYMOUS = "anonymous";
// What a program sends where it has no user at hand, in lower case.
const PLACEHOLDER_IDS = new Set([
  ...["", "undefined", "null", "(null)", "<null>", "none", "nil", "<nil>", "nan", "n/a", "<na>"],
  ...["[object object]", ANONYMOUS, "anonymoususer", "unknown", "guest", "default", "user_id"],
  ...["{user_id}", "{{user_id}}", `$\{userid}`, "00000000-0000-0000-0000-000000000000"],
]);
const DEEPEST_JSON = 32;
const LONGEST_GARBLED = 256;
export const BINARY = "[binary]";

const utf8 = new TextEncoder();
const scratch = new Uint8Array(65_536);

/** Text as it is, and anything else as JSON. It throws for a promise, which has no value yet. */
export function asText(value: unknown): string {
  const plain = asJson(value);
  return typeof plain === "string" ? plain : JSON.stringify(plain);
}

/** One that is too long ends in its digest, so that it stays the same and apart from others. */
export function asId(value: unknown): string | undefined {
  if (value == null || Number.isNaN(value)) return undefined;
  const id = clean(printed(Number.isInteger(value) ? BigInt(value as number) : value));
  // Every plain object prints alike, which would make one user of them all.
  if (typeof value !== "string" && id.startsWith("[object ")) return undefined;
  if (id.length <= MAX_ID_CHARACTERS) return id || undefined;
  const characters = [...id];
  if (characters.length <= MAX_ID_CHARACTERS) return id;
  const digest = sha256(id);
  return characters.slice(0, MAX_ID_CHARACTERS - digest.length).join("") + digest;
}

/** A UUIDv7. It begins with the time, so that Postgres adds it at its indexes' ends. */
export function newId(): string {
  const time = Date.now().toString(16).padStart(12, "0");
  return `${time.slice(0, 8)}-${time.slice(8)}-7${crypto.randomUUID().slice(15)}`;
}

/** Undefined for an id that names nobody, such as "undefined". */
export function asUserId(value: unknown): string | undefined {
  const id = asId(value);
  return id === undefined || PLACEHOLDER_IDS.has(id.trim().toLowerCase()) ? undefined : id;
}

/** A copy that JSON can hold. Iterators and streams are left unread for the agent. */
export function asJson(value: unknown, above: readonly object[] = []): Json {
  if (typeof value === "string") return clean(value);
  if (value == null || typeof value === "boolean") return value ?? null;
  if (typeof value === "number" && Number.isFinite(value)) return value;
  if (typeof value !== "object" || value instanceof Error) return clean(printed(value));
  if (value instanceof Uint8Array) return decoded(value);
  if (isPromise(value)) throw new TypeError("a promise was not awaited");
  if (above.includes(value) || above.length >= DEEPEST_JSON) return "…";
  const path = [...above, value];
  if ("toJSON" in value && typeof value.toJSON === "function") return asJson(value.toJSON(), path);
  if (Array.isArray(value) || value instanceof Set) {
    return Array.from(value, (each) => asJson(each, path));
  }
  return Object.fromEntries(
    entriesOf(value)
      .filter(([, each]) => each !== undefined && typeof each !== "function")
      .map(([name, each]) => [clean(printed(name)), asJson(each, path)]),
  );
}

export function entriesOf(value: unknown): [unknown, unknown][] {
  if (value instanceof Map) return [...value];
  if (!isObject(value)) throw new TypeError("not an object");
  return Object.entries(value);
}

/** Like `Object.assign`, but a field that has no value, or cannot be read, replaces nothing. */
export function overlay<T extends object>(target: T, fields: unknown): T {
  if (!isObject(fields)) return target;
  for (const name of Object.keys(fields)) {
    try {
      const value = fields[name];
      if (value != null) (target as Record<string, unknown>)[name] = value;
    } catch {
      // The caller's getter threw.
    }
  }
  return target;
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function byteLength(text: string): number {
  let bytes = 0;
  for (let rest = text; rest; ) {
    const { read, written } = utf8.encodeInto(rest, scratch);
    bytes += written;
    rest = rest.slice(read);
  }
  return bytes;
}

/** The whole characters that fit. */
export function firstBytes(text: string, bytes: number): string {
  if (text.length * 3 <= bytes) return text;
  return text.slice(0, utf8.encodeInto(text, new Uint8Array(bytes)).read);
}

export function printed(value: unknown): string {
  try {
    return String(value);
  } catch {
    return `[object ${typeof value}]`;
  }
}

export function isPromise(value: unknown): boolean {
  return isObject(value) && typeof value.then === "function";
}

function decoded(bytes: Uint8Array): string {
  const text = clean(new TextDecoder().decode(bytes));
  return bytes.length > LONGEST_GARBLED && text.includes("\ufffd") ? BINARY : text;
}

/** Postgres stores neither U+0000 nor half of a surrogate pair. */
function clean(text: string): string {
  return text.toWellFormed().replaceAll("\0", "\ufffd");
}
