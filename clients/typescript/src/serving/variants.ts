/** Which prompt a user gets. The server and every client decide it the same way. */

import { isObject, type Json } from "../events/values.js";
import type { Config, Resolution, Split } from "./config.js";
import type { Asker } from "./memory.js";

const BUCKETS = 10_000;
const NOTHING: Resolution = { params: {} };

export type Attributes = Record<string, string>;

/** Where a user falls in [0, 1): GrowthBook's hash version 2. */
export function position(seed: string, userId: string): number {
  return (fnv1a(String(fnv1a(seed + userId))) % BUCKETS) / BUCKETS;
}

/** A label, or null if no variant is enrolling. */
export function draw(split: Split, unitId: string): string | null {
  const enabled = split.variants.filter((each) => !each.disabled);
  const total = enabled.reduce((sum, each) => sum + each.weight, 0);
  const point = position(split.seed, unitId);
  let running = 0;
  for (const { label, weight } of enabled) {
    running += weight;
    if (running / total > point) return label;
  }
  return null;
}

/** Those of the caller's attributes that the audience names, as text. No others leave. */
export function attributesFor(split: Split, given: unknown): Attributes {
  const named = split.audience.map(([name]) => [name, isObject(given) ? given[name] : undefined]);
  return Object.fromEntries(
    named
      .filter(([, value]) => ["string", "number", "bigint", "boolean"].includes(typeof value))
      .map(([name, value]) => [name, String(value)]),
  );
}

/** Another seed than the draw's, so that those who enter are split evenly at any exposure. */
export function exposurePoint(split: Split, unitId: string): number {
  return position(`exposure:${split.seed}`, unitId);
}

/** Whether one at this point may enter now. It says nothing of one who has entered, and stays. */
export function admitsAt(split: Split, point: number, given: unknown): boolean {
  return isInTheAudience(split, given) && point < Math.round(split.exposure * 100) / BUCKETS;
}

function isInTheAudience(split: Split, given: unknown): boolean {
  const attributes = attributesFor(split, given);
  return split.audience.every(([name, values]) => values.includes(attributes[name] as string));
}

/** An experiment that a user has entered, with their variant's label and their epoch. */
export type Entered = [split: Split, label: string | null, epoch: number | null];

/** As `merge`, with the control of each shadow experiment, and what its challengers make. */
export function serve(
  config: Config,
  { agent, userId, groupId, attributes }: Asker & { attributes?: unknown },
  entered: Entered[],
): Resolution {
  const shadowing = (config.shadowSplits.get(agent) ?? []).filter(
    (split) => userId && (groupId || !split.byGroup) && isInTheAudience(split, attributes),
  );
  const controls = shadowing.map((split): Entered => [split, split.variants[0].label, split.epoch]);
  const all = [...entered, ...controls].sort(([one], [other]) => one.rank - other.rank);
  const shadows = shadowing.flatMap((split) => {
    const point = exposurePoint(split, (split.byGroup ? groupId : userId) as string);
    const challengers = admitsAt(split, point, attributes) ? split.variants.slice(1) : [];
    const others = all.filter(([other]) => other !== split);
    return challengers
      .filter((each) => each.weight)
      .map((each) => merge(config, agent, [[split, each.label, split.epoch], ...others]));
  });
  return { ...merge(config, agent, all), shadows };
}

/** The default, under what each experiment sets. A disabled variant gives the control's. */
export function merge(config: Config, agent: string, entered: Entered[]): Resolution {
  const byDefault = config.defaults.get(agent) ?? NOTHING;
  const params = new Map(Object.entries(byDefault.params));
  const experiments: [string, string][] = [];
  let { prompt } = byDefault;
  let oldest: Partial<Resolution> | undefined;
  for (const [split, label, epoch] of entered) {
    const own = split.variants.find((each) => each.label === label && !each.disabled);
    if (own) {
      experiments.push([split.id, own.label]);
      oldest ??= { experiment: split.id, variant: own.label, epoch };
    }
    const served = own ?? split.variants[0];
    if (!split.leavesPrompts.includes(agent)) prompt = served.prompts.get(agent);
    // A key that it compares is never the default of the day, also where a variant omits it.
    const values = { ...split.defaultParams.get(agent), ...served.params };
    for (const key of split.variants.flatMap((each) => Object.keys(each.params))) {
      if (Object.hasOwn(values, key)) params.set(key, values[key] as Json);
      else params.delete(key);
    }
  }
  return {
    ...oldest,
    experiments: Object.fromEntries(experiments),
    prompt,
    params: Object.fromEntries(params),
  };
}

function fnv1a(text: string): number {
  let digest = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) {
    digest = Math.imul(digest ^ text.charCodeAt(at), 0x01000193);
  }
  return digest >>> 0;
}
