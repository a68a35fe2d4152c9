// The driver by itself, which is all that a transition needs. `connect.ts` puts drizzle on top of it.
import postgres from "postgres";
import { readUrl } from "./url.js";

export type Pool = postgres.Sql;
export type DriverTransaction = postgres.TransactionSql;

/**
 * The arguments of `pg_advisory_xact_lock`; session locks would not survive a transaction pooler. The first is "intk",
 * which keeps them apart from an application's own.
 */
export const LOCKS = { migration: "1768846443, 1", window: "1768846443, 2", runner: "1768846443, 3" };

/** Opens a lazy pool of the driver's that is safe behind a transaction pooler. Every connection is made this way. */
export function openPool(databaseUrl: string, overrides: postgres.Options<Record<string, never>>): Pool {
  const { url, ssl, connectTimeout = 5 } = readUrl(databaseUrl);
  return postgres(url, {
    ssl,
    // A pooler hands the session to another client after each transaction, and some hang on a pipeline. A transition
    // turns `prepare` on if it finds that there is no pooler.
    prepare: false,
    max_pipeline: 1,
    fetch_types: false,
    connect_timeout: connectTimeout,
    // A server that is down should be reported at once, and noticed as soon as it is back.
    backoff: 0.1,
    // The backstop for a server that goes silent, which TCP takes minutes to notice.
    query_timeout: 60,
    idle_timeout: 60,
    unref_sockets: true,
    onnotice: () => {},
    // Times are read as text. Poolers carry both of these from session to session.
    connection: { application_name: "intake", DateStyle: "ISO" },
    ...overrides,
  });
}

/** Those of these transactions that were rolled back. */
export async function rolledBack(pool: Pool, transactionIds: string[]): Promise<string[]> {
  if (transactionIds.length === 0) return [];
  const rows = await pool<{ id: string }[]>`
    select id from unnest(string_to_array(${transactionIds.join()}, ',')) id where pg_xact_status(id::xid8) = 'aborted'`;
  return rows.map(({ id }) => id);
}
