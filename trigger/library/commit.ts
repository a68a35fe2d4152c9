// Commit, then tell: every change to the ledger goes through here.
import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "../../db/connection/clients.js";
import { errorCode, isLockTimeout } from "../../db/connection/errors.js";
import type { DriverTransaction } from "../../db/connection/pool.js";
import { END_FROZEN_TRANSITIONS } from "../../db/ledger/functions/sweep.js";
import { call, type FollowUp, type Transition } from "../../db/ledger/transition.js";
import { caller, connection } from "./connection.js";
import { followUp, type Runs } from "./engine/dispatch.js";

type Within = <Args extends object, Result>(
  transition: Transition<Args, Result>,
  args: NoInfer<Args>,
) => Promise<Result>;

export type CommitOptions<Result> = {
  /** Queries of the caller's, which commit with the transition. They hold its items' locks, and no other. */
  write?: (result: Result, tx: DriverTransaction) => unknown;
  /** A transaction to run in: that of a `write`, or the application's, which then commits and calls `dispatch()`. */
  tx?: Client;
  /** Is filled with the runs that are started for what was committed. Even a long-lived process then waits for them. */
  runs?: Runs;
};

const DEADLOCK = "40P01";

/**
 * Intake's own open transactions. A transition whose `tx` is drizzle on top of one joins it, and is followed up with it.
 */
const ownTransactions = new WeakMap<DriverTransaction, Within>();

/** Commits a transition, which by itself is one round trip. Once it has committed, it does not throw. */
export async function commit<Args extends object, Result>(
  transition: Transition<Args, Result>,
  args: NoInfer<Args>,
  { write, tx, runs }: CommitOptions<NoInfer<Result>> = {},
): Promise<Result> {
  if (tx && write) throw new TypeError("Give `tx` or `write`, not both. With a `tx`, make your own writes in it.");
  const joined = tx && ownTransactions.get(Object(tx).$client);
  if (joined) return joined(transition, args);
  if (tx) return (await call(tx, caller({ within: "application" }), transition, args)).result;

  const { pool } = connection();
  for (let repeats = 0; ; repeats++) {
    const followUps: FollowUp[] = [];
    async function run<A extends object, R>(
      own: DriverTransaction | undefined,
      one: Transition<A, R>,
      given: A,
    ): Promise<R> {
      const from = caller({ claims: "own", within: own && "intake" });
      const { result, ...rest } = await call(own ?? pool, from, one, given);
      followUps.push(rest);
      return result;
    }

    let result: Result;
    try {
      result = !write
        ? await run(undefined, transition, args)
        : ((await pool.begin("isolation level read committed", async (own) => {
            const first = await run(own, transition, args);
            ownTransactions.set(own, (one, given) => run(own, one, given));
            await write(first, own);
            return first;
          })) as Result);
    } catch (error) {
      // Two batches that start the same items in different orders can deadlock. The one that Postgres ends lets the
      // other finish, or they would only meet again.
      if (errorCode(error) === DEADLOCK && repeats < 3) {
        await sleep(1000 * 2 ** repeats);
        continue;
      }
      const mayBeFrozen = repeats === 0 && isLockTimeout(error);
      if (mayBeFrozen && (await pool.unsafe(END_FROZEN_TRANSITIONS)).length > 0) continue;
      throw error;
    }
    await followUp(followUps, runs);
    return result;
  }
}
