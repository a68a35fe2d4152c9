import { type SQL, sql } from "drizzle-orm";
import { bigint, customType, pgSchema, timestamp } from "drizzle-orm/pg-core";
import { literals } from "../step.js";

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

export const listOf = (values: readonly string[]): SQL => sql.raw(literals(values));
