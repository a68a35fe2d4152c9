// Commit, then tell: every change to the ledger goes through here.
import type { Client } from "../../db/clients.js";
import type { Transaction } from "../../db/connect.js";
import { isLockTimeout } from "../../db/errors.js";
import { noteSuccess } from "../../db/ledger/functions/holds.js";
import { endFrozenTransitions } from "../../db/ledger/functions/sweep.js";
import { call, type FollowUp, type Reply, type Transition } from "../../db/ledger/transition.js";
import { afterCommit, callLedger, database } from "./connection.js";
import { deliverSoon } from "./deliver.js";
import { dispatchSteps } from "./dispatch.js";
import { logWarnings } from "./log.js";
import { subscriptions } from "./observers.js";

/** Long enough for a slow engine. With no server running, a step that is not handed over now waits for the reaper. */
const ENGINE_PATIENCE_MS = 12_000;

/** Runs a transition inside the transaction of `commitWith`. */
export type Within = <Args, Result>(transition: Transition<Args, Result>, args: NoInfer<Args>) => Promise<Result>;

/** Commits one transition, which is one round trip. Once it has committed, it does not throw. */
export function commit<Args, Result>(transition: Transition<Args, Result>, args: NoInfer<Args>): Promise<Result> {
  return commitThenTell(() => callLedger(transition, args));
}

/** Runs a transition in a transaction of the application's, which is then to call `dispatch()`. */
export async function callInOwnersTransaction<Args, Result>(
  tx: Client,
  transition: Transition<Args, Result>,
  args: NoInfer<Args>,
): Promise<Result> {
  return (await call(tx, { subscriptions: subscriptions(), inOwnersTransaction: true }, transition, args)).result;
}

/** Commits transitions together with queries of the caller's. It holds their items' locks, and no other. */
export function commitWith<Result>(body: (within: Within, tx: Transaction) => Promise<Result>): Promise<Result> {
  return commitThenTell(() =>
    database().transaction(async (tx) => {
      const followUps: FollowUp[] = [];
      const result = await body(async (transition, args) => {
        const reply = await call(tx, { subscriptions: subscriptions() }, transition, args);
        followUps.push(...reply.followUps);
        return reply.result;
      }, tx);
      return { result, followUps };
    }),
  );
}

/** Commits a transition, and `write` with it if there is one. */
export function commitAndWrite<Args, Result>(
  transition: Transition<Args, Result>,
  args: NoInfer<Args>,
  write: ((result: Result, tx: Transaction, within: Within) => unknown) | undefined,
): Promise<Result> {
  if (!write) return commit(transition, args);
  return commitWith(async (within, tx) => {
    const result = await within(transition, args);
    await write(result, tx, within);
    return result;
  });
}

async function moveWorkOn(followUps: FollowUp[]): Promise<void> {
  for (const { succeeded } of followUps) if (succeeded) await callLedger(noteSuccess, { stepId: succeeded });
  await dispatchSteps();
}

async function commitThenTell<Result>(run: () => Promise<Reply<Result>>): Promise<Result> {
  const { result, followUps } = await run().catch(async (error: unknown) => {
    if (isLockTimeout(error) && (await callLedger(endFrozenTransitions, null)).result) return run();
    throw error;
  });
  logWarnings(followUps);
  const hasWork = followUps.some(({ claimWork, succeeded }) => claimWork || succeeded);
  await Promise.all([
    hasWork && afterCommit("dispatch steps", moveWorkOn(followUps), ENGINE_PATIENCE_MS),
    deliverSoon(followUps.flatMap(({ observer }) => observer ?? [])),
  ]);
  return result;
}
