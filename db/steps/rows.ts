// Whole steps, as one JSON column. drizzle takes longer to list forty columns than Postgres takes to run the statement.
import { getTableColumns, type SQL, sql } from "drizzle-orm";
import type { PgUpdateSetSource } from "drizzle-orm/pg-core";
import type { Queryable } from "../connect.js";
import { type Step, steps } from "../schema/steps.js";

const COLUMNS = Object.entries(getTableColumns(steps));

function toStep(row: Record<string, unknown>): Step {
  const step: Record<string, unknown> = {};
  for (const [key, { name, dataType }] of COLUMNS) {
    const value = row[name];
    step[key] = dataType === "date" && typeof value === "string" ? new Date(value) : value;
  }
  return step as Step;
}

const WHOLE = { step: sql`to_json(steps)`.mapWith(toStep) };

/** The steps that match, oldest first. */
export async function readSteps(db: Queryable, which: SQL | undefined): Promise<Step[]> {
  return (await db.select(WHOLE).from(steps).where(which).orderBy(steps.seq)).map(({ step }) => step);
}

/** The same, under their rows' locks. They keep out the dispatcher, which takes no item's lock. */
export async function lockSteps(tx: Queryable, which: SQL | undefined): Promise<Step[]> {
  return (await tx.select(WHOLE).from(steps).where(which).orderBy(steps.seq).for("no key update")).map(
    ({ step }) => step,
  );
}

/** Changes the steps that pass the guard, and returns them as they then are. */
export async function updateSteps(
  tx: Queryable,
  guard: SQL | undefined,
  changes: PgUpdateSetSource<typeof steps>,
): Promise<Step[]> {
  return (await tx.update(steps).set(changes).where(guard).returning(WHOLE)).map(({ step }) => step);
}
