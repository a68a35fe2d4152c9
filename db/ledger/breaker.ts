// The circuit breaker of a dependency, as a pure function. While it is open, bulk steps wait. Once its time has come it
// is half open, and the claim lets one step through as a trial. Times are in milliseconds, by Postgres's clock.

/** The dependency that stands for every host: the machine's own connection. */
export const EVERY_HOST = "*";

export type Breaker = {
  dependency: string;
  version: number;
  /** One that is `given_up` lets its steps go on and fail, and does not open again until it has had an answer. */
  state: "closed" | "open" | "given_up";
  failing: string[];
  since: number;
  until: number;
  askedUntil: number | null;
  answeredAt: number | null;
  reason: string | null;
  message: string | null;
};

export type BreakerFailure = {
  is: "failure";
  /** The step that failed, or for the connection's breaker, its host. */
  of: string;
  /** When that was first tried without success. */
  triedSince: number;
  reason: string;
  message: string;
  /** Opens the breaker at once, for this long. */
  waitMs?: number;
  /** How long the breaker may stay open. */
  patienceMs: number;
};

export type BreakerEvent =
  | BreakerFailure
  | { is: "answer" }
  /** A step ended in a way that says nothing of its dependency, such as a crash or a bug. */
  | { is: "no_news" }
  | { is: "try_now" }
  | { is: "give_up" };

/** So many different steps must fail in a row to open a dependency's breaker, and so many hosts to open the connection's. */
const FAILURES_TO_OPEN = { steps: 2, hosts: 3 };
const TRIAL_GAP_MS = { least: 1000, most: 300_000 };
/** Bounds a row. The list only has to be longer than a window, so that the connection's trials go to other hosts. */
const MOST_REMEMBERED = 200;

export function newBreaker(dependency: string, now: number): Breaker {
  const nothingKnown = { askedUntil: null, answeredAt: null, reason: null, message: null };
  return { dependency, version: 0, state: "closed", failing: [], since: now, until: now, ...nothingKnown };
}

/** The dependency has answered others since this one began to fail, so it is probably this one that is broken. */
export function isOwnFault({ answeredAt }: Breaker, { triedSince, waitMs }: BreakerFailure): boolean {
  return waitMs === undefined && answeredAt !== null && answeredAt > triedSince;
}

/** The next trial comes after half as long as the outage has lasted. */
function nextTrial({ since, until }: Breaker, now: number, waitMs?: number): number {
  const gap = Math.min(Math.max((now - since) / 2, TRIAL_GAP_MS.least), TRIAL_GAP_MS.most);
  return Math.max(until, Math.ceil(now + (waitMs ?? gap)));
}

function afterFailure(before: Breaker, failure: BreakerFailure, now: number): Breaker {
  const { of, waitMs, patienceMs, reason, message } = failure;
  const isConnection = before.dependency === EVERY_HOST;
  const isStale = before.state !== "open" && before.until + patienceMs < now;
  const breaker: Breaker = isStale ? { ...before, state: "closed", failing: [] } : before;
  if (breaker.state === "given_up") return { ...breaker, until: now };

  const failing = [...new Set([...breaker.failing, of])].slice(-MOST_REMEMBERED);
  const failed = { ...breaker, failing, reason, message };
  if (breaker.state === "closed") {
    // A step that is probably broken opens no breaker by itself. It counts only if another step has failed too.
    if (isOwnFault(breaker, failure) && (isConnection || breaker.failing.length === 0)) return breaker;
    if (waitMs === undefined && failing.length < FAILURES_TO_OPEN[isConnection ? "hosts" : "steps"])
      return { ...failed, since: breaker.failing.length === 0 ? now : breaker.since, until: now };
    Object.assign(failed, { state: "open", since: now, until: now });
  }

  const lapsesAt = failed.since + patienceMs;
  if (now >= lapsesAt) return { ...failed, state: "given_up", until: now, askedUntil: null };
  const until = Math.min(nextTrial(failed, now, waitMs), lapsesAt);
  return { ...failed, until, askedUntil: waitMs === undefined || isConnection ? failed.askedUntil : until };
}

function afterAnswer(breaker: Breaker, now: number): Breaker {
  const { state, failing, askedUntil, answeredAt } = breaker;
  // While all is well, the time of an answer is worth one write a second.
  if (state === "closed" && failing.length === 0 && answeredAt !== null && now - answeredAt < 1000) return breaker;
  const isPauseAskedFor = askedUntil !== null && askedUntil > now;
  return { ...breaker, state: isPauseAskedFor ? state : "closed", failing: [], answeredAt: now };
}

/** The breaker's next state. It is the same object if nothing changes. */
export function nextBreaker(breaker: Breaker, event: BreakerEvent, now: number): Breaker {
  if (event.is === "failure") return afterFailure(breaker, event, now);
  if (event.is === "answer") return afterAnswer(breaker, now);
  if (breaker.state !== "open") return breaker;
  // Every trial that brings no answer moves the time on, or the next would follow at once.
  if (event.is === "no_news") return now < breaker.until ? breaker : { ...breaker, until: nextTrial(breaker, now) };
  return { ...breaker, state: event.is === "give_up" ? "given_up" : "open", until: now, askedUntil: null };
}
