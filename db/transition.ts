import type { Database, Queryable, Transaction } from "./connect.js";
import { engineMismatch } from "./engine-id.js";
import { isLockTimeout } from "./errors.js";
import type { ItemEvent } from "./event.js";
import { endFrozenTransitions } from "./frozen.js";
import { type Caller, type LedgerState, readLedgerState } from "./ledger-state.js";
import { type Claim, claimDueSteps } from "./outbox/claim-steps.js";
import { releaseIntoWindow } from "./outbox/release-steps.js";
import { type Routed, writeEvents } from "./record-event.js";

/** One transaction on the ledger: what it holds, what it knows, and what it has done so far. */
export type Transition<Tx extends Queryable = Transaction> = LedgerState & {
  tx: Tx;
  events: Routed[];
  /** A step may have become ready to dispatch. */
  stepsAreReady: boolean;
  /** A step has joined the line for the window, or left room in it. */
  windowMoved: boolean;
  runsWereCancelled: boolean;
};

/** What to tell the engine, the observers and the log, once the transaction has committed. */
export type News = {
  claims: Claim[];
  runsWereCancelled: boolean;
  /** The observers that have new deliveries. */
  observers: string[];
  warnings: ItemEvent[];
  /** Why this process claimed nothing, if the ledger belongs to another engine. */
  mismatch: string | undefined;
};

function begin<Tx extends Queryable>(tx: Tx, state: LedgerState): Transition<Tx> {
  return {
    ...state,
    tx,
    events: [],
    stepsAreReady: false,
    windowMoved: false,
    runsWereCancelled: false,
  };
}

/**
 * Runs `body` with the items' rows locked, then writes its events. Steps that became ready are claimed for dispatch
 * in the same transaction, which saves one. The caller passes the news on; if it dies first, the claims lapse.
 */
export async function transition<Result>(
  db: Database,
  caller: Caller,
  itemIds: string[],
  body: (t: Transition) => Promise<Result>,
): Promise<{ result: Result; news: News }> {
  async function run(tx: Transaction) {
    const t = begin(tx, await readLedgerState(tx, caller, { ownTransaction: true, lock: itemIds }));
    const result = await body(t);
    await writeEvents(t);

    const mismatch = caller.engine && engineMismatch(t.engine, caller.engine);
    const dispatches = caller.engine && !mismatch;
    const released = dispatches && t.windowMoved ? await releaseIntoWindow(t) : 0;
    const claims = dispatches && (t.stepsAreReady || released > 0) ? await claimDueSteps(t) : [];

    const observers = [...new Set(t.events.flatMap((routed) => routed.observers))];
    const warnings = t.events.map(({ event }) => event).filter((event) => event.type === "warning");
    return { result, news: { claims, runsWereCancelled: t.runsWereCancelled, observers, warnings, mismatch } };
  }

  try {
    return await db.transaction(run);
  } catch (error) {
    if (!isLockTimeout(error) || !(await endFrozenTransitions(db))) throw error;
    return db.transaction(run);
  }
}

/** Creates rows inside a transaction that belongs to someone else. It claims nothing: that may yet roll back. */
export async function transitionWithin<Result>(
  tx: Queryable,
  caller: Caller,
  body: (t: Transition<Queryable>) => Promise<Result>,
): Promise<Result> {
  const t = begin(tx, await readLedgerState(tx, caller, { ownTransaction: false }));
  const result = await body(t);
  await writeEvents(t);
  return result;
}
