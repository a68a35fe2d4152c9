import { randomUUID } from "node:crypto";
import type { Queryable } from "../connect.js";
import { insertMany } from "../content/insert-many.js";
import { type Step, steps } from "../ledger/schema/steps.js";
import { recordEvent } from "../record-event.js";
import type { StepSpec } from "../step-spec.js";
import type { Transition } from "../transition.js";
import { isWindowed } from "./guards.js";

/** Where a new step goes, and what it inherits. */
export type Place = Pick<Step, "itemId" | "role" | "bulk" | "info"> &
  Partial<Pick<Step, "id" | "parentId" | "childKey" | "childPolicy" | "predecessorId" | "requeuedFrom">>;

export type NewStep = Place & { spec: StepSpec };

/** The place of `step`, for whatever stands in for it. */
export function placeOf(step: Step): Place {
  const { itemId, role, bulk, info, parentId, childKey, childPolicy, predecessorId } = step;
  return { itemId, role, bulk, info, parentId, childKey, childPolicy, predecessorId };
}

/** Creates `pending` steps. The ledger is the outbox: they reach the engine only after the commit. */
export async function createSteps(t: Transition<Queryable>, newSteps: NewStep[]): Promise<void> {
  if (newSteps.length === 0) return;
  const rows = newSteps.map(({ spec, id = randomUUID(), ...place }) => ({
    ...spec,
    ...place,
    id,
    info: { ...place.info, ...spec.info },
    concurrencyKey: t.items.get(place.itemId)?.concurrencyKey,
    released: !isWindowed(place),
    dispatchAt: t.now,
    createdAt: t.now,
  }));
  await t.send(insertMany(steps, rows));

  for (const row of rows) {
    recordEvent(t, row, "enqueued");
    if (row.released) t.stepsAreReady = true;
    else t.windowMoved = true;
  }
}

/** Starts a successor or a fallback where `step` stood, under the same parent. */
export function createInPlaceOf(t: Transition, step: Step, spec: StepSpec): Promise<void> {
  return createSteps(t, [{ ...placeOf(step), predecessorId: step.id, spec }]);
}
