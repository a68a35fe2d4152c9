import { setTimeout as sleep } from "node:timers/promises";
import { metadata, runs, schemaTask, task, tasks } from "@trigger.dev/sdk";
import {
  createItemHooks,
  currentStep,
  database,
  defineStep,
  itemFailureHooks,
  registerObservers,
  StepError,
} from "intake";
import { z } from "zod";

/** Leaves a line for the test, and returns how often it has been left. */
async function note(itemId, what) {
  const sql = database().$client;
  await sql`insert into notes (item_id, what) values (${itemId}, ${what})`;
  return (await sql`select from notes where item_id = ${itemId} and what = ${what}`).length;
}

async function untilSucceeded(itemId, count) {
  const succeeded = () =>
    database().$client`select from intake.steps where item_id = ${itemId} and state = 'succeeded'`;
  while ((await succeeded()).length < count) await sleep(10);
}

registerObservers({
  pager: { onItemFailed: ({ itemId, reason }) => itemId.startsWith("paged") && note(itemId, `paged: ${reason}`) },
});

tasks.catchError(({ error }) => (error.message === "global" ? { skipRetrying: true } : undefined));

/** Does as its payload says. It fails the first `failures` times that it runs. */
async function run({ itemId, name, failures = 0, error, permanent, next = [], plainNext = [], crashes, waitsFor }) {
  if (waitsFor) await untilSucceeded(itemId, waitsFor.successes);
  if (crashes) process.kill(process.pid, "SIGKILL");
  for (const { options, ...step } of next) await itemFailureHooks.trigger("work", { itemId, ...step }, options);
  for (const step of plainNext) await tasks.trigger("work", { itemId, ...step });
  if ((await note(itemId, name)) <= failures)
    throw error ? new Error(error) : new StepError("busy", "Busy.", { permanent });
}

export const work = task({ id: "work", ...itemFailureHooks, run });

export const ownHooks = task({
  id: "own-hooks",
  ...itemFailureHooks,
  onStartAttempt: async ({ payload }) => void (await note(payload.itemId, "own start")),
  catchError: async ({ error }) => (error.message === "declined" ? { skipRetrying: true } : undefined),
  onFailure: async ({ payload: { itemId, apology } }) => {
    await note(itemId, "own failure");
    if (apology) await itemFailureHooks.trigger("work", { itemId, name: apology });
  },
  onSuccess: async ({ payload }) => void (await note(payload.itemId, "own success")),
  run,
});

export const wrapsHook = task({
  id: "wraps-hook",
  ...itemFailureHooks,
  catchError: (params) => itemFailureHooks.catchError(params),
  run,
});

export const awaits = task({
  id: "awaits",
  ...itemFailureHooks,
  run: async ({ itemId, child }) => (await work.triggerAndWait({ itemId, name: "awaited", ...child })).ok,
});

export const handsOn = task({
  id: "hands-on",
  ...itemFailureHooks,
  run: async ({ itemId, name }) => {
    await note(itemId, name);
    if (name === "first") await tasks.trigger("hands-on", { itemId, name: "second" }, { metadata: metadata.current() });
  },
});

export const noHooks = task({ id: "no-hooks", run });

const describeRun = ({ run, machine, queue }) => ({
  tags: run.tags,
  machine: machine.name,
  queue: queue.name,
  plan: metadata.get("plan"),
});

export const echo = task({
  id: "echo",
  ...itemFailureHooks,
  run: async ({ itemId, at }, { ctx }) => {
    await currentStep().once("paid", () => note(itemId, "paid"));
    if (ctx.attempt.number === 1) throw new Error("once more");
    return { year: at.getUTCFullYear(), ...describeRun(ctx) };
  },
});

export const defined = schemaTask({
  ...defineStep({ id: "defined", input: z.object({}) }).task,
  ...itemFailureHooks,
  run: async (_, { ctx }) => describeRun(ctx),
});

export const returnsPayload = task({
  id: "returns-payload",
  ...itemFailureHooks,
  run: async ({ row, text = "" }) => [JSON.stringify(row), text.length],
});

export const rejects = task({
  id: "rejects",
  retry: { maxAttempts: 2 },
  ...itemFailureHooks,
  run: ({ value }) => Promise.reject(value),
});

export const remembers = task({
  id: "remembers",
  ...itemFailureHooks,
  run: async ({ itemId, size }, { ctx }) => {
    const { due, tags } = await currentStep().once("booking", async () => {
      await note(itemId, "paid");
      return { due: new Date(0), tags: new Set(["a"]), text: "x".repeat(size) };
    });
    if (ctx.attempt.number === 1) throw new Error("once more");
    return [due instanceof Date, tags instanceof Set];
  },
});

export const subscribes = task({
  id: "subscribes",
  ...itemFailureHooks,
  run: async ({ itemId }) => (await work.triggerAndSubscribe({ itemId, name: "subscribed", failures: 3 })).ok,
});

export const failsOnce = task({
  id: "fails-once",
  retry: { maxAttempts: 1 },
  ...createItemHooks({
    item: ({ itemId, userId }) => ({ id: itemId, owner: userId, concurrencyKey: userId }),
    classify: (error) => error.message.includes("keeper@") && { reason: "no_account" },
  }),
  run: async ({ itemId }, { ctx }) => {
    if ((await note(itemId, "tried")) === 1) throw new Error("No row for keeper@lighthouse.example");
    return { ...describeRun(ctx), maxDuration: ctx.run.maxDuration, ttl: (await runs.retrieve(ctx.run.id)).ttl };
  },
});

export const inTransactions = task({
  id: "in-transactions",
  ...itemFailureHooks,
  run: async ({ itemId }) => {
    const trigger = (name, tx) => itemFailureHooks.trigger("work", { itemId, name }, { tx });
    await database().$client.begin((tx) => trigger("committed", tx));
    await database()
      .$client.begin((tx) => trigger("rolled back", tx).then(() => Promise.reject(new Error("No."))))
      .catch(() => {});
    await currentStep().finish({ write: (tx) => trigger("with the finish", tx) });
  },
});

export const returnsMuch = task({ id: "returns-much", ...itemFailureHooks, run: async () => "x".repeat(200_000) });
