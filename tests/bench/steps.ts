// Steps that only call `finish`, beside graphile-worker jobs of one UPDATE. Both start from a full queue.
import { EventEmitter, once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Logger, makeWorkerUtils, run } from "graphile-worker";
import { connect, disconnect, startItems } from "../../trigger/index.js";
import { drained, median, newDatabase, report, secondsOf, withProduct } from "./measuring.js";
import { nothing } from "./project/trigger/nothing.js";

const STEPS = 3000;

async function graphileRate(connectionString: string) {
  const options = { connectionString, logger: new Logger(() => () => {}) };
  const utils = await makeWorkerUtils(options);
  const query = (statement: string) => utils.withPgClient((client) => client.query(statement));
  await utils.migrate();
  await query(
    `create table counters as select id, 0 as runs from generate_series(1, ${STEPS}) id; alter table counters add primary key (id)`,
  );

  const pass = async () => {
    await query(`select graphile_worker.add_job('count', json_build_object('id', id)) from counters`);
    const events = new EventEmitter();
    let [done, startedAt] = [0, 0];
    events.once("job:start", () => {
      startedAt = performance.now();
    });
    events.on("job:complete", () => ++done === STEPS && events.emit("drained"));
    const finished = once(events, "drained");
    const count = ({ id }, helpers) => helpers.query("update counters set runs = runs + 1 where id = $1", [id]);
    const runner = await run({ ...options, events, noHandleSignals: true, taskList: { count } });
    await finished;
    const seconds = (performance.now() - startedAt) / 1000;
    await runner.stop();
    return seconds;
  };
  await pass();
  const rate = STEPS / median([await pass(), await pass(), await pass()]);
  await utils.release();
  return rate;
}

async function intakeRate(product) {
  const transactions = async () => {
    // A connection reports its count once it has been idle for 10 s.
    await sleep(11_000);
    const [{ count }] = await product.sql(
      "select xact_commit + xact_rollback as count from pg_stat_database where datname = current_database()",
    );
    return Number(count);
  };
  const pass = async () => {
    await product.set("all", { paused: true });
    await startItems(Array.from({ length: STEPS }, () => ({ step: nothing.with({}) })));
    return secondsOf(() => product.set("all", {}).then(() => drained(product)));
  };

  connect({ databaseUrl: product.env.DATABASE_URL, engine: null });
  const before = await transactions();
  await pass();
  const rate = STEPS / median([await pass(), await pass(), await pass()]);
  await disconnect();
  const { completed } = await product.get("/api/stats");
  if (completed !== 4 * STEPS) throw new Error(`Only ${completed} of ${4 * STEPS} items completed.`);
  return { rate, transactions: ((await transactions()) - before) / (4 * STEPS) };
}

export async function measure({ cluster }) {
  const baseline = await graphileRate(await newDatabase(cluster));
  const env = { DATABASE_URL: await newDatabase(cluster) };
  const { rate, transactions } = await withProduct(env, intakeRate, join(import.meta.dirname, "project"));
  report(
    "Steps that call finish, times graphile-worker's rate",
    rate / baseline,
    { atLeast: 0.35 },
    `${rate.toFixed(0)} beside ${baseline.toFixed(0)} a second`,
  );
  report("Transactions a step", transactions, { atMost: 3 }, "with the server's own and the benchmark's polling");
}
