import { setTimeout as sleep } from "node:timers/promises";
import postgres from "postgres";
import { startDistantPooler } from "../support/pooler.js";
import { startPostgres } from "../support/postgres.js";
import { OPEN_STATES, Product } from "../support/product.js";
import { startStandIn } from "../support/stand-in.js";
import { installRecorder } from "./audit.js";
import { startReceiver } from "./receiver.js";

/** Longer than any lease, back-off or sweep takes to come round. */
const STALLED_AFTER_MS = 120_000;

export type Stage = Awaited<ReturnType<typeof setStage>>;

/**
 * The real server with a webhook, on a PostgreSQL cluster of its own, and a connection for looking on. With `delayMs`,
 * the database is behind a pooler and that far off. With `onTriggerDev`, the tasks run behind a stand-in for it.
 */
export async function setStage({ seed, delayMs, onTriggerDev }) {
  const cluster = await startPostgres({ fsync: "off" });
  const line = delayMs && Object.assign(await startDistantPooler(cluster.url), { delayMs });
  const receiver = await startReceiver(seed);
  const env = { DATABASE_URL: line ? line.urlOf(cluster.url) : cluster.url, ...receiver.env };
  const engine = onTriggerDev && (await startStandIn(env));
  const product = new Product({ ...env, ...engine?.env, INTAKE_LOG_LEVEL: "warn" });
  const sql = postgres(cluster.url, { max: 2, onnotice: () => {}, connection: { application_name: "onlooker" } });
  // The server leads a process group of its own, which Ctrl-C does not reach.
  const killProduct = () => void product.kill();
  process.once("exit", killProduct);

  async function close() {
    process.off("exit", killProduct);
    await product.remove();
    await engine?.stop();
    receiver.close();
    line?.stop();
    await sql.end({ timeout: 0 });
    await cluster.remove();
  }

  async function progress() {
    const [row] = await sql`
      select (select count(*)::int from intake.steps where state in ${sql(OPEN_STATES)}) as open,
        (select count(*)::int from intake.items where status = 'processing') as processing,
        (select count(*)::int from intake.events) as events,
        (select count(*)::int from intake.deliveries) as owed`;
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
    await installRecorder(sql);
  } catch (error) {
    await close();
    throw error;
  }
  const comeToRest = () => reach(({ open, owed }) => open + owed === 0);
  return { cluster, line, receiver, engine, product, sql, progress, reach, comeToRest, close };
}
