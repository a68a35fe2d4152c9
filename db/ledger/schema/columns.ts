import { type SQL, sql } from "drizzle-orm";
import { bigint, customType, pgSchema, timestamp } from "drizzle-orm/pg-core";

export const intake = pgSchema("intake");

/** Whole milliseconds, so that a time survives a trip through a JavaScript `Date`. */
export const time = (name: string) => timestamp(name, { withTimezone: true, precision: 3 });

/** The order of insertion, which times cannot give: rows written together share theirs. */
export const sequence = () => bigint("seq", { mode: "number" }).generatedByDefaultAsIdentity();

/** JSON that may be a bare string. drizzle's `jsonb` parses a string a second time, which makes "42" a number. */
export const anyJson = customType<{ data: unknown }>({
  dataType: () => "jsonb",
  toDriver: (value) => JSON.stringify(value),
});

/** Constants as a literal list, for constraints, and for queries that a partial index must match. */
export const literals = (values: readonly string[]): string => `(${values.map((value) => `'${value}'`).join(", ")})`;
export const listOf = (values: readonly string[]): SQL => sql.raw(literals(values));

/**
 * The arguments of `pg_advisory_xact_lock`; session locks would not survive a transaction pooler. The first is "intk",
 * which keeps them apart from an application's own.
 */
export const LOCKS = { migration: "1768846443, 1", window: "1768846443, 2", runner: "1768846443, 3" };
