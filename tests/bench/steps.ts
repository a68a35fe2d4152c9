// The CPU of a step that only calls `finish`, beside that of a DBOS workflow of one step that does nothing. Each is
// enqueued by a call of its own. All processes count: the caller, the runner with its workers, and the database.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DBOS } from "@dbos-inc/dbos-sdk";
import postgres from "postgres";
import { connect, disconnect, startItem } from "../../trigger/index.js";
import { cpuMsOf, inParallel, median, newDatabase, postmasterOf, report, withProduct } from "./measuring.js";
import { nothing } from "./project/trigger/nothing.js";

const JOBS = Array.from({ length: 1500 });

/** `add` enqueues a job, and `done` is a query for how many have ended well. Returns the CPU of one job in a pass. */
function passesOf(url: string, postmaster: string, { add, done, around = (enqueue) => enqueue() }) {
  const sql = postgres(url, { max: 1, idle_timeout: 1 });
  let expected = 0;
  return async () => {
    // The runner is below this process. The cluster has detached itself.
    const cpuMs = () => cpuMsOf(process.pid) + cpuMsOf(postmaster);
    const before = cpuMs();
    await around(() => inParallel(JOBS, add));
    expected += JOBS.length;
    while (Number((await sql.unsafe(done))[0].count) < expected) await sleep(500);
    return (cpuMs() - before) / JOBS.length;
  };
}

/** The median of three passes, after one that warms up. */
async function typical(pass: () => Promise<number>) {
  await pass();
  return median([await pass(), await pass(), await pass()]);
}

async function cpuOfDbos(url: string, postmaster: string) {
  const workflow = DBOS.registerWorkflow(() => DBOS.runStep(async () => "done", { name: "step" }), { name: "nothing" });
  DBOS.setConfig({ name: "bench", systemDatabaseUrl: url, logLevel: "error" });
  await DBOS.launch();
  await DBOS.registerQueue("jobs");
  const add = () => DBOS.startWorkflow(workflow, { queueName: "jobs" })();
  const done = "select count(*) from dbos.workflow_status where status = 'SUCCESS'";
  return typical(passesOf(url, postmaster, { add, done })).finally(() => DBOS.shutdown());
}

async function cpuOfIntake(product, postmaster: string) {
  const { DATABASE_URL: url } = product.env;
  connect({ databaseUrl: url, engine: null, poolSize: 4 });
  const add = () => startItem({ step: nothing.with({}) });
  const done = "select count(*) from intake.items where status = 'completed'";
  const around = (enqueue) =>
    product
      .set("all", { paused: true })
      .then(enqueue)
      .then(() => product.set("all", {}));
  return typical(passesOf(url, postmaster, { add, done, around })).finally(disconnect);
}

export async function measure({ cluster }) {
  const postmaster = await postmasterOf(cluster);
  const baseline = await cpuOfDbos(await newDatabase(cluster), postmaster);
  const env = { DATABASE_URL: await newDatabase(cluster) };
  const project = join(import.meta.dirname, "project");
  const own = await withProduct(env, (product) => cpuOfIntake(product, postmaster), project);
  const detail = `${own.toFixed(1)} beside ${baseline.toFixed(1)} ms`;
  report("CPU of a trivial step, times a DBOS workflow's", own / baseline, { atMost: 0.8 }, detail);
}
