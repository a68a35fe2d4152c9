import { once } from "node:events";
import { claimDeliveries, DELIVERY_BATCH, type Delivery, settleDeliveries } from "../../db/outbox/deliveries.js";
import { database, followUp } from "./connection.js";
import { log } from "./log.js";
import { notify, ownObservers } from "./observers.js";

const HANDLER_TIMEOUT_MS = 10_000;
/** A hook that waited longer for an observer could cost its step the time limit. */
const PATIENCE_MS = 1000;

/** The round of deliveries that each observer is in. A process gives an observer one round at a time. */
const rounds = new Map<string, { done?: Promise<void>; again: boolean }>();

async function deliverOne(observer: string, { event }: Delivery): Promise<boolean> {
  const timeout = new AbortController();
  const timer = setTimeout(
    () => timeout.abort(new Error(`no answer in ${HANDLER_TIMEOUT_MS / 1000} s`)),
    HANDLER_TIMEOUT_MS,
  );
  const { signal } = timeout;
  try {
    await Promise.race([notify(observer, event, signal), once(signal, "abort").then(() => signal.throwIfAborted())]);
    return true;
  } catch (err) {
    log.warn(
      { err, observer, eventId: event.id, itemId: event.itemId },
      "An observer failed. It will get the event again.",
    );
    return false;
  } finally {
    clearTimeout(timer);
  }
}

/** Returns whether it is worth going on at once: the batch was full, and the observer is working. */
async function deliverBatch(observer: string): Promise<boolean> {
  const db = database();
  const batch = await claimDeliveries(db, observer);
  const outcomes = await Promise.all(batch.map((delivery) => deliverOne(observer, delivery)));
  const those = (wanted: boolean) => batch.filter((_, i) => outcomes[i] === wanted).map(({ seq }) => seq);
  await settleDeliveries(db, those(true), those(false));
  return batch.length === DELIVERY_BATCH && outcomes.includes(true);
}

/** Starts a round, or makes the one under way look again before it ends. */
function deliverTo(observer: string): Promise<void> {
  const round = rounds.get(observer) ?? { again: true };
  rounds.set(observer, round);
  round.again = true;
  round.done ??= (async () => {
    try {
      while (round.again) {
        round.again = false;
        if (await deliverBatch(observer)) round.again = true;
      }
    } finally {
      rounds.delete(observer);
    }
  })();
  return round.done;
}

/** Gives this process's observers all that is due to them, and waits until that is done. */
export async function deliverEvents(): Promise<void> {
  await Promise.all(ownObservers().map(deliverTo));
}

/** Tells observers of new events, without waiting for one that is slow. */
export async function deliverSoon(observers = ownObservers()): Promise<void> {
  await Promise.all(
    observers
      .filter((observer) => ownObservers().includes(observer))
      .map((observer) => {
        const isBehind = rounds.has(observer);
        const done = deliverTo(observer);
        return isBehind ? undefined : followUp(`deliver events to ${observer}`, done, PATIENCE_MS);
      }),
  );
}
