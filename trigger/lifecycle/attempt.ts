import { locals } from "@trigger.dev/sdk";
import { engineMismatch } from "../../db/engine-id.js";
import { LedgerMismatchError } from "../../db/errors.js";
import type { Step } from "../../db/ledger/schema/steps.js";
import { completeItem } from "../../db/shortcuts/complete-item.js";
import { startFirstAttempt } from "../../db/shortcuts/start-first-attempt.js";
import { type Holder, heldBy } from "../../db/steps/guards.js";
import { type Run, startAttempt } from "../../db/steps/start-attempt.js";
import { finishStep } from "../../db/steps/succeed.js";
import type { Transition } from "../../db/transition.js";
import { commit } from "./commit.js";
import { database } from "./connection.js";
import { deliverSoon } from "./deliver.js";
import { outlastOutage } from "./outage.js";
import { caller } from "./transact.js";

/** The attempt that this run has been given, passed from `onStartAttempt` to `run` and to the other hooks. */
export type Attempt = {
  step: Step;
  holder: Holder;
  signal: AbortSignal;
  /** The attempt's outcome has been decided, so no later hook may decide another. */
  isSettled: boolean;
  /** An error may reach `catchError`, `onFailure` or both, and is logged once. */
  isLogged?: boolean;
  /** `addChildren` has been called. If the run did not await it, the shortcut might not see the children yet. */
  addsChildren?: boolean;
};

export const ATTEMPT = locals.create<Attempt | undefined>("intake.attempt");

type Body<Result> = (t: Transition) => Promise<Result>;

function commitUnlessAborted<Result>(itemId: string, signal: AbortSignal, body: Body<Result>): Promise<Result> {
  return commit([itemId], (t) => {
    // The wait for the item's lock may have outlasted the run.
    signal.throwIfAborted();
    return body(t);
  });
}

/** Commits a transition on behalf of a run: through an outage, and never once its signal has aborted. */
export function commitForRun<Result>(itemId: string, signal: AbortSignal, body: Body<Result>): Promise<Result> {
  return outlastOutage(signal, () => commitUnlessAborted(itemId, signal, body));
}

/** Starts an attempt, through an outage. Resolves to `undefined` for a run that must not go on. */
export function takeStep(run: Run, signal: AbortSignal): Promise<Step | undefined> {
  async function decide(t: Transition) {
    const { engine } = caller();
    const mismatch = engine && engineMismatch(t.engine, engine);
    if (mismatch) throw new LedgerMismatchError(mismatch);
    return startAttempt(t, run);
  }
  return outlastOutage(
    signal,
    async () => (await startFirstAttempt(database(), caller(), run)) ?? commitUnlessAborted(run.itemId, signal, decide),
  );
}

/** Ends a step that has no successor and nothing to write, through an outage. */
export function closeStep({ step, holder, signal, addsChildren }: Attempt): Promise<void> {
  return outlastOutage(signal, async () => {
    const observers = !addsChildren && (await completeItem(database(), caller().subscriptions, step, holder));
    if (observers) await deliverSoon(observers);
    else await commitUnlessAborted(holder.itemId, signal, (t) => finishStep(t, heldBy(holder)));
  });
}
