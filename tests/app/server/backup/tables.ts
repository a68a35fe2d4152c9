import postgres from "postgres";

export async function query(url: string, statement: string) {
  const sql = postgres(url, { max: 1, prepare: false, onnotice: () => {} });
  return [...(await sql.unsafe(statement).finally(() => sql.end()))];
}

/** A digest of each row of each table. It shares no code with the backup, so it sees what that forgets. */
export async function digestTables(run: (statement: string) => Promise<unknown[]>) {
  const tables = await run("select tablename from pg_tables where schemaname = 'intake'");
  const digests = {};
  for (const { tablename } of tables) {
    const rows = await run(
      `select set_config('timezone', 'UTC', true), md5(t::text) from intake."${tablename}" t order by 2`,
    );
    digests[tablename] = rows.map(({ md5 }) => md5);
  }
  return digests;
}
