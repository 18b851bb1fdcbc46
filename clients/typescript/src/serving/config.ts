/** The bodies of /config and /assignments/resolve. Reading throws for what is not ours. */

import { isObject, type Json } from "../events/values.js";
import type { Message } from "../prompt.js";

type Params = Record<string, Json>;

export interface PromptVersion {
  name: string;
  version: number;
  content: string;
  messages?: Message[] | null;
}

/** One user's place in one experiment. */
export interface Draw {
  /** Null if it is disabled, or if they are outside. */
  variant?: string | null;
  epoch?: number | null;
  /** When it was made, in Unix seconds. Of two linked ids' draws, the earlier stands. */
  since?: number | null;
  /** It says nothing of their colleagues: they were moved by hand, or erased. */
  personal?: boolean;
  /** Of one who has not entered: their place from 0 to 1, which the exposure must exceed. */
  outside_at?: number | null;
}

/** What one user gets from one agent. With no prompt, the caller's fallback is served. */
export interface Resolution {
  /** These three are the oldest experiment's. */
  experiment?: string | null;
  variant?: string | null;
  epoch?: number | null;
  experiments?: Record<string, string>;
  prompt?: PromptVersion | null;
  params: Params;
  draws?: Record<string, Draw>;
  /** The challengers that should answer too, unseen. */
  shadows?: Resolution[];
}

export interface Variant {
  label: string;
  weight: number;
  disabled: boolean;
  prompts: Map<string, PromptVersion>;
  params: Params;
}

/** A running experiment. The first variant is the control. */
export interface Split {
  id: string;
  seed: string;
  epoch: number;
  variants: [Variant, ...Variant[]];
  /** The agents whose prompt no variant sets. It is the default, or another experiment's. */
  leavesPrompts: string[];
  byGroup: boolean;
  /** Its place among the running experiments, from the oldest. */
  rank: number;
  defaultParams: Map<string, Params>;
  exposure: number;
  audience: [name: string, values: string[]][];
  /** By the server's clock it has not begun. Users are served, and not enrolled. */
  early: boolean;
  /** Changes whenever a user is moved. */
  movesTag: string;
}

export interface Config {
  etag: string | null;
  /** By agent, the experiments in which we assign the users, from the oldest. */
  splits: Map<string, Split[]>;
  /** By agent too. Their challengers are never served. */
  shadowSplits: Map<string, Split[]>;
  defaults: Map<string, Resolution>;
}

export const NO_CONFIG: Config = {
  etag: null,
  splits: new Map(),
  shadowSplits: new Map(),
  defaults: new Map(),
};

interface SplitBody {
  id: string;
  seed: string;
  epoch: number;
  external: boolean;
  agents: string[];
  variants: (Omit<Variant, "prompts"> & { prompts?: Record<string, PromptVersion> })[];
  leaves_prompts?: string[];
  by_group?: boolean;
  rank?: number;
  default_params?: Record<string, Params>;
  exposure?: number;
  audience?: Record<string, string[]>;
  early?: boolean;
  moves_tag?: string;
}

interface ConfigBody {
  experiments: SplitBody[];
  more_experiments?: SplitBody[];
  shadow_experiments?: SplitBody[];
  defaults?: Record<string, Resolution>;
}

function byAgent(all: SplitBody[]): Map<string, Split[]> {
  const splits = new Map<string, Split[]>();
  all.sort((one, other) => (one.rank ?? 0) - (other.rank ?? 0));
  for (const each of all.filter(({ external }) => !external)) {
    const split = readSplit(each);
    for (const agent of each.agents) splits.set(agent, [...(splits.get(agent) ?? []), split]);
  }
  return splits;
}

export function readConfig(body: ConfigBody, etag: string | null): Config {
  const defaults = Object.entries(body.defaults ?? {});
  return {
    etag,
    splits: byAgent([...body.experiments, ...(body.more_experiments ?? [])]),
    shadowSplits: byAgent(body.shadow_experiments ?? []),
    defaults: new Map(defaults.map(([agent, each]) => [agent, readResolution(each)])),
  };
}

/** The same configuration, after users were moved. The tags go by experiment. */
export function withMoves(held: Config, body: Record<string, string>, etag: string | null): Config {
  const tags = new Map(Object.entries(body));
  const moved = (split: Split) => ({ ...split, movesTag: tags.get(split.id) ?? "" });
  const splits = new Map([...held.splits].map(([agent, each]) => [agent, each.map(moved)]));
  return { ...held, etag, splits };
}

export function readResolution(body: Resolution): Resolution {
  if (!isObject(body.params)) throw new TypeError("not a resolution");
  return body;
}

export function readSplit(body: SplitBody): Split {
  const [control, ...others] = body.variants.map((each) => ({
    ...each,
    prompts: new Map(Object.entries(each.prompts ?? {})),
  }));
  if (!control) throw new TypeError("no variants");
  return {
    id: body.id,
    seed: body.seed,
    epoch: body.epoch,
    variants: [control, ...others],
    leavesPrompts: body.leaves_prompts ?? [],
    byGroup: body.by_group ?? false,
    rank: body.rank ?? 0,
    defaultParams: new Map(Object.entries(body.default_params ?? {})),
    exposure: body.exposure ?? 100,
    audience: Object.entries(body.audience ?? {}),
    early: body.early ?? false,
    movesTag: body.moves_tag ?? "",
  };
}
