import type { SQL } from "drizzle-orm";
import { type PgDatabase, PgDialect, type PgQueryResultHKT } from "drizzle-orm/pg-core";
import { drizzle, PostgresJsDatabase, PostgresJsSession } from "drizzle-orm/postgres-js";
import postgres from "postgres";

export type Database = PostgresJsDatabase & { $client: postgres.Sql };

/** One of Intake's own transactions. Queries on any drizzle table work in it. */
export type Transaction = Parameters<Parameters<PostgresJsDatabase["transaction"]>[0]>[0];

/** A drizzle database or transaction, whatever its driver and schema. */
export type Queryable = Pick<
  PgDatabase<PgQueryResultHKT>,
  "select" | "insert" | "update" | "delete" | "execute" | "with" | "$with"
>;

/** Options of Prisma and of hosts. The driver would pass them on to the server, which refuses them. */
const FOREIGN_OPTION =
  /^(pgbouncer|schema|connection_limit|(pool|socket)_timeout|statement_cache_size|max_(idle_)?connection_lifetime|sslaccept|supa)=/;

export function withoutForeignOptions(url: string): string {
  return url.replace(/\?.*/, (query) => {
    const options = query.slice(1).split("&");
    const kept = options.filter((option) => option && !FOREIGN_OPTION.test(option));
    // This is how Prisma asks for the certificate to be checked. The last value of an option counts.
    if (options.includes("sslaccept=strict")) kept.push("sslmode=verify-full");
    return kept.length > 0 ? `?${kept.join("&")}` : "";
  });
}

/** The type of a quoted literal, which Postgres works out from where it is used. */
const UNKNOWN_TYPE = 705;

/**
 * The driver spends a round trip on asking for the type of a string, a number or null. Declared as `unknown`, they go
 * with the statement, and the server treats them just the same.
 */
class OneTripDialect extends PgDialect {
  constructor(readonly pool: postgres.Sql) {
    super();
  }

  override sqlToQuery(statement: SQL, source?: "indexes") {
    const query = super.sqlToQuery(statement, source);
    const params = query.params.map((value) =>
      value === null || typeof value === "string" || typeof value === "number"
        ? this.pool.typed(value, UNKNOWN_TYPE)
        : value,
    );
    return { ...query, params };
  }
}

/** Opens a lazy pool that is safe behind a transaction pooler. TLS is set in the URL, with `sslmode`. */
export function openDatabase(url: string, connections: number): Database {
  const pool = postgres(withoutForeignOptions(url), {
    max: connections,
    // A pooler hands the session to another client after each transaction, and some hang on a pipeline.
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
    // Times are read as text. Poolers carry both of these from session to session.
    connection: { application_name: "intake", DateStyle: "ISO" },
  });
  // `drizzle` teaches the pool to leave times and JSON to it, but takes no dialect.
  const { $client } = drizzle(pool);
  const dialect = new OneTripDialect(pool);
  const session = new PostgresJsSession($client, dialect, undefined);
  return Object.assign(new PostgresJsDatabase(dialect, session, undefined), { $client });
}
