import { and, count, eq, inArray, sql } from "drizzle-orm";
import type { Queryable } from "../../connection/connect.js";
import { type ItemEvent, toEvent } from "../../ledger/event.js";
import { readHoldsOfSteps, type StepHold } from "../../ledger/reads/holds.js";
import { readSteps } from "../../ledger/reads/item.js";
import { events } from "../../ledger/schema/events.js";
import { isOpen, type Step, steps } from "../../ledger/schema/steps.js";
import { dispatches } from "../../ledger/schema/waiting.js";
import { filePages } from "../schema/files.js";

export type Activity = {
  /** The item's open root step, of its own run or of a re-run. */
  step: Step;
  /** The failed attempt after which it waits. */
  retry: ItemEvent | undefined;
  /** The outage for which it waits. */
  hold: StepHold | undefined;
  /** Its run waits for its task to be deployed. */
  awaitsDeploy: boolean;
  /** For a scan. */
  pages: { read: number; total: number } | undefined;
};

/** What is happening to each of these items. One to which nothing is happening is left out. */
export async function readActivities(db: Queryable, itemIds: string[]): Promise<Map<string, Activity>> {
  const isRoot = sql`steps.parent_id is null and steps.role <> 'side'`;
  return activitiesOf(db, await readSteps(db, and(inArray(steps.itemId, itemIds), isRoot, isOpen)));
}

/** The same, from steps that have been read. */
export async function activitiesOf(db: Queryable, known: Step[]): Promise<Map<string, Activity>> {
  const open = known.filter(({ parentId, role, closedAt }) => !parentId && role !== "side" && !closedAt);
  const retries = await readRetries(
    db,
    open.filter(({ nextRunAt }) => nextRunAt),
  );
  const pages = await countPages(
    db,
    open.filter(({ state }) => state === "waiting_children"),
  );
  const holds = await readHoldsOfSteps(
    db,
    open.flatMap(({ id, bulk, dependency }) => (bulk && dependency ? id : [])),
  );
  const undeployed = await findUndeployed(
    db,
    open.flatMap(({ id, state }) => (state === "queued" ? id : [])),
  );
  return new Map(
    open.map((step) => [
      step.itemId,
      {
        step,
        retry: retries.get(step.id),
        hold: holds.get(step.id),
        pages: pages.get(step.id),
        awaitsDeploy: undeployed.has(step.id),
      },
    ]),
  );
}

async function readRetries(db: Queryable, waiting: Step[]): Promise<Map<string, ItemEvent>> {
  if (waiting.length === 0) return new Map();
  const rows = await db
    .select()
    .from(events)
    .where(
      and(
        inArray(
          events.itemId,
          waiting.map(({ itemId }) => itemId),
        ),
        eq(events.type, "retry_scheduled"),
      ),
    )
    .orderBy(events.seq);
  return new Map(rows.map((row) => [row.stepId, toEvent(row)]));
}

async function findUndeployed(db: Queryable, stepIds: string[]): Promise<Set<string>> {
  if (stepIds.length === 0) return new Set();
  const rows = await db
    .select({ stepId: dispatches.stepId })
    .from(dispatches)
    .where(and(inArray(dispatches.stepId, stepIds), eq(dispatches.problem, "not_deployed")));
  return new Set(rows.map(({ stepId }) => stepId));
}

async function countPages(db: Queryable, parents: Step[]): Promise<Map<string, { read: number; total: number }>> {
  if (parents.length === 0) return new Map();
  const rows = await db
    .select({ stepId: steps.id, read: count(filePages.text), total: count() })
    .from(steps)
    .innerJoin(filePages, sql`${filePages.fileId}::text = ${steps.input} ->> 'fileId'`)
    .where(
      inArray(
        steps.id,
        parents.map(({ id }) => id),
      ),
    )
    .groupBy(steps.id);
  return new Map(rows.map(({ stepId, ...pages }) => [stepId, pages]));
}
