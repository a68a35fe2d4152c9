import { sql } from "drizzle-orm";
import { beforeEach, describe, expect, test, vi } from "vitest";
import {
  database,
  deleteItem,
  dispatch,
  getHealth,
  listEvents,
  registerObservers,
  setSettings,
  startItem,
} from "../../../trigger/index.js";
import { once, other } from "./project/steps.js";
import { lapseWaits, query, startRig } from "./rig/rig.js";

const SECRET = 'sk-"model"-0123456789';
vi.stubEnv("INTAKE_MODEL_KEY", SECRET);
const { kit, step, logged, logText } = await startRig();

// These are known to this process only, so the workers write their deliveries and cannot make them.
const HANDLERS = ["onEnqueued", "onSucceeded", "onRetryScheduled", "onFailed", "onItemCompleted", "onItemFailed"];
const heard = [];
const onOtherSucceeded = vi.fn();
const fragile = vi.fn();
registerObservers({
  everything: Object.fromEntries(HANDLERS.map((handler) => [handler, (event) => heard.push({ handler, event })])),
  narrow: { task: "other", onSucceeded: onOtherSucceeded },
  fragile: { onItemCompleted: fragile },
});
beforeEach(async () => {
  await query(sql`delete from intake.deliveries`);
  heard.length = 0;
  onOtherSucceeded.mockReset();
  fragile.mockReset();
});

const eventsTo = (wanted) => heard.filter(({ handler }) => handler === wanted).map(({ event }) => event);
const failing = (options) => step((run) => run.fail("busy"), options);
const owedTo = async (observer) => (await getHealth()).observers.find(({ name }) => name === observer).owed;

describe("an observer", () => {
  test("gets each event as the history has it, with its disposition and the inherited info", async () => {
    const next = failing({ info: { stage: "second" } });
    const item = await kit.run(
      step((run) => run.finish({ next })),
      { info: { source: "mail" }, settings: { maxAttempts: 2 } },
    );
    expect(heard.map(({ event }) => event)).toEqual(item.events.filter(({ type }) => type !== "started"));
    expect(heard.map(({ handler }) => handler)).toEqual([
      "onEnqueued",
      "onSucceeded",
      "onEnqueued",
      "onRetryScheduled",
      "onFailed",
      "onItemFailed",
    ]);
    expect(eventsTo("onFailed")).toMatchObject([
      { info: { source: "mail", stage: "second" }, disposition: { reason: "attempts_exhausted" } },
    ]);
  });

  test("hears of an item in the caller's transaction only once that has committed", async () => {
    await setSettings("all", { paused: true });
    const undone = database().transaction((tx) =>
      startItem({ id: "undone", step: step() }, { tx }).then(() => tx.rollback()),
    );
    await expect(undone).rejects.toThrow("Rollback");
    await database().transaction((tx) => startItem({ id: "kept", step: step() }, { tx }));
    await dispatch();
    await expect.poll(() => heard).toMatchObject([{ handler: "onEnqueued", event: { itemId: "kept" } }]);
  });

  test("for one task hears of no other", async () => {
    await kit.run(step((run) => run.finish({ next: step(undefined, { task: other }) })));
    expect(onOtherSucceeded.mock.calls).toMatchObject([[{ task: "other" }, {}]]);
  });

  test("can be left out by the settings", async () => {
    await kit.run(step(), { settings: { observers: ["fragile"] } });
    expect(heard).toEqual([]);
    expect(fragile).toHaveBeenCalledOnce();
  });

  test("hears of failures that the reaper and a child caused", async () => {
    kit.timeOutNext(other);
    await kit.run(step((run) => run.addChildren([{ key: "a", step: step(undefined, { task: other }) }])));
    await kit.sweep();
    expect(eventsTo("onFailed").map(({ task, disposition }) => [task, disposition.reason])).toEqual([
      ["other", "run_died"],
      ["work", "child_failed"],
    ]);
    expect(eventsTo("onItemFailed")).toMatchObject([{ reason: "timed_out" }]);
  });

  test("that throws is reported, and gets the same event again, even of a deleted item", async () => {
    fragile.mockRejectedValue(new Error("the pager is down"));
    const item = await kit.run(step());
    expect(item.status).toBe("completed");
    expect(logged()).toContainEqual(
      expect.objectContaining({ level: "warn", observer: "fragile", eventId: item.events.at(-1).id }),
    );

    await deleteItem(item.id);
    fragile.mockReset();
    await lapseWaits();
    await kit.sweep();
    expect(fragile.mock.calls.map(([event]) => event)).toEqual([item.events.at(-1)]);
    expect(eventsTo("onItemCompleted")).toHaveLength(1);
    expect(await owedTo("fragile")).toBe(0);
  });

  test("that hangs holds up neither steps nor other observers, and is aborted and reported", async () => {
    fragile.mockReturnValueOnce(new Promise(() => {}));
    await startItem({ step: step() });
    await expect.poll(() => dispatch().then(() => fragile.mock.calls)).toHaveLength(1);
    await startItem({ step: step() });
    await expect.poll(() => dispatch().then(() => eventsTo("onItemCompleted"))).toHaveLength(2);

    const [[{ id: eventId }, { signal }]] = fragile.mock.calls;
    await expect.poll(logged).toContainEqual(expect.objectContaining({ observer: "fragile", eventId }));
    expect(signal.aborted).toBe(true);
  });

  test("reads a disposition from a newer version as unknown", async () => {
    const { events } = await kit.run(failing({ task: once }));
    const event = { ...events.at(-2), disposition: { type: "parked" } };
    await query(
      sql`insert into intake.deliveries (observer, event, due_at) values ('everything', ${JSON.stringify(event)}::jsonb, 'epoch')`,
    );
    await kit.sweep();
    expect(eventsTo("onFailed").at(-1).disposition).toEqual({ type: "unknown" });
  });

  test.each([
    [{ typo: { onFailure() {} } }, "unknown handler, onFailure"],
    [{ idle: {} }, "has no handler"],
  ])("is refused as %o", (observers, cause) => {
    expect(() => registerObservers(observers)).toThrow(cause);
  });
});

describe("the log", () => {
  test("reports a final failure once, with its task, item and source", async () => {
    const { id } = await kit.run(failing({ host: "example.com" }));
    await expect.poll(() => owedTo("log")).toBe(0);
    expect(logged().filter(({ level }) => level === "error")).toMatchObject([
      { task: "work", itemId: id, host: "example.com", reason: "busy", attempt: 3 },
    ]);
  });

  test("leaves out a failed query's parameters, also where the query is another error's cause", async () => {
    await kit.run(step((run) => run.wrapFailedQuery("a whole document"), { task: once }));
    expect(logText()).toContain('relation \\"nowhere\\" does not exist');
    expect(logText()).not.toContain("a whole document");
  });
});

describe("no secret or URL password reaches the history, an observer or the log", () => {
  const leaky = `https://ada:hunter2@example.com/ refused ${SECRET}`;

  test.each([
    ["a failure's message", (run) => run.fail("refused", { message: leaky })],
    ["an unforeseen error", (run) => run.throw(leaky)],
    ["an uncaught exception", (run) => run.throwUncaught(leaky)],
  ])("from %s, or from the info", async (_, script) => {
    const { id } = await kit.run(step(script), {
      info: { from: "ftp://ada:hunter2@example.com" },
      settings: { maxAttempts: 2 },
    });
    await kit.sweep();
    const { failureMessage } = await kit.settle(id);
    await expect.poll(logText).toContain("https://ada:***@example.com/ refused ***");
    expect(JSON.stringify([failureMessage, await listEvents(id), heard, logText()])).not.toMatch(/hunter2|0123456789/);
  });
});
