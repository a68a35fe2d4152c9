import type { SQL } from "drizzle-orm";
import { unawaited } from "./batched-transaction.js";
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
  /** Runs a write whose answer is of no use. In Intake's own transaction it costs no round trip. */
  send(statement: SQL): Promise<unknown>;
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

function begin<Tx extends Queryable>(tx: Tx, state: LedgerState, send: Transition["send"]): Transition<Tx> {
  return { tx, send, events: [], stepsAreReady: false, windowMoved: false, runsWereCancelled: false, ...state };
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
    const state = await readLedgerState(tx, caller, { ownTransaction: true, lock: itemIds });
    const t = begin(tx, state, async (statement) => unawaited(tx.execute(statement)));
    const result = await body(t);
    await writeEvents(t);

    const mismatch = caller.engine && engineMismatch(t.engine, caller.engine);
    const dispatches = caller.engine && !mismatch;
    if (dispatches && t.windowMoved) await releaseIntoWindow(t);
    // The claim travels with the commit.
    const claiming = dispatches && (t.stepsAreReady || t.windowMoved) ? claimDueSteps(t) : Promise.resolve([]);
    unawaited(claiming);

    const observers = [...new Set(t.events.flatMap((routed) => routed.observers))];
    const warnings = t.events.map(({ event }) => event).filter((event) => event.type === "warning");
    return { result, claiming, news: { runsWereCancelled: t.runsWereCancelled, observers, warnings, mismatch } };
  }

  const { result, claiming, news } = await db.transaction(run).catch(async (error: unknown) => {
    if (!isLockTimeout(error) || !(await endFrozenTransitions(db))) throw error;
    return db.transaction(run);
  });
  return { result, news: { ...news, claims: await claiming } };
}

/** Creates rows inside a transaction that belongs to someone else. It claims nothing: that may yet roll back. */
export async function transitionWithin<Result>(
  tx: Queryable,
  caller: Caller,
  body: (t: Transition<Queryable>) => Promise<Result>,
): Promise<Result> {
  const state = await readLedgerState(tx, caller, { ownTransaction: false });
  const t = begin(tx, state, (statement) => tx.execute(statement));
  const result = await body(t);
  await writeEvents(t);
  return result;
}
