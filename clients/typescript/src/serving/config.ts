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

/** What one user gets from one agent. With no prompt, the caller's fallback is served. */
export interface Resolution {
  experiment?: string | null;
  variant?: string | null;
  epoch?: number | null;
  prompt?: PromptVersion | null;
  params: Params;
  /** The agent is in an experiment, which this user has not entered and may enter later. */
  outside?: boolean;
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
  /** By agent, the experiments in which we assign the users. */
  splits: Map<string, Split>;
  defaults: Map<string, Resolution>;
}

export const NO_CONFIG: Config = {
  etag: null,
  splits: new Map(),
  defaults: new Map(),
};

interface SplitBody {
  id: string;
  seed: string;
  epoch: number;
  external: boolean;
  agents: string[];
  variants: (Omit<Variant, "prompts"> & { prompts?: Record<string, PromptVersion> })[];
  default_params?: Record<string, Params>;
  exposure?: number;
  audience?: Record<string, string[]>;
  early?: boolean;
  moves_tag?: string;
}

interface ConfigBody {
  experiments: SplitBody[];
  defaults?: Record<string, Resolution>;
}

export function readConfig(body: ConfigBody, etag: string | null): Config {
  const splits = new Map<string, Split>();
  for (const each of body.experiments.filter(({ external }) => !external)) {
    const split = readSplit(each);
    for (const agent of each.agents) if (!splits.has(agent)) splits.set(agent, split);
  }
  const defaults = Object.entries(body.defaults ?? {});
  return {
    etag,
    splits,
    defaults: new Map(defaults.map(([agent, each]) => [agent, readResolution(each)])),
  };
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
    defaultParams: new Map(Object.entries(body.default_params ?? {})),
    exposure: body.exposure ?? 100,
    audience: Object.entries(body.audience ?? {}),
    early: body.early ?? false,
    movesTag: body.moves_tag ?? "",
  };
}
