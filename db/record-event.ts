import { randomUUID } from "node:crypto";
import { sql } from "drizzle-orm";
import type { Queryable } from "./connect.js";
import { insertMany } from "./content/insert-many.js";
import type { ItemEvent } from "./event.js";
import { type EventType, events } from "./ledger/schema/events.js";
import { DEFAULT_OWNER } from "./ledger/schema/items.js";
import { deliveries } from "./ledger/schema/outbox.js";
import type { Step } from "./ledger/schema/steps.js";
import { currentSettings } from "./ledger-state.js";
import { policyOf } from "./settings.js";
import { cleanText, hideUrlPasswords } from "./text.js";
import type { Transition } from "./transition.js";

const MAX_MESSAGE_LENGTH = 1000;

/** An event, and the observers that must hear of it. */
export type Routed = { event: ItemEvent; observers: string[] };

type Subject = Pick<Step, "id" | "itemId" | "task" | "info" | "policy"> & Partial<Step>;
type Details = Pick<ItemEvent, "attempt" | "durationMs" | "reason" | "message" | "disposition">;

/** A message as it may be stored and shown. */
export function storableMessage(message: string): string {
  return cleanText(hideUrlPasswords(message).slice(0, MAX_MESSAGE_LENGTH));
}

/** The number and duration of the attempt that ends now. */
export function endOfAttempt(t: { now: Date }, step: Pick<Step, "attempts" | "startedAt">): Details {
  if (!step.startedAt) return {};
  // The column is a 32-bit integer, which a step that waited for 25 days would overflow.
  return { attempt: step.attempts, durationMs: Math.min(t.now.getTime() - step.startedAt.getTime(), 2 ** 31 - 1) };
}

/** Adds an event to those that the transition writes when it ends. */
export function recordEvent(t: Transition<Queryable>, step: Subject, type: EventType, details: Details = {}): void {
  const item = t.items.get(step.itemId);
  const event: ItemEvent = {
    id: randomUUID(),
    at: t.now.toISOString(),
    type,
    itemId: step.itemId,
    owner: item?.owner ?? DEFAULT_OWNER,
    host: step.host ?? item?.host ?? undefined,
    info: step.info,
    stepId: step.id,
    task: step.task,
    runId: step.runId ?? undefined,
    ...details,
    message: details.message && storableMessage(details.message),
  };

  const observers = t.subscriptions
    .filter(({ eventTypes, task }) => eventTypes.includes(type) && (task ?? step.task) === step.task)
    .map(({ name }) => name)
    .filter((name) => {
      const chosen = policyOf({
        policy: step.policy,
        settings: step.settings ?? currentSettings(t, step.task),
      }).observers;
      return chosen?.includes(name) ?? true;
    });
  t.events.push({ event, observers });
}

export async function writeEvents(t: Transition<Queryable>): Promise<void> {
  if (t.events.length === 0) return;
  const history = insertMany(
    events,
    t.events.map(({ event }) => ({ ...event, at: new Date(event.at) })),
  );
  const owed = t.events.flatMap(({ event, observers }) =>
    observers.map((observer) => ({ observer, event, dueAt: t.now })),
  );
  await t.send(owed.length === 0 ? history : sql`with history as (${history}) ${insertMany(deliveries, owed)}`);
}
