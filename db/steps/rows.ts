// Whole steps, each as one JSON value, which is cheaper to ask for and to read than forty columns.
import { getTableColumns, SQL, sql } from "drizzle-orm";
import type { Queryable } from "../connect.js";
import { type Step, steps } from "../ledger/schema/steps.js";
import { rowsOf } from "../rows-of.js";

type Changes = { [Key in keyof Step]?: Step[Key] | SQL };

const COLUMNS = Object.entries(getTableColumns(steps));

/** The steps that a statement returns as `to_json(steps)`. */
export async function stepsOf(db: Queryable, statement: SQL): Promise<Step[]> {
  const rows = await rowsOf<{ to_json: Record<string, unknown> }>(db, statement);
  return rows.map(({ to_json: row }) => {
    const step: Record<string, unknown> = {};
    for (const [key, { name, dataType }] of COLUMNS) {
      const value = row[name];
      step[key] = dataType === "date" && typeof value === "string" ? new Date(value) : value;
    }
    return step as Step;
  });
}

/** The steps that match, oldest first. */
export function readSteps(db: Queryable, which: SQL | undefined): Promise<Step[]> {
  return stepsOf(db, sql`select to_json(steps) from intake.steps where ${which} order by seq`);
}

/** The same, under their rows' locks. They keep out the dispatcher, which takes no item's lock. */
export function lockSteps(tx: Queryable, which: SQL | undefined): Promise<Step[]> {
  return stepsOf(tx, sql`select to_json(steps) from intake.steps where ${which} order by seq for no key update`);
}

/** Changes the steps that pass the guard, and returns them as they then are. */
export function updateSteps(tx: Queryable, guard: SQL | undefined, changes: Changes): Promise<Step[]> {
  const values: Record<string, unknown> = changes;
  const changed = COLUMNS.filter(([key]) => values[key] !== undefined);
  const names = sql.raw(changed.map(([, { name }]) => name).join(", "));
  const row = changed.map(([key, column]) => {
    const value = values[key];
    return value === null || value instanceof SQL ? value : column.mapToDriverValue(value);
  });
  return stepsOf(tx, sql`update intake.steps set (${names}) = row ${row} where ${guard} returning to_json(steps)`);
}
