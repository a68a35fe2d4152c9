import { type ExtractTablesWithRelations, type Placeholder, type SQL, type SQLWrapper, sql } from "drizzle-orm";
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
import { type DriverTransaction, openPool, type Pool } from "./pool.js";

export type Database = PostgresJsDatabase & { $client: postgres.Sql };

/** One of Intake's own transactions. Queries on any drizzle table work in it. */
export type Transaction = Parameters<Parameters<PostgresJsDatabase["transaction"]>[0]>[0];

/** A drizzle database or transaction, whatever its driver and schema. */
export type Queryable = Pick<
  PgDatabase<PgQueryResultHKT>,
  "select" | "insert" | "update" | "delete" | "execute" | "with" | "$with"
>;

/** The type of a quoted literal, which Postgres works out from where it is used. */
const UNKNOWN_TYPE = 705;

/**
 * The driver spends a round trip on asking for the type of a string, a number or null. Declared as `unknown`, they go
 * with the statement, and the server treats them just the same.
 */
class OneTripDialect extends PgDialect {
  constructor(readonly pool: Pick<Pool, "typed">) {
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

/** drizzle inside a transaction of the driver's. */
export function transactionOn(client: DriverTransaction) {
  const dialect = new OneTripDialect(client);
  // drizzle's types ask for a pool where its own code passes a transaction.
  const session = new PostgresJsSession<never, NoTables, NoRelations>(client as never, dialect, undefined);
  return Object.assign(new PostgresJsTransaction(dialect, session, undefined), { $client: client });
}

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
    return this.client.begin(mode, (client) => body(transactionOn(client))) as Promise<Result>;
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

export function databaseOn(pool: Pool): Database {
  // `drizzle` teaches the pool to leave times and JSON to it, but takes no dialect.
  const { $client } = drizzle(pool);
  const dialect = new OneTripDialect(pool);
  const session = new ReadCommittedSession($client, dialect, undefined);
  return Object.assign(new PostgresJsDatabase(dialect, session, undefined), { $client });
}

// Postgres takes longer to plan a look-up by key than to make it. So the next two prepare their statements, as does
// drizzle's own `prepare`, where no pooler is in the way. Use them only for a statement that has few forms, and whose
// best plan is the same for all values.

/** Runs a statement that drizzle cannot build, or whose rows need no mapping, and returns the driver's rows. */
export function runPrepared<Row>(db: Queryable, statement: SQLWrapper): Promise<Row[]> {
  const { session } = (db as Database)._;
  return session.prepareQuery(db.execute(statement).getQuery(), undefined, "", false).execute() as Promise<Row[]>;
}

/** A query of text values, whose SQL is also built only once for each database. */
export function builtOnce<Values extends string[], Rows>(
  build: (
    db: Database,
    ...values: { [At in keyof Values]: Placeholder }
  ) => { prepare(name: string): { execute(values: Record<number, unknown>): Promise<Rows> } },
): (db: Database, ...values: Values) => Promise<Rows> {
  const built = new WeakMap<Database, ReturnType<ReturnType<typeof build>["prepare"]>>();
  return (db, ...values) => {
    const placeholders = () => values.map((_, at) => sql.placeholder(String(at))) as never;
    const query = built.get(db) ?? build(db, ...placeholders()).prepare("");
    built.set(db, query);
    return query.execute(values.map((value) => db.$client.typed(value, UNKNOWN_TYPE)));
  };
}

export const openDatabase = (url: string, connections: number): Database =>
  databaseOn(openPool(url, { max: connections }));

/**
 * A transaction whose statements may take any time, as those of a migration do on a large table. The driver's timeout
 * belongs to a whole pool, so this opens a connection of its own, in the same way as `db`'s.
 */
export async function longTransaction<Result>(
  db: Database,
  body: (tx: Transaction) => Promise<Result>,
): Promise<Result> {
  // The driver takes the options that it has parsed, though its types do not say so.
  const pool = postgres({ ...db.$client.options, max: 1, query_timeout: 0 } as never);
  try {
    return await databaseOn(pool).transaction(async (tx) => {
      // A host, a role or the URL may have set a limit on the server's side too.
      await tx.execute(sql`set local statement_timeout = 0`);
      return body(tx);
    });
  } finally {
    await pool.end({ timeout: 1 });
  }
}
