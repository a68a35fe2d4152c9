import { and, inArray, type SQL } from "drizzle-orm";
import { type Step, steps } from "../ledger/schema/steps.js";
import { currentSettings } from "../ledger-state.js";
import { oweCancellations } from "../outbox/cancellations.js";
import { recordEvent } from "../record-event.js";
import { policyOf } from "../settings.js";
import type { Transition } from "../transition.js";
import { isOpen, isWindowed } from "./guards.js";
import { lockSteps } from "./rows.js";

const idsOf = (some: Step[]) => some.map(({ id }) => id);

/** Closes the open steps that match, and all that is open below them, and cancels their runs. */
export async function dropSteps(t: Transition, which: SQL | undefined): Promise<void> {
  const open = await lockSteps(t.tx, and(which, isOpen));
  if (open.length === 0) return;

  await t.tx
    .update(steps)
    .set({ state: "dropped", closedAt: t.now, nextRunAt: null, successor: null })
    .where(and(which, isOpen));
  // A dropped child keeps its input, like a failed step, so that Retry can resume it.
  const forgetful = open.filter(
    ({ policy, settings, task }) => !policyOf({ policy, settings: settings ?? currentSettings(t, task) }).keepInput,
  );
  if (forgetful.length > 0) {
    await t.tx
      .update(steps)
      .set({ input: null, fallback: null })
      .where(inArray(steps.id, idsOf(forgetful)));
  }

  for (const step of open) recordEvent(t, step, "dropped");
  t.windowMoved ||= open.some(isWindowed);
  await oweCancellations(t, open);
  await dropSteps(t, inArray(steps.parentId, idsOf(open)));
}

export function dropDescendants(t: Transition, stepId: string): Promise<void> {
  return dropSteps(t, inArray(steps.parentId, [stepId]));
}
