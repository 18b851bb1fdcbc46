/** Pictures, sound and files among a turn's text. No judge reads their bytes, so none is sent. */

import { asJson, asText, BINARY, isObject, type Json } from "./values.js";

// A counted repeat with no upper bound would overflow V8's stack on megabytes.
const DATA_URL = /(?<=;base64,)[\w+/=-]{64}[\w+/=-]*/g;
const RUN = /(?<![\w+/-])[\w+/-]{1024}[\w+/-]*={0,2}/g;
const TEXTS = ["text", "input_text", "output_text"];
// By its `type` or, in Gemini's and Bedrock's parts, by a key.
const UNSAID =
  /^((input_|output_)?(image|audio|video|file|document|media|blob)(_url|_?data)?|inline_?data|(redacted_)?thinking|thought|reasoning(content)?)$/i;

export function withoutMedia(value: Json): Json {
  if (typeof value === "string") return value.replace(DATA_URL, BINARY).replace(RUN, marked);
  if (Array.isArray(value)) return value.map(withoutMedia);
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, withoutMedia(each)]));
}

/** Hex, a gene or a repeated letter is written in one case. */
function marked(run: string): string {
  return /[a-z]/.test(run) && /[A-Z]/.test(run) ? BINARY : run;
}

/** Of a message's list of parts only the text, without its media and a model's thinking. */
export function asWords(value: unknown): string {
  const content = asJson(value);
  const parts: unknown[] = Array.isArray(content) ? content : [];
  const said = parts.filter((part) => !isUnsaid(part)) as ({ type?: string; text?: Json } | null)[];
  const untyped = said.length < parts.length ? "text" : "";
  const isWords = said.every(
    (part) => TEXTS.includes(part?.type || untyped) && typeof part?.text === "string",
  );
  const words = said.length && isWords ? said.map((part) => part?.text).join("\n") : content;
  return asText(withoutMedia(words));
}

function isUnsaid(part: unknown): boolean {
  if (!isObject(part)) return false;
  const names = part.type ? [part.type] : Object.keys(part).filter((key) => part[key]);
  return names.some((name) => typeof name === "string" && UNSAID.test(name));
}
