import { and, eq, inArray, not } from "drizzle-orm";
import { type ChildPolicy, steps } from "../ledger/schema/steps.js";
import type { StepSpec } from "../step-spec.js";
import { cleanText } from "../text.js";
import type { Transition } from "../transition.js";
import { createSteps } from "./create.js";
import { type Holder, heldBy } from "./guards.js";
import { readSteps } from "./rows.js";

export type Child = {
  /** Unique under the parent. A key that is already there is left as it is. */
  key: string;
  step: StepSpec;
  /** What the child's final failure does to its parent. The default is `fail_parent`. */
  onFailure?: ChildPolicy;
};

/** Adds children to a running step. They start at once. Returns false if the holder has lost the step. */
export async function addChildren(t: Transition, holder: Holder, children: Child[]): Promise<boolean> {
  const [parent] = await readSteps(t.tx, heldBy(holder));
  if (!parent) return false;

  const keyed = children.map((child) => ({ ...child, key: cleanText(child.key) }));
  const keys = keyed.map(({ key }) => key);
  const present = await t.tx
    .select({ key: steps.childKey })
    .from(steps)
    .where(and(eq(steps.parentId, parent.id), not(steps.replaced), inArray(steps.childKey, keys)));
  const taken = new Set(present.map(({ key }) => key));
  const fresh = keyed.filter(({ key }) => !taken.has(key) && taken.add(key));

  const { itemId, role, bulk, info } = parent;
  const place = { itemId, role, bulk, info, parentId: parent.id };
  await createSteps(
    t,
    fresh.map(({ key, step, onFailure = "fail_parent" }) => ({
      ...place,
      childKey: key,
      childPolicy: onFailure,
      spec: step,
    })),
  );
  return true;
}
