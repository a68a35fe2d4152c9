import { randomUUID } from "node:crypto";
import postgres from "postgres";
import { startEmbeddedDatabase } from "../../db/embedded/start.js";

const serverUrl = process.env.TEST_DATABASE_URL;

/** The embedded database has one session, so races need `describe.runIf(onPostgres)`. */
export const onPostgres = Boolean(serverUrl);

/** An empty database: on the server at TEST_DATABASE_URL if that is set, otherwise embedded and in memory. */
export async function createTestDatabase(): Promise<{ url: string; drop(): Promise<void> }> {
  if (!serverUrl) {
    const { url, stop } = await startEmbeddedDatabase({ onProblem: console.error });
    return { url, drop: stop };
  }
  const name = `test_${randomUUID().replaceAll("-", "")}`;
  await administer(serverUrl, `create database ${name}`);
  const url = new URL(serverUrl);
  url.pathname = name;
  return { url: url.href, drop: () => administer(serverUrl, `drop database if exists ${name} with (force)`) };
}

async function administer(url: string, statement: string) {
  const sql = postgres(url, { max: 1, onnotice: () => {} });
  await sql.unsafe(statement).finally(() => sql.end());
}
