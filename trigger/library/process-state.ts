import type { FollowUp } from "../../db/ledger/transition.js";

/**
 * State of which a process has one, however many copies of this code it loads: the library beside the full package,
 * or one for each route and each edit under Next.js.
 */
export function oneAProcess<State>(name: string, initial: State): State {
  const store: Record<symbol, unknown> = globalThis;
  const key = Symbol.for(`intake.${name}`);
  store[key] ??= initial;
  return store[key] as State;
}

export type ServerLink = {
  /** Leaves the dispatch to the server. The engine is in that process, and calling it over HTTP costs far more. */
  followUp(followUps: FollowUp[]): void;
  /** The server then delivers the events too, those of all its workers together. */
  hasSameObservers: boolean;
};

/** Set in a worker of Intake's server. */
export const ownServer = oneAProcess<{ link?: ServerLink }>("server", {});

/** Set by `recordTriggers`, in a unit test. */
export const fakeLedger = oneAProcess<{ triggers?: unknown[] }>("fake", {});
