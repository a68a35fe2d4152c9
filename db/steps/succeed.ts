import { and, eq, type SQL, sql } from "drizzle-orm";
import { setItemStatus } from "../items/set-status.js";
import { type Step, steps } from "../ledger/schema/steps.js";
import { endOfAttempt, recordEvent } from "../record-event.js";
import type { StepSpec } from "../step-spec.js";
import type { Transition } from "../transition.js";
import { createInPlaceOf } from "./create.js";
import { hasNoOpenChild, isWindowed, unchanged } from "./guards.js";
import { readSteps, updateSteps } from "./rows.js";

type Outcome = { next?: StepSpec | null; result?: unknown };

/** Ends a step's own work. It succeeds now, or waits for its children with no run. */
export async function finishStep(t: Transition, guard: SQL, outcome: Outcome = {}): Promise<Step | undefined> {
  return (await succeed(t, sql`${guard} and ${hasNoOpenChild}`, outcome)) ?? awaitChildren(t, guard, outcome);
}

/** A child is done and has no stand-in. If it was the last, and the parent only waits, the parent succeeds. */
export async function wakeParent(t: Transition, parentId: string): Promise<void> {
  const [parent] = await readSteps(
    t.tx,
    and(eq(steps.id, parentId), eq(steps.state, "waiting_children"), hasNoOpenChild),
  );
  if (parent) await succeed(t, unchanged(parent), { next: parent.successor, result: parent.result });
}

async function succeed(t: Transition, guard: SQL, { next, result }: Outcome): Promise<Step | undefined> {
  const erased = { input: null, fallback: null, successor: null, nextRunAt: null };
  const [step] = await updateSteps(t.tx, guard, {
    state: "succeeded",
    closedAt: t.now,
    result,
    replaced: Boolean(next),
    ...erased,
  });
  if (!step) return undefined;
  recordEvent(t, step, "succeeded", endOfAttempt(t, step));
  t.windowMoved ||= isWindowed(step);

  if (next) {
    await createInPlaceOf(t, step, next);
  } else if (step.parentId) {
    await wakeParent(t, step.parentId);
  } else if (step.role === "foreground") {
    await setItemStatus(t, [step.itemId], "completed");
    recordEvent(t, step, "item_completed");
  }
  return step;
}

async function awaitChildren(t: Transition, guard: SQL, { next, result }: Outcome): Promise<Step | undefined> {
  const [step] = await updateSteps(t.tx, guard, {
    state: "waiting_children",
    successor: next,
    result,
    nextRunAt: null,
  });
  if (step) t.windowMoved ||= isWindowed(step);
  return step;
}
