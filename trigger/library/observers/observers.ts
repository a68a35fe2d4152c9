import type { ItemEvent } from "../../../db/ledger/event.js";
import type { Subscription } from "../../../db/ledger/schema/control.js";
import type { EventType } from "../../../db/ledger/schema/events.js";
import { log } from "../log.js";
import { oneAProcess } from "../process-state.js";

const EVENT_TYPE_OF = {
  onEnqueued: "enqueued",
  onSucceeded: "succeeded",
  onRetryScheduled: "retry_scheduled",
  onFailed: "failed",
  onItemCompleted: "item_completed",
  onItemFailed: "item_failed",
} as const satisfies Record<string, EventType>;

type HandlerName = keyof typeof EVENT_TYPE_OF;
const HANDLER_NAMES = Object.keys(EVENT_TYPE_OF) as HandlerName[];

/** `signal` aborts when the handler has had its 10 s. */
export type Handler = (event: ItemEvent, options: { signal: AbortSignal }) => unknown;

/**
 * Hears of committed events, at least once each. One that throws is called again later; if its error has a
 * `notBefore` date, it gets no event until then.
 */
export type Observer = { [Name in HandlerName]?: Handler } & {
  /** Hear of this task's steps only. */
  task?: string;
};

const registry = oneAProcess("observers", new Map<string, Observer>());

/** One that has the name of an earlier one replaces it, as when Next.js loads their file again. */
export function addObservers(observers: Record<string, Observer>): void {
  for (const [name, observer] of Object.entries(observers)) {
    const stray = Object.keys(observer).find((key) => /^on[A-Z]/.test(key) && !(key in EVENT_TYPE_OF));
    if (stray || !HANDLER_NAMES.some((handler) => observer[handler])) {
      const problem = stray ? `has an unknown handler, ${stray}` : "has no handler";
      throw new TypeError(`The observer "${name}" ${problem}. The handlers are ${HANDLER_NAMES.join(", ")}.`);
    }
    registry.set(name, observer);
  }
}

export const ownObservers = (): string[] => [...registry.keys()];

export function subscriptionOf(name: string): Subscription {
  const observer = registry.get(name) ?? {};
  const eventTypes = HANDLER_NAMES.filter((handler) => observer[handler]).map((handler) => EVENT_TYPE_OF[handler]);
  return { name, eventTypes, task: observer.task ?? null };
}

export const subscriptions = (): Subscription[] => ownObservers().map(subscriptionOf);

export async function notify(name: string, event: ItemEvent, signal: AbortSignal): Promise<void> {
  const handler = HANDLER_NAMES.find((candidate) => EVENT_TYPE_OF[candidate] === event.type);
  if (handler) await registry.get(name)?.[handler]?.(event, { signal });
}

/** One JSON line for each retry, final failure and completed item. Only a final failure is an error. */
export const logObserver: Observer = {
  onRetryScheduled: ({ error: _, ...event }) => log.info(event, "An attempt failed, and another is scheduled."),
  onFailed: ({ error: _, ...event }) => log[event.reason === "cancelled" ? "info" : "error"](event, "A step failed."),
  onItemCompleted: (event) => log.info(event, "An item is complete."),
};
