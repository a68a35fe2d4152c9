import { and, eq, inArray, type SQL } from "drizzle-orm";
import { PLAIN_TRIGGER } from "../../db/ledger/functions/plain-steps.js";
import { events } from "../../db/ledger/schema/events.js";
import { steps } from "../../db/ledger/schema/steps.js";
import { database } from "../index.js";
import type { TestRun } from "./test-run.js";

/** Throws the ledger's warning if one of these steps was started with the SDK's own `tasks.trigger`. */
async function refuse(which: SQL): Promise<void> {
  const [mistake] = await database()
    .select({ message: events.message })
    .from(events)
    .innerJoin(steps, eq(steps.id, events.stepId))
    .where(and(eq(events.reason, PLAIN_TRIGGER), which))
    .orderBy(events.seq);
  if (mistake) throw new Error(String(mistake.message));
}

const idsBelow = ({ children }: TestRun): string[] => children.flatMap((child) => [child.id, ...idsBelow(child)]);

export const refusePlainTriggersIn = (itemId: string) => refuse(eq(events.itemId, itemId));

export async function refusePlainTriggersBelow(run: TestRun): Promise<void> {
  if (run.children.length > 0) await refuse(inArray(steps.runId, idsBelow(run)));
}
