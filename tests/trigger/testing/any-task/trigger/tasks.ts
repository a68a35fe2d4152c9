// Plain Trigger.dev tasks, which know nothing of Intake.
import {
  batch,
  idempotencyKeys,
  logger,
  metadata,
  retry,
  runs,
  streams,
  tags,
  task,
  tasks,
  wait,
} from "@trigger.dev/sdk";

const HOUR = 3_600_000;

export const double = task({
  id: "double",
  retry: { maxAttempts: 2, minTimeoutInMs: HOUR, maxTimeoutInMs: HOUR },
  run: async ({ n }) => {
    if (n < 0) throw new RangeError(`${n} is negative`);
    metadata.parent.increment("done", 1);
    metadata.root.append("seen", n);
    return n * 2;
  },
});

const describe = (result) => (result.ok ? result.output : (result.error.name ?? result.error));

async function hoursOf(work) {
  const start = Date.now();
  await work();
  const end = new Date();
  return Math.round((end.getTime() - start) / HOUR);
}

let letArrive = () => {};
let hasNextBegun = false;
let forgotten = Promise.resolve();

const acts = {
  return: ({ value }) => value,
  context: (_payload, ctx) => ctx,
  child: async ({ task = "script", payload, options }) => describe(await tasks.triggerAndWait(task, payload, options)),
  fire: async ({ payload, options }) => (await tasks.trigger("script", payload, options)).id,
  async fanOut({ ns }) {
    metadata.set("done", 0);
    await tags.add(["zebra", "apple"]);
    return (await double.batchTriggerAndWait(ns.map((n) => ({ payload: { n } })))).runs.map(describe);
  },
  mixedBatch: async ({ items }) => (await batch.triggerAndWait(items)).runs.map(describe),
  async relatives(_payload, ctx) {
    const { batchId } = await script.batchTrigger([{ payload: { act: "context" } }]);
    const child = await runs.poll((await batch.retrieve(batchId)).runs[0]);
    return { child, self: await runs.retrieve(ctx.run.id), batch: await batch.retrieve(batchId) };
  },
  async keyedTwice(_payload, ctx) {
    metadata.increment("attempts", 1);
    const one = await double.triggerAndWait({ n: 1 }, { idempotencyKey: "one" }).unwrap();
    const { runs } = await double.batchTriggerAndWait([{ payload: { n: 2 } }], { idempotencyKey: "batch" });
    await wait.for({ hours: 1, idempotencyKey: ctx.run.id });
    if (ctx.attempt.number === 1) throw new Error("once more");
    return [one, ...runs.map(describe), Math.round((Date.now() - ctx.run.startedAt.getTime()) / HOUR)];
  },
  async resetKey() {
    const trigger = async () => (await double.trigger({ n: 1 }, { idempotencyKey: "key" })).id;
    const [first, again] = [await trigger(), await trigger()];
    await idempotencyKeys.reset("double", "key");
    return [again === first, (await trigger()) === first];
  },
  async cancelChild(_payload, ctx) {
    await script.trigger({ act: "cancelSibling", parentId: ctx.run.id }, { delay: "1m" });
    return acts.child({ payload: { act: "sleep", hours: [1] }, options: { tags: "doomed" } });
  },
  async cancelSibling({ parentId }) {
    const { children } = (await runs.retrieve(parentId)).relatedRuns;
    await runs.cancel(children.find(({ tags }) => tags.includes("doomed")).id);
  },
  sleep: ({ hours }) =>
    hoursOf(async () => {
      for (const [index, each] of hours.entries()) {
        await wait.for({ hours: each });
        metadata.set("waits", index + 1);
      }
    }),
  until: () => hoursOf(() => wait.until({ date: new Date(Date.now() + 48 * HOUR) })),
  backOff: () =>
    hoursOf(() =>
      retry.onThrow(({ attempt }) => attempt < 3 && Promise.reject(new Error("not yet")), {
        minTimeoutInMs: HOUR,
        maxTimeoutInMs: HOUR,
      }),
    ),
  shortWaits: () =>
    hoursOf(async () => {
      for (let count = 0; count < 400; count++) await wait.for({ seconds: 5 });
    }),
  poll: async () => (await runs.poll(await script.trigger({ act: "sleep", hours: [3] }))).output,
  forget({ call }) {
    void (call === "wait" ? wait.for({ hours: 1 }) : script.triggerAndWait({ act: "sleep", hours: [1] }));
  },
  /** Returns while its request for a child is still on its way. */
  async forgetSlowChild() {
    const { fetch } = globalThis;
    await new Promise((isOnItsWay) => {
      globalThis.fetch = (...request) => {
        globalThis.fetch = fetch;
        isOnItsWay();
        return new Promise((arrive) => {
          letArrive = () => arrive(fetch(...request));
        });
      };
      const child = script.triggerAndWait({ act: "return" });
      forgotten = new Promise((settle) => void child.finally(settle));
    });
  },
  async outliveForgotten() {
    hasNextBegun = true;
    letArrive();
    await forgotten;
    // By the end of a request, the rejection that nothing handles has been reported.
    await tags.add("undisturbed");
    return "undisturbed";
  },
  leaveBehind({ call }) {
    const fail = () => {
      throw new Error("left behind");
    };
    hasNextBegun = false;
    forgotten = new Promise((hasFailed) => {
      const timer = setInterval(() => {
        if (!hasNextBegun) return;
        clearInterval(timer);
        hasFailed();
        void (call === "throw" ? fail() : Promise.resolve().then(fail));
      }, 1);
    });
  },
  parallel: () => Promise.all([wait.for({ hours: 1 }), wait.for({ hours: 2 })]),
  async approval({ timeout, afterHours = 0, tokenId }) {
    await wait.for({ hours: afterHours });
    return describe(await wait.forToken(tokenId ?? (await wait.createToken({ timeout, tags: "approval" }))));
  },
  bulk: () => runs.bulk.list(),
  async talk() {
    logger.debug("Thinking", { depth: 1 });
    console.log("said %d words", 2);
    streams.pipe("words", ReadableStream.from(["high", "water"]));
  },
  async post() {
    const send = () => fetch("https://mail.example/send", { method: "POST", body: "hello" });
    return (await send().catch(send)).text();
  },
};

const run = async (payload, { ctx }) => acts[payload.act](payload, ctx);

export const script = task({ id: "script", retry: { maxAttempts: 1 }, run });
export const single = task({ id: "single", queue: { concurrencyLimit: 1 }, run });
