import { sql } from "drizzle-orm";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import {
  defineStep,
  getHealth,
  getSettings,
  InvalidSettingsError,
  setSettings,
  startItem,
} from "../../../trigger/index.js";
import { choosy, once, other, work } from "./project/steps.js";
import { gate } from "./rig/director.js";
import { history, query, startRig } from "./rig/rig.js";

const { kit, step, logged } = await startRig();

const failing = (reason = "busy", task = work) => step((run) => run.fail(reason), { task });
const attemptsOf = async (spec) => (await kit.run(spec)).steps[0].attempts;
const warningsOf = ({ events }) =>
  events.filter(({ reason }) => reason === "bad_setting").map(({ message }) => message);
const writeInSql = (scope, json) => query(sql`insert into intake.settings values (${scope}, ${json}::jsonb)`);

/** The policy that an attempt is given, and its item. */
async function runUnderSettings(task = work) {
  const policies = [];
  const item = await kit.run(step((run) => policies.push(run.policy), { task }));
  return { ...item, policy: policies[0] };
}

describe("settings", () => {
  test("for a task override those for all, key by key", async () => {
    await setSettings("all", { maxAttempts: 2, backoffMs: 50 });
    await setSettings("other", { maxAttempts: 5 });
    expect((await runUnderSettings(work)).policy).toMatchObject({ maxAttempts: 2, backoffMs: 50 });
    expect((await runUnderSettings(other)).policy).toMatchObject({ maxAttempts: 5, backoffMs: 50 });
    expect(await attemptsOf(failing("busy", other))).toBe(5);
  });

  test("are read once a dispatch: a change reaches the successor, and not the step that runs", async () => {
    const seen = [];
    const script = async (run) => {
      seen.push(run.policy.maxAttempts);
      await setSettings("all", { maxAttempts: 1 });
      await (run.attempt === 1
        ? run.fail("busy")
        : run.finish({ next: step((next) => seen.push(next.policy.maxAttempts)) }));
    };
    await kit.run(step(script));
    expect(seen).toEqual([3, 3, 1]);
  });

  test.each([
    ["fixed", [100, 100, 100]],
    ["exponential", [100, 200, 400]],
  ])("choose the backoff %s", async (backoff, delays) => {
    const { events } = await kit.run(failing(), { settings: { backoff, backoffMs: 100, maxAttempts: 4 } });
    expect(events.flatMap(({ disposition }) => disposition?.retryDelayMs ?? [])).toEqual(delays);
  });

  test("give the engine the run's time limit", async () => {
    const limits = [];
    await kit.run(
      step(({ run }) => limits.push(run.maxDuration)),
      { settings: { maxDuration: 77 } },
    );
    expect(limits).toEqual([77]);
  });

  test("can narrow what is retried, and never widen it", async () => {
    await setSettings("all", { retryOn: ["busy", "gone"], maxAttempts: 2 });
    expect(await attemptsOf(failing("busy", choosy))).toBe(2);
    expect(await attemptsOf(failing("slow", choosy))).toBe(1);
    expect(await attemptsOf(failing("gone", choosy))).toBe(1);
    expect(await attemptsOf(step((run) => run.fail("gone", { permanent: true })))).toBe(1);
  });

  test("cannot turn on the retries of a task that allows one attempt, and say so", async () => {
    const item = await kit.run(failing("busy", once), { settings: { maxAttempts: 5 } });
    expect(item).toMatchObject({ status: "failed", steps: [{ attempts: 1 }] });
    expect(warningsOf(item)).toEqual(["once is not safe to repeat, so maxAttempts was ignored."]);
  });

  test("pause new steps of a task, let a running one finish, and dispatch them when the pause is lifted", async () => {
    const running = gate();
    const id = await startItem({ step: step((run) => running.wait(run).then(() => run.finish({ next: step() }))) });
    await running.reached;
    await setSettings("work", { paused: true });
    running.open();
    await kit.sweep();
    expect(await kit.settle(id)).toMatchObject({
      status: "processing",
      steps: [{ state: "succeeded" }, { state: "pending" }],
    });
    expect((await kit.run(step(undefined, { task: other }))).status).toBe("completed");

    await setSettings("work", {});
    expect((await kit.settle(id)).status).toBe("completed");
  });
});

test("every attempt starts from the input as first enqueued", async () => {
  const inputs = [];
  const script = async (run) => {
    inputs.push(run.input.list);
    await run.changeInput();
    await run.fail("busy");
  };
  await kit.run(step(script, { input: { list: ["first"] } }));
  expect(inputs).toEqual([["first"], ["first"], ["first"]]);
});

describe("a bad row written in SQL", () => {
  test("with a count over the cap is clamped, with one warning for all its attempts", async () => {
    await writeInSql("all", '{"maxAttempts": 1000}');
    const item = await kit.run(failing());
    expect(item.steps[0].attempts).toBe(10);
    expect(warningsOf(item)).toEqual([expect.stringContaining("lowered to the cap of 10")]);
  });

  test.each([
    ['{"backoff": "linear"}', 'backoff is "linear"'],
    ['{"maxAttempts": "5"}', 'maxAttempts is "5"'],
    ['{"maxAttempts": 0}', "maxAttempts is 0"],
    ['{"maxDuration": 1}', "maxDuration is 1"],
    ['{"backoffMs": 1e400}', "backoffMs is"],
    ['{"retryOn": "busy"}', 'retryOn is "busy"'],
    ['{"maxAtempts": 5}', '"maxAtempts" is not a setting'],
    ['{"__proto__": {"paused": true}}', '"__proto__" is not a setting'],
    [`{"backoff": "${"🙂".repeat(60)}"}`, 'backoff is "🙂'],
    ["[]", "not a JSON object"],
    [null, "not a JSON object"],
  ])("such as %s gives way to the task's policy, with a warning in the history and the log", async (json, warning) => {
    await writeInSql("work", json);
    const item = await runUnderSettings();
    expect(item).toMatchObject({ status: "completed", policy: work.policy });
    expect(warningsOf(item)).toEqual([expect.stringContaining(warning)]);
    expect(logged().filter(({ level }) => level === "warn")).toMatchObject([
      { itemId: item.id, msg: warningsOf(item)[0] },
    ]);
  });

  test("keeps its good keys", async () => {
    await writeInSql("all", '{"maxAttempts": 2, "backoff": 3}');
    expect((await runUnderSettings()).policy).toMatchObject({ maxAttempts: 2, backoff: work.policy.backoff });
  });

  test("with an unknown observer skips that one only", async () => {
    await writeInSql("all", '{"observers": ["log", "pagre"]}');
    const item = await kit.run(step());
    expect(warningsOf(item)).toEqual([expect.stringContaining('"pagre" is not registered')]);
    await expect.poll(logged).toContainEqual(expect.objectContaining({ type: "item_completed", itemId: item.id }));
  });

  test("for a task does no more than the record for all", async () => {
    await setSettings("all", { maxAttempts: 1, keepInput: false });
    await writeInSql("work", '{"maxAttempts": "2", "keepInput": "false"}');
    const item = await kit.run(failing());
    expect(item.steps).toMatchObject([{ attempts: 1, input: null }]);
    expect(item.firstStep.input).toBeUndefined();
  });

  test("for a task does no more than its policy", async () => {
    await setSettings("all", { maxAttempts: 9 });
    await writeInSql("work", '{"maxAttempts": "2"}');
    expect(await attemptsOf(failing())).toBe(work.policy.maxAttempts);
  });

  test.each(['"true"', "1", '"yes"'])("pauses with paused: %s, and says so", async (value) => {
    await writeInSql("all", `{"paused": ${value}}`);
    expect(history(await kit.run(step()))).toEqual(["enqueued"]);
    expect((await getSettings()).records.get("all").warnings).toEqual([expect.stringContaining("was taken as true")]);
    expect((await getHealth()).paused).toEqual(["all"]);
  });

  test("cannot lift a pause", async () => {
    await setSettings("all", { paused: true });
    await writeInSql("work", '{"paused": "no"}');
    expect(history(await kit.run(step()))).toEqual(["enqueued"]);
  });
});

describe.each([
  [{ maxAttempts: 11 }, "maxAttempts"],
  [{ maxAttempts: "3" }, "maxAttempts"],
  [{ backoff: "linear" }, "backoff"],
  [{ maxDuration: 4 }, "maxDuration"],
  [{ maxAtempts: 3 }, "maxAtempts"],
  [{ observers: ["pagre"] }, "pagre"],
])("the mistake %j", (mistake, cause) => {
  test("is refused by setSettings, which keeps the record as it was", async () => {
    await setSettings("all", { maxAttempts: 2 });
    const error = await setSettings("all", mistake).catch((refusal) => refusal);
    expect(error).toBeInstanceOf(InvalidSettingsError);
    expect(error.message).toContain(cause);
    expect((await getSettings()).records.get("all").stored).toEqual({ maxAttempts: 2 });
  });

  test("throws when a task is defined with it", () => {
    expect(() => defineStep({ id: "typo", input: z.object({}), policy: mistake })).toThrow(cause);
  });
});
