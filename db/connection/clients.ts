// Starting an item is one statement, so it can be sent through whichever client holds the application's transaction.
import { sql } from "drizzle-orm";
import type { Queryable } from "./connect.js";
import type { Pool } from "./pool.js";

type Prisma6Or7 = { $queryRawUnsafe(text: string, ...values: string[]): PromiseLike<unknown> };
type Prisma8 = {
  raw: { sql(text: TemplateStringsArray, value: string): { returnsRow(columns: never): { build(): unknown } } };
  query(plan: never): PromiseLike<unknown>;
};
type Kysely = { executeQuery(query: never): PromiseLike<{ rows: unknown }> };
type PostgresJs = {
  unsafe(text: string, values: never): PromiseLike<unknown>;
  typed(value: string, type: number): unknown;
};
type Pg = { query(text: string, values: string[]): PromiseLike<{ rows: unknown }> };

/** A connection or a transaction of drizzle, Prisma 6 to 8, Kysely, postgres.js or `pg`. */
export type Client = Queryable | Prisma6Or7 | Prisma8 | Kysely | PostgresJs | Pg;

type Adapter = {
  /**
   * Members that together only this client has. The library imports none of the clients, so it cannot test for a class.
   * Nor is the method that it calls enough: `query` and `select` mean something else in each of many clients.
   */
  marks: string[];
  /** Returns the statement's rows. */
  send(client: Client, request: string): PromiseLike<unknown>;
};

// As text both ways, because a client may rename the keys of JSON.
const RUN = "select reply::text from intake.run($1::text::jsonb) reply";

const TEXT_TYPE = 25;

/** The driver would spend a round trip on asking for the type of a bare string. */
const sendByPostgresJs = (db: PostgresJs, request: string) => db.unsafe(RUN, [db.typed(request, TEXT_TYPE)] as never);

/**
 * It also learns whether the pool may prepare statements, which a transaction pooler would lose. A pooler greets its
 * client with a process id of its own making, so that id is the session's only if the session is the client's to keep.
 */
async function sendByItself(pool: Pool, request: string) {
  const rows = await pool.unsafe("call intake.run_by_itself($1)", [pool.typed(request, TEXT_TYPE)]);
  pool.options.prepare = rows[0]?.pid === rows.state.pid;
  return rows;
}

const sendByPg = async (client: Pg, request: string) => (await client.query(RUN, [request])).rows;

const ADAPTERS: Record<string, Adapter> = {
  drizzle: {
    marks: ["select", "$with"],
    send: (db: Queryable, request) =>
      db.select({ reply: sql`reply::text` }).from(sql`intake.run(${request}::text::jsonb) reply`),
  },
  prisma6Or7: {
    marks: ["$queryRawUnsafe"],
    send: (db: Prisma6Or7, request) => db.$queryRawUnsafe(RUN, request),
  },
  prisma8: {
    marks: ["query", "raw", "orm"],
    send(db: Prisma8, request) {
      const statement = db.raw.sql`select reply::text from intake.run(${request}::text::jsonb) reply`;
      return db.query(statement.returnsRow({ reply: "pg/text@1" } as never).build() as never);
    },
  },
  kysely: {
    marks: ["executeQuery", "selectFrom"],
    async send(db: Kysely, request) {
      const query = { kind: "RawNode", sqlFragments: [RUN], parameters: [] };
      const compiled = { sql: RUN, parameters: [request], query, queryId: { queryId: "intake" } };
      return (await db.executeQuery(compiled as never)).rows;
    },
  },
  postgresJs: { marks: ["unsafe", "file"], send: sendByPostgresJs },
  pgClient: { marks: ["query", "connectionParameters"], send: sendByPg },
  pgPool: { marks: ["query", "idleCount"], send: sendByPg },
};

/** Its class, or its first members if it has none. No value is shown, because a client holds a password. */
function nameOf(client: unknown): string {
  if (Object(client) !== client) return `a ${typeof client}`;
  const name = typeof client === "function" ? client.name : Object(client).constructor?.name;
  return name && name !== "Object" ? name : `{ ${Object.keys(Object(client)).slice(0, 5).join(", ")} }`;
}

function adapterOf(client: Client): Adapter {
  const adapter = Object.values(ADAPTERS).find(({ marks }) => marks.every((mark) => mark in Object(client)));
  if (adapter) return adapter;
  throw new TypeError(
    `\`tx\` must be a transaction of drizzle, Prisma 6 to 8, Kysely, postgres.js or pg, but it is ${nameOf(client)}.`,
  );
}

/** Calls `intake.run`, with JSON in and out. Only Intake's own pool calls it `byItself`, outside a transaction. */
export async function runInLedger(
  client: Client,
  request: string,
  { byItself }: { byItself: boolean },
): Promise<string> {
  const sending = byItself ? sendByItself(client as Pool, request) : adapterOf(client).send(client, request);
  const [{ reply }] = (await sending) as [{ reply: string }];
  return reply;
}
