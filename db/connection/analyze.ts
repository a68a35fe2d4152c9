import { sql } from "drizzle-orm";
import type { Queryable } from "./connect.js";

/**
 * Analyzes the tables that have doubled since they were last measured. Postgres keeps the plans that it made for a small
 * table, its foreign keys' among them, until then, and autovacuum may take a minute: an import would scan it for each row.
 */
export async function analyzeGrownTables(db: Queryable): Promise<void> {
  const grown = await db
    .select({ name: sql<string>`relname` })
    .from(sql`pg_class`)
    .where(sql`relnamespace = 'intake'::regnamespace and relkind = 'r'
      and pg_relation_size(oid) / current_setting('block_size')::int > 2 * relpages + 20`);
  for (const { name } of grown) await db.execute(sql`analyze (skip_locked) intake.${sql.identifier(name)}`);
}
