// Starting an item is one statement, so it can be sent through whichever client holds the application's transaction.
import { sql } from "drizzle-orm";
import type { Queryable } from "./connect.js";

type Prisma = { $queryRawUnsafe(text: string, ...values: string[]): PromiseLike<unknown> };
type Kysely = { executeQuery(query: never): PromiseLike<{ rows: unknown }> };
type PostgresJs = { unsafe(text: string, values: string[]): PromiseLike<unknown> };
type Pg = { query(text: string, values: string[]): PromiseLike<{ rows: unknown }> };

/** A connection or a transaction of drizzle, Prisma, Kysely, postgres.js or `pg`. */
export type Client = Queryable | Prisma | Kysely | PostgresJs | Pg;

// As text both ways, because a client may rename the keys of JSON.
const RUN = "select reply::text from intake.run($1::text::jsonb) reply";

async function send(client: Client, request: string): Promise<unknown> {
  if ("$queryRawUnsafe" in client) return client.$queryRawUnsafe(RUN, request);
  if ("executeQuery" in client) {
    const query = { kind: "RawNode", sqlFragments: [RUN], parameters: [] };
    const compiled = { sql: RUN, parameters: [request], query, queryId: { queryId: "intake" } };
    return (await client.executeQuery(compiled as never)).rows;
  }
  if ("select" in client)
    return client.select({ reply: sql`reply::text` }).from(sql`intake.run(${request}::text::jsonb) reply`);
  if ("unsafe" in client) return client.unsafe(RUN, [request]);
  if ("query" in client) return (await client.query(RUN, [request])).rows;
  throw new TypeError("`tx` must be a transaction of drizzle, Prisma, Kysely, postgres.js or pg.");
}

/** Calls `intake.run`, with JSON in and out. Only Intake's own pool calls it `byItself`, outside a transaction. */
export async function runInLedger(
  client: Client,
  request: string,
  { byItself }: { byItself: boolean },
): Promise<string> {
  const sending = byItself
    ? (client as Queryable).execute(sql`call intake.run_by_itself(${request}::text)`)
    : send(client, request);
  const [{ reply }] = (await sending) as [{ reply: string }];
  return reply;
}
