// The hooks in a new process, as every deployed run is, beside a task that sets its row's status by hand. Both are
// bundled as Trigger.dev would, and reach PostgreSQL through TLS with a SCRAM password.
import { execFileSync, fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chownSync, cpSync, mkdirSync, mkdtempSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stringifyIO } from "@trigger.dev/core/v3";
import { build } from "esbuild";
import { connect, database, disconnect, itemFailureHooks, migrate } from "../../trigger/index.js";
import { createRun, executionOf } from "../../trigger/runner/run.js";
import { setEngine } from "../../trigger/server.js";
import { startMockPlatform } from "../support/mock-platform.js";
import { startLine } from "../support/pooler.js";
import { startPostgres } from "../support/postgres.js";
import { cleanEnv } from "../support/product.js";
import { certificate } from "../trigger/extract/fetch/certificate.js";
import { median, report } from "./measuring.js";

const ROOT = join(import.meta.dirname, "../..");
const SECRET_KEY = "tr_prod_bench";
const ROUNDS = 25;

const TASKS = {
  bare: `task({ id: "work", run: work });`,
  byHand: `import postgres from "postgres";
    const sql = postgres(process.env.DATABASE_URL, { prepare: false });
    task({ id: "work", run: ({ itemId }) => work().then(() => sql\`update rows set status = 'done' where id = \${itemId}\`) });`,
  // Every project that has the hooks has the reaper too, and the bundler gives both the same chunks.
  hooks: `import { createReaperTask, itemFailureHooks } from "intake-library";
    task({ id: "work", ...itemFailureHooks, run: work });
    globalThis.createReaperTask = createReaperTask;`,
};

/**
 * The hooks keep parts of the SDK that a bundler would otherwise drop, and so may the application. The targets are for
 * Intake's own share, where the whole SDK is there in any case.
 */
const SDKS = {
  whole: `import * as core from "@trigger.dev/core/v3"; import * as sdk from "@trigger.dev/sdk"; globalThis.kept = [core, sdk];`,
  shaken: "",
};

function installLibrary(folder: string) {
  const library = join(folder, "project/node_modules/intake-library");
  mkdirSync(library, { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
  const pack = [join(ROOT, "scripts/pack-library.js"), "--pack-destination", folder];
  const tarball = String(execFileSync(process.execPath, pack)).trim().split("\n").at(-1);
  execFileSync("tar", ["xzf", join(folder, tarball), "-C", library, "--strip-components=1"]);
  cpSync(join(import.meta.dirname, "one-run.js"), join(folder, "project/one-run.js"));
}

async function bundleTask(folder: string, name: string, code: string) {
  const file = join(folder, `${name}.mjs`);
  await build({
    stdin: {
      contents: `import { execute, work } from "./one-run.js"; import { task } from "@trigger.dev/sdk"; ${code} await execute("work");`,
      resolveDir: join(folder, "project"),
    },
    banner: {
      js: 'import { createRequire as newRequire } from "node:module"; const require = newRequire(import.meta.url);',
    },
    ...{ outfile: file, bundle: true, format: "esm", platform: "node", target: "node20", logLevel: "error" },
  });
  return { name, file, kb: statSync(file).size / 1024, runs: [] };
}

function startSecureCluster(folder: string) {
  const { key, cert } = certificate("localhost");
  const files = { key, cert, hba: "hostssl all all all scram-sha-256\n" };
  // PostgreSQL does not run as root, and reads only a key that is its own.
  const owner = process.getuid() === 0 && Number(execFileSync("id", ["-u", "postgres"]));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content, { mode: 0o600 });
  for (const name of owner ? [".", ...Object.keys(files)] : []) chownSync(join(folder, name), owner, 0);
  const [keyFile, certFile, hbaFile] = Object.keys(files).map((name) => join(folder, name));
  return startPostgres({ ssl: "on", ssl_key_file: keyFile, ssl_cert_file: certFile, hba_file: hbaFile });
}

/** Starts an item, and returns the attempt that Trigger.dev would hand to a worker for it. */
async function newExecution(itemId: string) {
  const runs = [];
  async function trigger(taskId, payload, options) {
    runs.push(createRun({ taskId, payload: await stringifyIO(payload), options: { metadata: options.metadata } }));
    return { id: runs.at(-1).id, publicAccessToken: "token" };
  }
  setEngine({ secretKey: SECRET_KEY, url: "http://127.0.0.1:1" }, { tasks: { trigger } });
  await database().$client`insert into rows values (${itemId}, 'processing')`;
  await itemFailureHooks.trigger("work", { itemId });
  const run = runs.find(({ taskId }) => taskId === "work");
  return executionOf({ ...run, attempts: 1 }, { id: "work", filePath: "task.js" });
}

async function runOnce(file: string, execution, line, variables) {
  const start = line.roundTrips;
  const child = fork(file, [JSON.stringify(execution)], { env: cleanEnv(variables), execArgv: [] });
  await once(child, "message");
  const running = line.roundTrips;
  child.send("go on");
  const [{ result, cpuMs }] = await once(child, "message");
  if (!result.ok) throw new Error(`The run failed: ${JSON.stringify(result.error)}`);
  // The line does not see TCP's own handshake.
  return { cpuMs, before: running - start + 1, after: line.roundTrips - running };
}

/** What the hooks and the UPDATE each add to the bare task. */
async function compare(folder: string, sdk: string, runTask) {
  const tasks = await Promise.all(Object.entries(TASKS).map(([name, code]) => bundleTask(folder, name, sdk + code)));
  // In turns, so that a slow moment of the machine falls on all three.
  for (let round = 0; round < ROUNDS; round++) {
    const execution = await newExecution(randomUUID());
    for (const { file, runs } of tasks) runs.push(await runTask(file, execution));
  }
  const [{ count }] = await database().$client`
    select count(*)::int from intake.items join rows using (id) where (items.status, rows.status) <> ('completed', 'done')`;
  if (count > 0) throw new Error(`${count} items were not completed both ways.`);

  const [bare, ...others] = tasks;
  return others.map(({ kb, runs }) => ({
    kb: Math.round(kb - bare.kb),
    ms: median(runs.map(({ cpuMs }, round) => cpuMs - bare.runs[round].cpuMs)),
    before: median(runs.map(({ before }) => before)),
    after: median(runs.map(({ after }) => after)),
  }));
}

export async function measure() {
  const folder = mkdtempSync(join(tmpdir(), "intake-bench-"));
  installLibrary(folder);
  const cluster = await startSecureCluster(folder);
  const url = `${cluster.url}?sslmode=require`;
  const line = await startLine({ port: Number(new URL(url).port) });
  // Now and then a run is the one that has to schedule the next wake-up.
  const platform = await startMockPlatform(() => ({ id: "run_wake_up" }));
  const { TRIGGER_API_URL } = platform.env;
  const variables = { DATABASE_URL: line.urlOf(url), TRIGGER_SECRET_KEY: SECRET_KEY, TRIGGER_API_URL };
  const runTask = (file, execution) => runOnce(file, execution, line, variables);
  try {
    connect({ databaseUrl: url, engine: null });
    await migrate();
    await database().$client`create table rows (id text primary key, status text)`;

    const [byHand, hooks] = await compare(folder, SDKS.whole, runTask);
    const detail = `${hooks.ms.toFixed(0)} beside ${byHand.ms.toFixed(0)} ms`;
    report("CPU that the hooks add, times one UPDATE by hand", hooks.ms / byHand.ms, { atMost: 1.5 }, detail);
    report("KB that they add to the bundle", hooks.kb, { atMost: 500 }, `${byHand.kb} by hand`);
    report("Round trips before run, with TLS", hooks.before, { atMost: 7 }, "");
    report("Round trips after it", hooks.after, { atMost: 1 }, "");

    const [least, most] = await compare(folder, SDKS.shaken, runTask);
    console.log(
      `      With the parts of the SDK that they keep: ${(most.ms / least.ms).toFixed(2)} times the CPU, and ${most.kb} KB`,
    );
  } finally {
    await disconnect();
    platform.close();
    line.stop();
    await cluster.remove();
    rmSync(folder, { recursive: true });
  }
}
