import type { PgDatabase, PgQueryResultHKT } from "drizzle-orm/pg-core";
import { drizzle, type PostgresJsDatabase } from "drizzle-orm/postgres-js";
import postgres from "postgres";
import { inBatchedTransaction, type Scope } from "./batched-transaction.js";
import { optionsFor, prepareIfDirect } from "./prepare.js";

export type Database = ReturnType<typeof openDatabase>;

/** One of Intake's own transactions. Queries on any drizzle table work in it. */
export type Transaction = Parameters<Parameters<PostgresJsDatabase["transaction"]>[0]>[0];

/** A drizzle database or transaction, whatever its driver and schema. */
export type Queryable = Pick<
  PgDatabase<PgQueryResultHKT>,
  "select" | "insert" | "update" | "delete" | "execute" | "with" | "$with"
>;

/** Opens a lazy pool that is safe behind a transaction pooler. TLS is set in the URL, with `sslmode`. */
export function openDatabase(url: string, connections: number) {
  const pool = postgres(url, {
    max: connections,
    // Until it is known that no pooler hands the session to another client after each transaction.
    prepare: false,
    max_pipeline: 1,
    fetch_types: false,
    connect_timeout: 5,
    // A server that is down should be reported at once, and noticed as soon as it is back.
    backoff: 0.1,
    // The backstop for a server that goes silent, which TCP takes minutes to notice.
    query_timeout: 60,
    idle_timeout: 60,
    unref_sockets: true,
    onnotice: () => {},
    connection: { application_name: "intake" },
  });
  return Object.assign(drizzle(clientFor(pool)), { $client: pool });
}

/** The part of a pool that drizzle uses. */
function clientFor(pool: postgres.Sql): postgres.Sql {
  const noteUse = prepareIfDirect(pool);
  return Object.assign(Object.create(pool), {
    unsafe(text: string, parameters: postgres.ParameterOrJSON<never>[] = []) {
      noteUse();
      return pool.unsafe(text, parameters, optionsFor(text, parameters));
    },
    begin(body: (scope: Scope) => Promise<unknown>) {
      noteUse();
      return inBatchedTransaction(pool, body);
    },
  });
}
