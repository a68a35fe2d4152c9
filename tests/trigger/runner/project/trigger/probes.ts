import { spawn } from "node:child_process";
import { appendFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { usage } from "@trigger.dev/core/v3";
import { concurrencyLimit, logger, queue, schedules, schemaTask, tasks, wait } from "@trigger.dev/sdk";
import { z } from "zod";

const folder = process.env.PROBE_FOLDER;
if (existsSync(join(folder, "unloadable"))) throw new Error("told not to load");

function note(hook, ctx, more) {
  const entry = { hook, runId: ctx.run.id, attempt: ctx.attempt.number, pid: process.pid, at: Date.now(), ...more };
  appendFileSync(join(folder, "trace"), `${JSON.stringify(entry)}\n`);
}

const hoard = [];
const forever = () => new Promise(() => {});

const acts = {
  return: ({ value }) => value,
  context: (_payload, { ctx }) => ctx,
  throw() {
    throw Object.assign(new Error("boom"), { name: "ProbeError" });
  },
  async gate({ gate }, { signal }) {
    while (!existsSync(join(folder, gate ?? "never"))) await sleep(10, undefined, { signal });
  },
  hang: forever,
  spin() {
    for (;;);
  },
  signal({ signal }) {
    process.kill(process.pid, signal);
    return forever();
  },
  exit: () => process.exit(3),
  uncaught() {
    setTimeout(acts.throw);
    return forever();
  },
  unhandled() {
    Promise.reject(new Error("nobody listens"));
    return forever();
  },
  async allocate({ megabytes, thenWaitMs = 0 }) {
    hoard.push(Buffer.alloc(megabytes * 2 ** 20, 1));
    await sleep(thenWaitMs);
  },
  fillHeap() {
    for (;;) hoard.push(new Array(100_000).fill(Math.random()));
  },
  log() {
    logger.debug("too fine");
    logger.info("from the logger", { pages: 3 });
    logger.error("logger's error");
    console.log("from the console");
  },
  subprocess(_payload, { ctx }) {
    note("subprocess", ctx, { pid: spawn("sleep", ["600"]).pid });
    return acts.spin();
  },
  async child(_payload, { ctx }) {
    note("child", ctx, { childId: (await tasks.trigger("probe", {}, { delay: "1h" })).id });
    await forever();
  },
  async ticks({ count }) {
    for (let tick = 0; tick < count; tick++) await sleep(300);
  },
  paused: ({ ms }) => usage.pauseAsync(() => sleep(ms)),
  waitFor: ({ seconds }) => wait.for({ seconds }),
  async token(_payload, { ctx }) {
    const token = await wait.createToken();
    note("token", ctx, { url: token.url });
    return wait.forToken(token).unwrap();
  },
  async children({ each }) {
    const { runs } = await tasks.batchTriggerAndWait(
      "probe",
      each.map((payload) => ({ payload })),
    );
    return runs.map((run) => (run.ok ? run.output : run.error.name));
  },
};

const probe = (id, options) =>
  schemaTask({
    id,
    schema: z.looseObject({ act: z.enum(Object.keys(acts)).default("return") }),
    onStartAttempt: ({ ctx }) => note("onStartAttempt", ctx),
    run(payload, params) {
      note("run", params.ctx, { machine: params.ctx.machine.name });
      if (params.ctx.attempt.number !== payload.succeedOn) return acts[payload.act](payload, params);
    },
    catchError({ payload, ctx }) {
      note("catchError", ctx);
      if (payload.catchError === "throw") throw new Error("catchError broke");
      return payload.catchError;
    },
    onWait: ({ ctx }) => note("onWait", ctx),
    onResume: ({ ctx }) => note("onResume", ctx),
    onSuccess: ({ ctx }) => note("onSuccess", ctx),
    onFailure: ({ ctx }) => note("onFailure", ctx),
    onCancel: ({ ctx, signal }) => note("onCancel", ctx, { aborted: signal.aborted }),
    ...options,
  });

const shared = concurrencyLimit({ name: "shared", total: 1 });

probe("probe");
probe("keyed", { concurrency: { perKey: 1, total: 2 } });
probe("shares-a", { concurrency: shared });
probe("shares-b", { concurrency: shared });
probe("named-queue", { queue: queue({ name: "old", concurrencyLimit: 1 }) });
probe("own-queue", { queue: { concurrencyLimit: 1 } });
probe("large", { machine: "medium-1x" });
probe("grows", { retry: { maxAttempts: 3, minTimeoutInMs: 1, outOfMemory: { machine: "medium-1x" } } });

schedules.task({
  id: "new-year",
  cron: { pattern: "0 0 1 1 *", timezone: "Asia/Tokyo" },
  run: async (payload) => ({ ...payload, isDate: payload.timestamp instanceof Date }),
});
