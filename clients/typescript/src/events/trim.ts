/** Cutting an event's long text until it fits a Kafka record. Ids and numbers are kept. */

import { Refusal } from "../refusal.js";
import type { Fields } from "./fields.js";
import { placesOfText, rewriteTexts } from "./texts.js";
import { byteLength, firstBytes, type Json } from "./values.js";

export const MAX_EVENT_BYTES = 1_000_000;
// Room for the record's key and framing under a broker's default limit, with some to spare.
const SHARE_FILLED = 0.998;
// Below this, cutting would reach the tags, by which runs are counted.
const LEAST_BYTES = 1_000;
const MOST_CONTEXTS_KEPT = 10_000;
// With this many of each, all that is not text fits.
const MOST_PARTS_KEPT = 100;
const MOST_CALLS_BYTES = 200_000;
const LONGEST_JSON_KEPT_BYTES = 200;

export interface Encoded {
  json: string;
  bytes: number;
}

/** The event as JSON that fits. One that is too long is trimmed in place. */
export function fitted(event: Fields, mostBytes = MAX_EVENT_BYTES): Encoded {
  let encoded = dumped(event);
  if (encoded.bytes <= mostBytes) return encoded;
  event.trimmed = true;
  shortenLists(event);
  for (encoded = dumped(event); encoded.bytes > mostBytes; encoded = dumped(event)) {
    cutLongestTexts(event, (SHARE_FILLED * mostBytes) / encoded.bytes);
  }
  return encoded;
}

/** With its longest texts cut. Undefined if that cannot make it half as large. */
export function halved({ json, bytes }: Encoded): Encoded | undefined {
  try {
    return bytes >> 1 < LEAST_BYTES ? undefined : fitted(JSON.parse(json), bytes >> 1);
  } catch {
    return undefined;
  }
}

function dumped(value: Json): Encoded {
  const json = JSON.stringify(value);
  return { json, bytes: byteLength(json) };
}

/** Keeps the latest of the history. Long JSON becomes text, which can be cut. */
function shortenLists(event: Fields): void {
  const lists = event as Record<string, Json[] | undefined>;
  lists.contexts = lists.contexts?.slice(0, MOST_CONTEXTS_KEPT);
  lists.history = lists.history?.slice(-MOST_PARTS_KEPT);
  lists.tool_calls = lists.tool_calls?.slice(0, MOST_PARTS_KEPT);
  // Some of the calls would pass for the whole cost.
  if (dumped(lists.model_calls ?? null).bytes > MOST_CALLS_BYTES) lists.model_calls = undefined;
  for (const [holder, name] of placesOfText(event)) {
    if (holder === event || typeof holder[name] === "string") continue;
    const { json, bytes } = dumped(holder[name] as Json);
    if (bytes > LONGEST_JSON_KEPT_BYTES) holder[name] = json;
  }
}

function cutLongestTexts(event: Fields, shareKept: number): void {
  const sizes: number[] = [];
  rewriteTexts(event, (text) => {
    sizes.push(byteLength(text));
    return text;
  });
  let room = Math.floor(sizes.reduce((sum, size) => sum + size, 0) * shareKept);
  if (!room) throw new Refusal("it is too large even without its text");
  // Short texts stay whole; the long ones share what is left equally.
  sizes.sort((one, other) => other - one);
  while ((sizes.at(-1) ?? Infinity) * sizes.length <= room) room -= sizes.pop() as number;
  const limit = Math.floor(room / Math.max(sizes.length, 1));
  rewriteTexts(event, (text) => firstBytes(text, limit));
}
