import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Link } from "./flaky-web.js";
import type { Stage } from "./stage.js";

const run = promisify(execFile);

/**
 * Dumps the database under open work, lets that work finish, and then puts the dump back, as point-in-time recovery
 * would. The engine still has the runs, as completed. Returns how many items were open in the dump.
 */
export async function rollBack(stage: Stage, links: Link[]): Promise<number> {
  const { cluster, line, sql, receiver } = stage;
  const dump = join(stage.product.folder, "dump");
  const requestsBefore = links.map(({ requests }) => requests.length);
  await run("pg_dump", ["--format=custom", `--file=${dump}`, cluster.url]);
  await stage.comeToRest();

  line.cut();
  await sql`select pg_terminate_backend(pid, 5000) from pg_stat_activity where application_name like 'intake%'`;
  await run("pg_restore", ["--clean", "--single-transaction", `--dbname=${cluster.url}`, dump]);

  // What happened after the dump is gone from the ledger, so the audit must not hold the ledger to it.
  for (const [index, link] of links.entries()) link.forgotten = link.requests.length - requestsBefore[index];
  const kept = new Set((await sql`select id from committed`).map(({ id }) => id));
  for (const id of receiver.heard) if (!kept.has(id)) receiver.heard.delete(id);
  const { processing } = await stage.progress();
  line.isCut = false;
  return processing;
}
