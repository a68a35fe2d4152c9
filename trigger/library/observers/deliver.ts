import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { readDisposition } from "../../../db/ledger/event.js";
import { claimDeliveries, type Delivery, type Settlement } from "../../../db/ledger/functions/deliveries.js";
import { afterCommit, callLedger, connection, GATHER_MS } from "../connection.js";
import { log } from "../log.js";
import { oneAProcess } from "../process-state.js";
import { notify, ownObservers, subscriptionOf } from "./observers.js";

const BATCH = 20;
const HANDLER_TIMEOUT_MS = 10_000;
/** A hook that waited longer for an observer could cost its step the time limit. */
const PATIENCE_MS = 1000;

/** The round of deliveries that each observer is in. A process gives an observer one round at a time. */
const rounds = oneAProcess("rounds", new Map<string, { done?: Promise<void>; again: boolean }>());

/** The longest pause that an observer can ask for. */
const MAX_PAUSE_MS = 86_400_000;

/** Resolves to `undefined` once the event is delivered, and otherwise to the pause that the observer asks for. */
async function deliverOne(observer: string, { event: stored }: Delivery): Promise<number | undefined> {
  const event = { ...stored, disposition: stored.disposition && readDisposition(stored.disposition) };
  const timeout = new AbortController();
  const timer = setTimeout(
    () => timeout.abort(new Error(`no answer in ${HANDLER_TIMEOUT_MS / 1000} s`)),
    HANDLER_TIMEOUT_MS,
  );
  const { signal } = timeout;
  try {
    await Promise.race([notify(observer, event, signal), once(signal, "abort").then(() => signal.throwIfAborted())]);
    return undefined;
  } catch (err) {
    log.warn(
      { err, observer, eventId: event.id, itemId: event.itemId },
      "An observer failed. It will get the event again.",
    );
    const { notBefore }: { notBefore?: unknown } = Object(err);
    return notBefore instanceof Date ? Math.min(notBefore.getTime() - Date.now() || 0, MAX_PAUSE_MS) : 0;
  } finally {
    clearTimeout(timer);
  }
}

async function deliverBatch(observer: string, batch: Delivery[]): Promise<Required<Settlement>> {
  const pauses = await Promise.all(batch.map((delivery) => deliverOne(observer, delivery)));
  return {
    delivered: batch.filter((_, i) => pauses[i] === undefined).map(({ seq }) => seq),
    failed: batch.filter((_, i) => pauses[i] !== undefined).map(({ seq }) => seq),
    pauseMs: Math.max(0, ...pauses.map((pause) => pause ?? 0)),
  };
}

/** Starts a round, or makes the one under way look again before it ends. One that `gathers` pauses between batches. */
function deliverTo(observer: string, { gathers = false } = {}): Promise<void> {
  const round = rounds.get(observer) ?? { again: true };
  rounds.set(observer, round);
  round.again = true;
  round.done ??= (async () => {
    try {
      // Each call settles the last batch, and claims another if there may be one.
      for (let settlement: Required<Settlement> | undefined; round.again || settlement; ) {
        const request = { ...subscriptionOf(observer), ...settlement, most: round.again ? BATCH : 0 };
        round.again = false;
        const { result: batch } = await callLedger(claimDeliveries, request);
        settlement = batch.length > 0 ? await deliverBatch(observer, batch) : undefined;
        if (batch.length === BATCH && settlement?.delivered.length) round.again = true;
        else if (settlement && gathers) await sleep(GATHER_MS);
      }
    } finally {
      rounds.delete(observer);
    }
  })();
  return round.done;
}

/** Gives this process's observers all that is due to them, and waits until that is done. */
export async function deliverEvents(): Promise<void> {
  await Promise.all(ownObservers().map((observer) => deliverTo(observer)));
}

/** Tells observers of new events, without waiting for one that is slow. */
export async function deliverSoon(observers: string[]): Promise<void> {
  await Promise.all(
    observers
      .filter((observer) => ownObservers().includes(observer))
      .map((observer) => {
        const isBehind = rounds.has(observer);
        const { longLived } = connection();
        const done = deliverTo(observer, { gathers: longLived });
        return isBehind ? undefined : afterCommit(`deliver events to ${observer}`, done, longLived ? 0 : PATIENCE_MS);
      }),
  );
}
