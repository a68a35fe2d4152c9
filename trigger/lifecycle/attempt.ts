import { locals } from "@trigger.dev/sdk";
import type { Step } from "../../db/schema/steps.js";
import type { Holder } from "../../db/steps/guards.js";
import type { Transition } from "../../db/transition.js";
import { commit } from "./commit.js";
import { outlastOutage } from "./outage.js";

/** The attempt that this run has been given, passed from `onStartAttempt` to `run` and to the other hooks. */
export type Attempt = {
  step: Step;
  holder: Holder;
  signal: AbortSignal;
  /** The attempt's outcome has been decided, so no later hook may decide another. */
  isSettled: boolean;
  /** An error may reach `catchError`, `onFailure` or both, and is logged once. */
  isLogged?: boolean;
};

export const ATTEMPT = locals.create<Attempt | undefined>("intake.attempt");

/** Commits a transition on behalf of a run: through an outage, and never once its signal has aborted. */
export function commitForRun<Result>(
  itemId: string,
  signal: AbortSignal,
  body: (t: Transition) => Promise<Result>,
): Promise<Result> {
  return outlastOutage(signal, () =>
    commit([itemId], (t) => {
      // The wait for the item's lock may have outlasted the run.
      signal.throwIfAborted();
      return body(t);
    }),
  );
}
