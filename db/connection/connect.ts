import type { ExtractTablesWithRelations, SQL } from "drizzle-orm";
import {
  type PgDatabase,
  PgDialect,
  type PgQueryResultHKT,
  type PgTransactionConfig,
  type PreparedQueryConfig,
} from "drizzle-orm/pg-core";
import { drizzle, PostgresJsDatabase, PostgresJsSession, PostgresJsTransaction } from "drizzle-orm/postgres-js";
import postgres from "postgres";
import { isSerializationFailure } from "./errors.js";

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

type NoTables = Record<string, never>;
type NoRelations = ExtractTablesWithRelations<NoTables>;

/** A statement that keeps losing to others has been overtaken so often that something else is wrong. */
const MOST_SERIALIZATION_FAILURES = 20;

/**
 * Intake's queries are written for read committed, and a database may have a stricter default, which no setting of a
 * connection could change behind a pooler. So a transaction names its level. A single statement cannot, and is
 * repeated if the stricter level refuses it, which leaves nothing of it behind.
 */
class ReadCommittedSession extends PostgresJsSession<postgres.Sql, NoTables, NoRelations> {
  override transaction<Result>(
    body: (tx: PostgresJsTransaction<NoTables, NoRelations>) => Promise<Result>,
    config?: PgTransactionConfig,
  ): Promise<Result> {
    const mode = `isolation level ${config?.isolationLevel ?? "read committed"} ${config?.accessMode ?? ""}`;
    const begun = this.client.begin(mode, (client) => {
      // drizzle's types ask for a pool where its own code passes a transaction.
      const session = new PostgresJsSession<never, NoTables, NoRelations>(client as never, this.dialect, undefined);
      return body(new PostgresJsTransaction(this.dialect, session, undefined));
    });
    return begun as Promise<Result>;
  }

  override prepareQuery<Config extends PreparedQueryConfig>(
    ...args: Parameters<PostgresJsSession<postgres.Sql, never, never>["prepareQuery"]>
  ) {
    const query = super.prepareQuery<Config>(...args);
    const execute = query.execute.bind(query);
    query.execute = async (values) => {
      for (let failures = 0; ; failures++) {
        try {
          return await execute(values);
        } catch (error) {
          if (!isSerializationFailure(error) || failures === MOST_SERIALIZATION_FAILURES) throw error;
        }
      }
    };
    return query;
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
  const session = new ReadCommittedSession($client, dialect, undefined);
  return Object.assign(new PostgresJsDatabase(dialect, session, undefined), { $client });
}
