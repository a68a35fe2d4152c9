import { describe, expect, onTestFinished, test } from "vitest";
import { startItems } from "../../db/items/start.js";
import { saveSettings } from "../../db/save-settings.js";
import { completeItem } from "../../db/shortcuts/complete-item.js";
import { startFirstAttempt } from "../../db/shortcuts/start-first-attempt.js";
import { holdHost } from "../../db/steps/holds.js";
import { startAttempt } from "../../db/steps/start-attempt.js";
import { transition } from "../../db/transition.js";
import { onPostgres } from "../support/database.js";
import { child, DISPATCHER, finishing, spec, useLedger } from "./ledger.js";
import { holdOpen } from "./overlap.js";

const ledger = useLedger();

const SUBSCRIPTIONS = [
  { name: "both", eventTypes: ["succeeded", "item_completed"], task: null },
  { name: "own", eventTypes: ["item_completed"], task: "work" },
  { name: "other", eventTypes: ["succeeded"], task: "other" },
  { name: "failures", eventTypes: ["failed"], task: null },
];

async function runOf(task = "work") {
  const { id: stepId, itemId, runId } = await ledger.step(task);
  return { itemId, stepId, task, runId: runId ?? "run_early", runAttempt: 1 };
}

const start = async (run, caller = {}) => startFirstAttempt(ledger.db, { ...DISPATCHER, ...caller }, run);
const complete = async (holder, subscriptions = []) =>
  completeItem(ledger.db, subscriptions, await ledger.stepById(holder.stepId), holder);

/** Every row of the ledger, as text. */
async function dump(): Promise<string> {
  const tables = ["items", "steps", "events", "deliveries"];
  const lists = tables.map((table) => `(select jsonb_agg(to_jsonb(r) - 'seq' order by seq) from intake.${table} r)`);
  const [{ rows }] = await ledger.sql(`select jsonb_pretty(jsonb_build_array(${lists})) as rows`);
  return rows;
}

async function expectNoWrite(shortcut: () => Promise<unknown>) {
  const before = await dump();
  expect(await shortcut()).toBeUndefined();
  expect(await dump()).toBe(before);
}

async function withSchemaChange(change: string, undo: string) {
  await ledger.sql(change);
  onTestFinished(() => ledger.sql(undo).then(() => {}));
}

test.each([
  ["a bare item", {}],
  ["an item with an owner, a host and info", { owner: "ann", host: "a.example", info: { é: 'a "b"' } }],
  ["a step with its own host and a fallback", { step: spec("work", { host: "b.example", fallback: spec("other") }) }],
])("the shortcuts write what the transitions write, for %s", async (_, item) => {
  async function rowsAfter(work) {
    await ledger.clear();
    await ledger.commit([], (t) => startItems(t, [{ id: "item", step: spec("work"), ...item }], { bulk: false }));
    await transition(ledger.db, { subscriptions: SUBSCRIPTIONS }, [], async () => {});
    const run = await runOf();
    const told = await work(run, { ...run, attempt: 1 });

    const [step, [, started, succeeded, completed]] = [await ledger.step("work"), await ledger.events("item")];
    const delivered = await ledger.sql("select event from intake.deliveries order by seq");
    expect(delivered.map(({ event }) => event)).toEqual([succeeded, completed, completed]);
    expect([started.at, succeeded.at]).toEqual([step.startedAt.toISOString(), step.closedAt.toISOString()]);
    expect(succeeded.durationMs).toBe(step.closedAt - step.startedAt);
    expect((await ledger.item("item")).statusChangedAt).toEqual(step.closedAt);
    const varying = /[\da-f-]{36}|\d{4}-\d\d-\d\dT[^"]+|(?<="duration(_ms|Ms)": )\d+/g;
    return { told: told.toSorted(), rows: (await dump()).replace(varying, "…") };
  }

  const byTransitions = await rowsAfter(async (run, holder) => {
    await ledger.commit("item", (t) => startAttempt(t, run));
    return (await transition(ledger.db, DISPATCHER, ["item"], finishing(holder))).news.observers;
  });
  const byShortcuts = await rowsAfter(async (run, holder) => {
    expect(await start(run)).toEqual(await ledger.step("work"));
    return complete(holder, SUBSCRIPTIONS.slice(0, 2));
  });
  expect(byShortcuts).toEqual(byTransitions);
});

describe("starting", () => {
  test("takes a step whose run has yet to be recorded", async () => {
    await transition(ledger.db, DISPATCHER, [], (t) => startItems(t, [{ step: spec("work") }], { bulk: false }));
    expect(await start(await runOf())).toMatchObject({ state: "running", runId: "run_early", attempts: 1 });
  });

  const onHost = () => ledger.save(spec("work", { host: "a.example" }), { bulk: true });
  const withSettings = (values, policy) => async () => {
    await ledger.commit([], (t) => saveSettings(t, "all", values));
    await ledger.save(spec("work", { policy }));
  };

  test.each([
    ["an earlier attempt", () => ledger.save(spec("work")).then(() => ledger.start("work"))],
    ["a bad setting", withSettings({ backoff: "never" })],
    ["a setting that the task overrules", withSettings({ maxAttempts: 5 }, { maxAttempts: 1 })],
    ["a hold", () => onHost().then(() => ledger.commit([], (t) => holdHost(t, "a.example", 60_000)))],
    ["a step outside the window", () => onHost().then(onHost).then(onHost)],
  ])("gives way to %s", async (_, arrange) => {
    await arrange();
    await expectNoWrite(async () => start(await runOf()));
  });

  test("gives way for another run, task, item or engine", async () => {
    const otherId = await ledger.save(spec("other"));
    await ledger.save(spec("work"));
    const run = await runOf();
    for (const change of [{ runId: "run_other" }, { task: "other" }, { itemId: otherId }])
      await expectNoWrite(() => start({ ...run, ...change }));
    await expectNoWrite(() => start(run, { engine: { kind: "trigger.dev" } }));
    expect(await start(run)).toBeDefined();
  });
});

describe("completing", () => {
  const running = (step, options?) => () => ledger.save(step, options).then(() => ledger.start("work"));
  const asParent = async () => {
    const holder = await running(spec("work"))();
    await ledger.addChildren(holder, [child("page")]);
    return holder;
  };

  test.each([
    ["an open child", asParent],
    ["a parent", () => asParent().then(() => ledger.start("page"))],
    ["the window", running(spec("work"), { bulk: true })],
    ["a choice of observers", running(spec("work", { policy: { observers: [] } }))],
    ["a later attempt", () => running(spec("work"))().then((first) => ledger.start("work").then(() => first))],
  ])("gives way to %s", async (_, arrange) => {
    const holder = await arrange();
    await expectNoWrite(() => complete(holder));
  });

  test("records an attempt that is too long for its column", async () => {
    const holder = await running(spec("work"))();
    await ledger.sql("update intake.steps set started_at = started_at - interval '26 days'");
    await complete(holder);
    expect(await ledger.events(holder.itemId, "succeeded")).toMatchObject([{ durationMs: 2 ** 31 - 1 }]);
  });
});

describe("both give way", () => {
  async function bothShortcuts() {
    await ledger.saveAll([spec("work"), spec("other")]);
    const [run, holder] = [await runOf(), await ledger.start("other")];
    const step = await ledger.step("other");
    const tryBoth = async (subscriptions = []) =>
      (await start(run, { subscriptions })) ?? completeItem(ledger.db, subscriptions, step, holder);
    return { itemIds: [run.itemId, holder.itemId], tryBoth };
  }

  test.each([
    ["version", "update intake.ledger set schema_version = schema_version ", "+ 1", "- 1"],
    ["column", "alter table intake.steps rename ", "run_id to run", "run to run_id"],
  ])("to a schema with another %s", async (_, statement, change, undo) => {
    const { tryBoth } = await bothShortcuts();
    await withSchemaChange(statement + change, statement + undo);
    await expectNoWrite(tryBoth);
  });

  test("to an observer that the ledger does not know as the caller does", async () => {
    const { tryBoth } = await bothShortcuts();
    await expectNoWrite(() => tryBoth(SUBSCRIPTIONS));
    await transition(ledger.db, { subscriptions: SUBSCRIPTIONS }, [], async () => {});
    await expectNoWrite(() => tryBoth([{ ...SUBSCRIPTIONS[0], eventTypes: ["succeeded"] }]));
    expect(await tryBoth(SUBSCRIPTIONS)).toBeDefined();
  });

  test.runIf(onPostgres)("to a transition that has the item's lock", async () => {
    const { itemIds, tryBoth } = await bothShortcuts();
    const { committed, release } = await holdOpen(ledger, itemIds, async () => {});
    await expectNoWrite(tryBoth).finally(release);
    await committed;
  });
});
