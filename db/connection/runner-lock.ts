import { setTimeout as sleep } from "node:timers/promises";
import { sql } from "drizzle-orm";
import { openDatabase } from "./connect.js";
import { isLockTimeout } from "./errors.js";
import { LOCKS } from "./pool.js";

/**
 * Holds the lock that makes this the database's only embedded runner: a second would find every run of the first lost.
 * Returns the function that releases it, or `undefined` if another process has it.
 *
 * The lock belongs to an open transaction, which works through a pooler too, and which holds back no vacuum because it
 * writes nothing. After a lost connection it is taken again; `onLost` is called if another runner was quicker.
 */
export function holdRunnerLock(url: string, onLost: () => void): Promise<(() => Promise<void>) | undefined> {
  const db = openDatabase(url, 1);
  const released = new AbortController();
  const { signal } = released;

  const hold = (onHeld: () => void) =>
    db.transaction(async (tx) => {
      // The wait gives the server time to notice that a killed runner's connection is gone.
      await tx.execute(sql`set local lock_timeout = '3s'`);
      await tx.execute(sql.raw(`select pg_advisory_xact_lock(${LOCKS.runner})`));
      // With the heartbeat, this frees the lock of a machine that vanished without closing its connection.
      await tx.execute(sql`set local idle_in_transaction_session_timeout = '30s'`);
      onHeld();
      while (!signal.aborted) {
        await sleep(10_000, undefined, { signal }).catch(() => {});
        await tx.execute(sql`set local application_name = 'intake runner'`);
      }
    });

  return new Promise((resolve, reject) => {
    let wasHeld = false;
    const onHeld = () => {
      wasHeld = true;
      resolve(async () => {
        released.abort();
        await holding;
      });
    };
    const holding = (async () => {
      while (!signal.aborted) {
        const error: unknown = await hold(onHeld).catch((cause: unknown) => cause);
        if (isLockTimeout(error)) return wasHeld ? onLost() : resolve(undefined);
        if (!wasHeld) return reject(error);
        await sleep(250, undefined, { signal }).catch(() => {});
      }
    })().finally(() => db.$client.end({ timeout: 0 }));
  });
}
