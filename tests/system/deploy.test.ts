import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { cp, mkdir, mkdtemp, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Cron } from "croner";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { TaskRunProcess } from "../../node_modules/trigger.dev/dist/esm/executions/taskRunProcess.js";
import { EXTERNAL_PACKAGES } from "../../trigger/extract/external-packages.js";
import { REAPER_ID } from "../../trigger/library/engine/engine.js";
import { REAPER_RETRY } from "../../trigger/library/engine/reaper.js";
import { MACHINES } from "../../trigger/runner/machines.js";
import { createRun, executionOf } from "../../trigger/runner/run.js";
import { STEPS } from "../../trigger/tasks/steps.js";
import { npmInstall, run } from "../support/commands.js";
import { createTestDatabase } from "../support/database.js";
import { imageWithText, pdf, scannedPdf } from "../support/files.js";
import { startMockPlatform } from "../support/mock-platform.js";
import { cleanEnv, form, Product, until } from "../support/product.js";
import { articleHtml, reply, startSite } from "../support/site.js";
import { docx } from "../support/word.js";
import { certificate } from "../trigger/extract/fetch/certificate.js";

/** The project that `executionOf` names in a run's context. */
const PROJECT_REF = "proj_embedded";
const GERMAN = "@tesseract.js-data/deu";

const AUTHORITY = certificate("A private authority").cert;

const top = await mkdtemp(join(tmpdir(), "intake-deploy-"));
/** A clone with a second OCR language. It finds the other packages through a link further up. */
const clone = join(top, "linked/german/clone");
/** Stands for the deployed image: there is no node_modules above it. */
const image = join(top, "image");

const database = await createTestDatabase();
const site = await startSite();
/** They are delayed, so the test says when one runs. */
const wakeUps = [];
const platform = await startMockPlatform((path, body) => {
  const [, task] = /^\/api\/v1\/tasks\/(.+)\/trigger$/.exec(path) ?? [];
  if (task === REAPER_ID) return { id: `run_wake_up_${wakeUps.push(body)}` };
  if (task) return { id: enqueue(task, body) };
  // A reply that the SDK cannot read is no answer to the sweep, which then leaves the run alone.
  if (path.startsWith("/api/v3/runs/")) return {};
});
const env = cleanEnv({ ...platform.env, HOME: top, XDG_CONFIG_HOME: top, CI: "1", NO_COLOR: "1" });
const server = new Product({
  DATABASE_URL: database.url,
  TRIGGER_API_URL: platform.env.TRIGGER_API_URL,
  TRIGGER_SECRET_KEY: "tr_prod_sk_of_the_server",
  TRIGGER_PROJECT_REF: PROJECT_REF,
});

const readJson = async (name: string) => JSON.parse(await readFile(join(image, name), "utf8"));
const deploy = (variables = {}) =>
  run(clone, ["npm", "run", "deploy", "--", "--dry-run"], {
    ...env,
    TRIGGER_ACCESS_TOKEN: "tr_prod_sk_ci",
    ...variables,
  });

let runs = Promise.resolve();
const results = [];

/** Gives each run a process of its own and ends it with the run, by the CLI's own class, as a deployed worker does. */
function enqueue(taskId: string, { payload, options }): string {
  const task = platform.indexed[0].tasks.find(({ id }) => id === taskId);
  const queued = createRun({ taskId, payload: { data: payload, dataType: options.payloadType }, options }, task);
  const execute = async () => {
    const worker = new TaskRunProcess({
      workerManifest: await readJson("index.json"),
      cwd: image,
      env: {
        ...platform.env,
        INTAKE_OCR_LANGUAGES: "eng,deu",
        DATABASE_URL: database.url,
        TRIGGER_SECRET_KEY: "tr_prod_root",
        INTAKE_FETCH_ALLOW: "127.0.0.0/8",
        INTAKE_LOG_LEVEL: "warn",
      },
      serverWorker: { id: "worker", contentHash: "hash", version: "1", engine: "V2" },
      machineResources: MACHINES[queued.machine],
    }).initialize();
    const execution = executionOf({ ...queued, attempts: 1 }, task);
    const result = await worker
      .execute({ payload: { execution, traceContext: {} }, messageId: randomUUID() })
      .catch(String);
    results.push({ taskId, result });
    await worker.cleanup(true);
  };
  runs = runs.then(execute);
  return queued.id;
}

beforeAll(async () => {
  await mkdir(clone, { recursive: true });
  await symlink(resolve("node_modules"), join(top, "linked/node_modules"));
  await npmInstall(join(clone, ".."), GERMAN);
  for (const name of [
    "app",
    "db",
    "trigger",
    "scripts",
    "trigger.config.ts",
    "tsconfig.json",
    "package.json",
    "package-lock.json",
  ])
    await cp(name, join(clone, name), { recursive: true });
  // Node's own parser would trip over the byte order mark and the line of spaces.
  await writeFile(
    join(clone, ".env"),
    `\uFEFFTRIGGER_PROJECT_REF=${PROJECT_REF}\n  \nINTAKE_OCR_LANGUAGES=eng,deu\nINTAKE_CA_CERT="${AUTHORITY}"\n`,
  );

  const [, built] = /View the built project at (\S+)/.exec(await deploy());
  await cp(built, image, { recursive: true });

  // What the CLI's Containerfile does, with the image's folder in place of /app.
  await npmInstall(image, "--no-package-lock");
  const build = JSON.parse(JSON.stringify(await readJson("build.json")).replaceAll('"/app/', `"${image}/`));
  await writeFile(join(image, "build.json"), JSON.stringify(build));
  const indexing = { TRIGGER_SECRET_KEY: "tr_prod_root", TRIGGER_PROJECT_REF: PROJECT_REF, TRIGGER_DEPLOYMENT_ID: "1" };
  await run(image, [process.execPath, build.indexControllerEntryPoint], { ...env, ...indexing });

  // A worker takes its options from the process that starts it.
  vi.stubEnv("NODE_OPTIONS", platform.env.NODE_OPTIONS);
  // The CLI passes on every line that a worker prints.
  vi.spyOn(console, "log").mockReturnValue();
  await server.start();
}, 600_000);

afterAll(async () => {
  await server.remove();
  await runs;
  platform.close();
  site.close();
  await database.drop();
  await rm(top, { recursive: true, force: true });
});

test("every task is indexed, and states its machine, time limit and retries", () => {
  const { tasks } = platform.indexed[0];
  expect(tasks.map(({ id }) => id).sort()).toEqual([...STEPS.map(({ id }) => id), REAPER_ID].sort());
  for (const task of tasks) {
    const { maxAttempts, maxDuration } = STEPS.find(({ id }) => id === task.id)?.policy ?? {
      maxAttempts: REAPER_RETRY.maxAttempts,
      maxDuration: 900,
    };
    expect(task).toMatchObject({
      machine: { preset: expect.any(String) },
      maxDuration,
      retry: { maxAttempts },
      ttl: "14d",
    });
  }
});

test("all the runs that the limits allow at once fit a worker of 8 GB", () => {
  const { tasks, concurrencyLimits } = platform.indexed[0];
  const gigabytes = new Map();
  for (const { id, machine, concurrency } of tasks) {
    const shared = concurrencyLimits.find(({ name }) => concurrency.limits?.includes(name));
    const key = shared?.name ?? id;
    gigabytes.set(
      key,
      Math.max(gigabytes.get(key) ?? 0, (shared ?? concurrency.inline).total * MACHINES[machine.preset].memory),
    );
  }
  expect([...gigabytes.values()].reduce((sum, each) => sum + each)).toBe(7.5);
});

test("the one cron is valid, and no more frequent than the free plan's hour", () => {
  const schedules = platform.indexed[0].tasks.flatMap(({ schedule }) => schedule ?? []);
  expect(schedules).toHaveLength(1);
  const [{ cron, timezone }] = schedules;
  const times = new Cron(cron, { mode: "5-part", timezone }).nextRuns(50);
  expect(Math.min(...times.slice(1).map((time, index) => time - times[index]))).toBe(3_600_000);
});

test("the image installs the external packages and the chosen languages", async () => {
  const { dependencies } = await readJson("package.json");
  expect(Object.keys(dependencies)).toEqual(expect.arrayContaining([...EXTERNAL_PACKAGES, GERMAN]));
});

test("the image holds the private authority, and is built with its path", async () => {
  expect(await readFile(join(image, "private-authority.pem"), "utf8")).toBe(AUTHORITY);
  // The CLI writes such a line for each argument that it will pass to the build.
  expect(await readFile(join(image, "Containerfile"), "utf8")).toContain(
    "ENV NODE_EXTRA_CA_CERTS=$NODE_EXTRA_CA_CERTS\n",
  );
});

test("a language that is not installed stops the deploy", async () => {
  await expect(deploy({ INTAKE_OCR_LANGUAGES: "eng,fra" })).rejects.toThrow("npm install @tesseract.js-data/fra");
});

test("`npm run dev:trigger` builds and indexes the same tasks", async () => {
  const options = { cwd: clone, env: { ...env, TRIGGER_ACCESS_TOKEN: "tr_pat_of_a_developer" }, detached: true };
  const dev = spawn("npm", ["run", "dev:trigger"], options);
  let output = "";
  for (const stream of [dev.stdout, dev.stderr]) stream.on("data", (chunk) => (output += chunk));
  onTestFinished(async () => {
    if (dev.exitCode !== null) return;
    process.kill(-dev.pid, "SIGINT");
    await once(dev, "close");
  });
  await until("the tasks to be indexed", () => {
    if (dev.exitCode !== null) throw new Error(output);
    return platform.indexed[1];
  });
  const [deployed, local] = platform.indexed.map(({ tasks }) => tasks.map(({ id }) => id).sort());
  expect(local).toEqual(deployed);
});

test("the built tasks read a page, a PDF, an image, a scan and documents, each run in a deployed worker's process", async () => {
  const picture = site.address(reply.body(await imageWithText("A cover"), "image/png"));
  const word = `marmalade <img src="${picture.url}">`;
  const article = reply.article({ word, head: `<meta property="og:image" content="${picture.url}">` });
  const ids = {
    marmalade: await server.save(site.address(article).url),
    lighthouse: await server.save(
      site.address(reply.body(pdf(["The lighthouse keeper wrote this."]), "application/pdf")).url,
    ),
    harbour: await server.upload("sign.png", await imageWithText("Welcome to the harbour")),
    orchard: await server.upload("scan.pdf", await scannedPdf(["orchard"])),
  };
  // A run triggers its successor before it ends, so the line is empty only when all the work is done.
  async function finishRuns() {
    await expect.poll(() => server.sql("select from intake.steps where state = 'pending'")).toEqual([]);
    for (let last: unknown; last !== runs; await last) last = runs;
  }
  await finishRuns();
  await server.ok("PUT", `/api/items/${ids.marmalade}/file`, form("page.html", articleHtml()));
  await finishRuns();
  await server.act(ids.marmalade, "versions/1/restore");
  const documents = [
    await server.upload("a.docx", docx("More paraffin")),
    await server.upload("a.md", "More *paraffin*"),
  ];
  await finishRuns();
  enqueue(REAPER_ID, wakeUps[0]);
  await runs;

  expect(results.filter(({ result }) => !result.ok)).toEqual([]);
  expect(new Set(results.map(({ taskId }) => taskId))).toEqual(new Set([...STEPS.map(({ id }) => id), REAPER_ID]));
  for (const id of documents) expect((await server.item(id)).text).toBe("More paraffin");
  for (const [word, id] of Object.entries(ids)) {
    const read = { status: "completed", text: expect.stringContaining(word), coverUrl: expect.any(String) };
    expect(await server.item(id)).toMatchObject(read);
  }
}, 400_000);
