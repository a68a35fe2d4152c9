// Trigger.dev imports only the running task's file, so the reaper may not have a project's observers. Each observer
// therefore has a task of its own, which belongs to a file that does import it, and which the reaper can trigger.
import { task } from "@trigger.dev/sdk";
import { FIRST_DUE_DELIVERIES } from "../../../db/ledger/functions/deliveries.js";
import { connection } from "../connection.js";
import { deliverEvents } from "./deliver.js";
import { addObservers, type Observer, ownObservers } from "./observers.js";

export const OBSERVER_TASK_PREFIX = "intake-observer-";

export const observerTaskId = (observer: string) => OBSERVER_TASK_PREFIX + observer.replace(/[^\w-]/g, "-");

/**
 * Registers observers by name. Import the file that calls this wherever you define steps or hooks.
 * With `ownTasks: false` they get no task of their own, so the reaper's file must import them.
 *
 * @example
 * registerObservers({
 *   log: logObserver,
 *   pager: { task: "charge-card", onFailed: (event) => page(`${event.itemId}: ${event.message}`) },
 * });
 */
export function registerObservers(
  observers: Record<string, Observer>,
  { ownTasks = true }: { ownTasks?: boolean } = {},
): void {
  const added = Object.keys(observers).filter((name) => !ownObservers().includes(name));
  addObservers(observers);
  for (const name of ownTasks ? added : [])
    task({ id: observerTaskId(name), maxDuration: 900, retry: { maxAttempts: 1 }, run: deliverEvents });
}

/** Starts the task of each observer that is owed events and that this process lacks. */
export async function wakeObservers(): Promise<void> {
  const { pool, engine } = connection();
  const owed = (await pool.unsafe<{ observer: string }[]>(FIRST_DUE_DELIVERIES)).filter(
    ({ observer }) => !ownObservers().includes(observer),
  );
  // Deliveries that stay as they are, because no task has their observer, cost one run in all.
  await Promise.all(owed.map((first) => engine?.triggerOnce(observerTaskId(first.observer), JSON.stringify(first))));
}
