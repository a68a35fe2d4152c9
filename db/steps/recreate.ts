import { randomUUID } from "node:crypto";
import { and, eq, inArray, isNotNull, or, sql } from "drizzle-orm";
import { type Step, steps } from "../ledger/schema/steps.js";
import type { Transition } from "../transition.js";
import { createSteps, placeOf } from "./create.js";
import { readSteps } from "./rows.js";

/**
 * Creates closed steps anew from their stored input. Each inherits the children that succeeded, and its other
 * children are created anew in turn, so that finished work is kept at every depth.
 */
export async function recreateSteps(
  t: Transition,
  originals: Step[],
  { bulk }: { bulk: boolean },
  newParents = new Map<string | null, string>(),
): Promise<void> {
  if (originals.length === 0) return;
  const newIds = new Map<string | null, string>(originals.map(({ id }) => [id, randomUUID()]));
  const oldIds = originals.map(({ id }) => id);

  await createSteps(
    t,
    originals.map((step) => ({
      ...placeOf(step),
      id: newIds.get(step.id),
      parentId: newParents.get(step.parentId),
      requeuedFrom: step.id,
      bulk,
      spec: {
        task: step.task,
        input: step.input,
        policy: step.policy,
        host: step.host ?? undefined,
        fallback: step.fallback ?? undefined,
      },
    })),
  );

  const isChild = inArray(steps.parentId, oldIds);
  const newParentId = sql`(${JSON.stringify(Object.fromEntries(newIds))}::jsonb ->> ${steps.parentId}::text)::uuid`;
  await t.tx
    .update(steps)
    .set({ parentId: newParentId })
    .where(and(isChild, or(eq(steps.state, "succeeded"), steps.replaced)));

  // A child whose input was erased is left for its parent to add again.
  const unfinished = await readSteps(t.tx, and(isChild, isNotNull(steps.input)));
  await recreateSteps(t, unfinished, { bulk }, newIds);
}
