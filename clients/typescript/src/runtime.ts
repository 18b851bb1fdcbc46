/** What Node offers beyond the web platform. Another runtime may lack any of it. */

interface Socket {
  unref(): void;
}

interface Channels {
  subscribe(name: string, listener: (sent: { headers: string; socket: Socket }) => void): void;
}

interface Process {
  env?: Record<string, string | undefined>;
  pid: number;
  on?(event: "beforeExit", listener: () => void): void;
  prependOnceListener?(signal: "SIGTERM", listener: () => void): void;
  listenerCount(signal: "SIGTERM"): number;
  kill(pid: number, signal: "SIGTERM"): void;
  getBuiltinModule?(name: "node:diagnostics_channel"): Channels | undefined;
}

export type Timer = ReturnType<typeof setTimeout>;

const LONGEST_TIMER_MS = 2 ** 31 - 1;
const LATE_MS = 250;
const node = (globalThis as { process?: Process }).process;

export function setting(name: string): string | undefined {
  return node?.env?.[`SPLITJUDGE_${name}`]?.trim() || undefined;
}

/** By the time of day, since a computer's sleep stops the monotonic clock. */
export function isRecent(time: number, ms: number): boolean {
  return Math.abs(Date.now() - time) <= ms;
}

/** A timer that does not keep the process alive. */
export function later(ms: number, work: () => void): Timer {
  const timer = setTimeout(work, ms);
  (timer as { unref?(): void }).unref?.();
  return timer;
}

/** Like `later`, but it begins once more if the process was frozen or blocked. Gives its cancel. */
export function timeLimit(ms: number, expire: () => void): () => void {
  const due = Date.now() + ms;
  let timer = later(ms, () => {
    if (Date.now() - due > LATE_MS) timer = later(ms, expire);
    else expire();
  });
  return () => clearTimeout(timer);
}

/** Whether the work ended in time. Somebody waits for it, so this does keep the process alive. */
export function within(ms: number, work: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, Math.min(ms, LONGEST_TIMER_MS), false);
    const ended = () => {
      clearTimeout(timer);
      resolve(true);
    };
    work.then(ended, ended);
  });
}

/** Runs each time that the process has nothing left to do, and before SIGTERM ends it. */
export function beforeExit(work: () => Promise<unknown>): void {
  node?.on?.("beforeExit", work);
  // Ours is first and removes itself, so that any other listener decides as it would without us.
  node?.prependOnceListener?.("SIGTERM", () => {
    if (!node.listenerCount("SIGTERM")) void work().then(() => node.kill(node.pid, "SIGTERM"));
  });
}

/**
 * `fetch` has no option for this, but Node's tells us each request's socket.
 * Gives a test of whether it has done so yet.
 */
export function letExitDuringRequestsOf(userAgent: string): () => boolean {
  let works = false;
  node
    ?.getBuiltinModule?.("node:diagnostics_channel")
    ?.subscribe("undici:client:sendHeaders", ({ headers, socket }) => {
      if (!String(headers).includes(`user-agent: ${userAgent}\r\n`)) return;
      socket.unref();
      works = true;
    });
  return () => works;
}
