// Commit, then tell: every change to the ledger goes through here.
import type { Client } from "../../db/connection/clients.js";
import type { Transaction } from "../../db/connection/connect.js";
import { isLockTimeout } from "../../db/connection/errors.js";
import { endFrozenTransitions } from "../../db/ledger/functions/sweep.js";
import { type Caller, call, type FollowUp, type Reply, type Transition } from "../../db/ledger/transition.js";
import { callLedger, connection, database } from "./connection.js";
import { dispatchAfterCommit } from "./engine/dispatch.js";
import { logWarnings } from "./log.js";
import { deliverSoon } from "./observers/deliver.js";
import { subscriptions } from "./observers/observers.js";

/** Runs a transition inside the transaction of `commitWith`. */
export type Within = <Args, Result>(transition: Transition<Args, Result>, args: NoInfer<Args>) => Promise<Result>;

const dispatchingCaller = (): Caller => ({ subscriptions: subscriptions(), engine: connection().engine?.id });

/** Commits one transition, which is one round trip. Once it has committed, it does not throw. */
export function commit<Args, Result>(transition: Transition<Args, Result>, args: NoInfer<Args>): Promise<Result> {
  return commitThenTell(() => call(database(), dispatchingCaller(), transition, args));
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
        const reply = await call(tx, dispatchingCaller(), transition, args);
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

async function commitThenTell<Result>(run: () => Promise<Reply<Result>>): Promise<Result> {
  const { result, followUps } = await run().catch(async (error: unknown) => {
    if (isLockTimeout(error) && (await callLedger(endFrozenTransitions, null)).result) return run();
    throw error;
  });
  logWarnings(followUps);
  await Promise.all([dispatchAfterCommit(followUps), deliverSoon(followUps.flatMap(({ observer }) => observer ?? []))]);
  return result;
}
