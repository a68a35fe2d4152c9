import { setTimeout as sleep } from "node:timers/promises";
import postgres from "postgres";
import { startPostgres } from "../support/postgres.js";
import { OPEN_STATES, Product } from "../support/product.js";
import { installWitness } from "./audit.js";

/** Longer than any lease, back-off or sweep takes to come round. */
const STALLED_AFTER_MS = 90_000;

export type Stage = Awaited<ReturnType<typeof setStage>>;

/** The real server on a PostgreSQL cluster of its own, and a connection for looking on. */
export async function setStage() {
  const cluster = await startPostgres({ fsync: "off" });
  const product = new Product({ DATABASE_URL: cluster.url, INTAKE_LOG_LEVEL: "warn" });
  const sql = postgres(cluster.url, { max: 2, onnotice: () => {}, connection: { application_name: "onlooker" } });
  // The server leads a process group of its own, which Ctrl-C does not reach.
  const killProduct = () => void product.kill();
  process.once("exit", killProduct);

  async function close() {
    process.off("exit", killProduct);
    await product.remove();
    await sql.end({ timeout: 0 });
    await cluster.remove();
  }

  async function progress() {
    const [row] = await sql`
      select (select count(*)::int from intake.steps where state in ${sql(OPEN_STATES)}) as open,
        (select count(*)::int from intake.items where status = 'processing') as processing,
        (select count(*)::int from intake.events) as events`;
    return row;
  }

  /** Waits until `test` holds of the progress. False if nothing at all has happened for a long time. */
  async function reach(test): Promise<boolean> {
    for (let last = { events: -1, at: 0 }; ; await sleep(250)) {
      const now = await progress();
      if (test(now)) return true;
      if (now.events !== last.events) last = { events: now.events, at: Date.now() };
      if (Date.now() - last.at > STALLED_AFTER_MS) return false;
    }
  }

  try {
    await product.start();
    await installWitness(sql);
  } catch (error) {
    await close();
    throw error;
  }
  return { cluster, product, sql, progress, reach, comeToRest: () => reach(({ open }) => open === 0), close };
}
