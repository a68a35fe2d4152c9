import { sql } from "drizzle-orm";
import { describe, expect, test } from "vitest";
import { claimFailedRetry, listEvents, setSettings, startItem } from "../../../trigger/index.js";
import { gate } from "./rig/director.js";
import { history, notesOf, peek, query, startRig } from "./rig/rig.js";

const { kit, step, logged, logText } = await startRig();

const retriesOf = ({ events }) => events.filter(({ type }) => type === "retry_scheduled");
const delaysOf = (item) => retriesOf(item).map(({ disposition }) => disposition.retryDelayMs);
const busy = (options) => step((run) => run.fail("busy", options));

describe("a failed attempt", () => {
  test("is retried until the budget is spent, and only then fails the item", async () => {
    const seen = [];
    const item = await kit.run(
      step(async (run) => {
        seen.push([(await peek(run.itemId)).status, await claimFailedRetry(run.itemId)]);
        await run.fail("busy");
      }),
    );
    expect(seen).toEqual(new Array(3).fill(["processing", false]));
    expect(item).toMatchObject({ status: "failed", failureReason: "busy", failureMessage: "It was busy." });
    expect(history(item)).toEqual([
      "enqueued",
      "started 1",
      "retry_scheduled 1 busy",
      "started 2",
      "retry_scheduled 2 busy",
      "started 3",
      "failed 3 busy attempts_exhausted",
      "item_failed busy",
    ]);
  });

  test("that is permanent fails the item at once", async () => {
    const item = await kit.run(busy({ permanent: true }));
    expect(history(item)).toEqual(["enqueued", "started 1", "failed 1 busy non_retryable", "item_failed busy"]);
  });

  test("for an unforeseen error is retried, and keeps the error from users", async () => {
    const item = await kit.run(step((run) => run.throw("x is undefined")));
    expect(item).toMatchObject({ failureReason: "unknown", steps: [{ attempts: 3 }] });
    expect([item.failureMessage, ...item.events.map(({ message }) => message)].join()).not.toContain("x is undefined");
    expect(logged().filter(({ err }) => err?.message === "x is undefined")).toHaveLength(3);
  });

  test("leaves nothing of a finish whose own write failed", async () => {
    const item = await kit.run(
      step((run) => run.finishWithBadWrite(step())),
      { settings: { maxAttempts: 1 } },
    );
    expect(item).toMatchObject({ status: "failed", failureReason: "unknown", steps: [{ state: "failed" }] });
    expect(logText()).toContain("not-null constraint");
  });

  test("gets a new run when the engine's count ends before the ledger's", async () => {
    const runIds = new Set();
    const running = gate();
    await setSettings("all", { maxAttempts: 2 });
    const script = async (run) => {
      runIds.add(run.run.id);
      await running.wait(run);
      await run.fail("busy");
    };
    const id = await startItem({ step: step(script) });
    await running.reached;
    // As after an attempt that the engine counted, but that could not reach the ledger.
    await query(sql`update intake.steps set settings = jsonb_set(settings, '{all,maxAttempts}', '3')`);
    await setSettings("all", { maxAttempts: 3 });
    running.open();
    expect(history(await kit.settle(id)).slice(-4)).toEqual([
      "retry_scheduled 2 busy",
      "started 3",
      "failed 3 busy attempts_exhausted",
      "item_failed busy",
    ]);
    expect(runIds.size).toBe(2);
  });
});

describe("a disposition", () => {
  test("is timed from its event", async () => {
    for (const { at, disposition } of retriesOf(await kit.run(busy()))) {
      expect(Date.parse(disposition.nextRunAt) - Date.parse(at)).toBe(disposition.retryDelayMs);
    }
  });

  test("by default doubles from 1 s, with jitter that only lengthens", async () => {
    const [first, second] = delaysOf(await kit.run(busy()));
    expect(first).toSatisfy((ms) => ms >= 1000 && ms <= 1250);
    expect(second).toSatisfy((ms) => ms >= 2000 && ms <= 2500);
  });

  test("honours a later time that the task asks for, and only records it on the last attempt", async () => {
    const item = await kit.run(busy({ waitMs: 600_000 }), { settings: { maxAttempts: 2 } });
    const [{ at, disposition }] = retriesOf(item);
    expect(disposition).toEqual({
      type: "retry_scheduled_at",
      requestedRetryAt: disposition.nextRunAt,
      nextRunAt: expect.any(String),
    });
    expect(Date.parse(disposition.nextRunAt) - Date.parse(at)).toSatisfy((ms) => ms > 590_000 && ms <= 600_000);

    expect(item).toMatchObject({ status: "failed", steps: [{ nextRunAt: null }] });
    expect(item.events.at(-2).disposition).toEqual({
      type: "dead_lettered",
      reason: "attempts_exhausted",
      requestedRetryAt: expect.any(String),
    });
  });

  test.each([1000, -1000])("is never shortened by a request for %i ms", async (waitMs) => {
    const item = await kit.run(busy({ waitMs }), { settings: { backoff: "fixed", backoffMs: 60_000 } });
    expect(delaysOf(item)).toEqual([60_000, 60_000]);
  });

  test.each([{ type: "parked", until: "spring" }, { type: "dead_lettered", reason: "newer" }, 7])(
    "stored as %j reads as unknown",
    async (stored) => {
      const { id } = await kit.run(busy({ permanent: true }));
      await query(sql`update intake.events set disposition = ${JSON.stringify(stored)}::jsonb where type = 'failed'`);
      expect((await listEvents(id)).at(-2)).toMatchObject({ reason: "busy", disposition: { type: "unknown" } });
    },
  );
});

describe("a fallback", () => {
  test("starts only after the last attempt, and the item never shows failed", async () => {
    const fallback = step((run) => run.finish({ note: `instead of ${run.predecessorId}` }));
    const item = await kit.run(
      step((run) => run.fail("busy"), { fallback }),
      { settings: { maxAttempts: 2 } },
    );
    expect(history(item).slice(3)).toEqual([
      "started 2",
      "failed 2 busy attempts_exhausted",
      "enqueued",
      "started 1",
      "succeeded 1",
      "item_completed",
    ]);
    expect(await notesOf(item.id)).toEqual([`instead of ${item.steps[0].id}`]);
  });

  test("that fails gives the item its own reason, and is where Retry resumes", async () => {
    const fallback = step((run) => run.fail("worse", { permanent: true }));
    const item = await kit.run(step((run) => run.fail("bad", { permanent: true }), { fallback }));
    expect(item.failureReason).toBe("worse");
    await claimFailedRetry(item.id);
    expect((await kit.settle(item.id)).steps.map(({ requeuedFrom }) => requeuedFrom)).toEqual([
      null,
      null,
      item.steps[1].id,
    ]);
  });
});
