import { expect, test } from "vitest";
import { CLAIM_SIZE } from "../../db/ledger/functions/claim-work.js";
import { finishStep } from "../../db/ledger/functions/finish-step.js";
import { saveSettings } from "../../db/ledger/functions/save-settings.js";
import { startItems } from "../../db/ledger/functions/start-items.js";
import { call, heldBy } from "../../db/ledger/transition.js";
import { CALLER, ENGINE, spec, useLedger } from "./ledger.js";

const ledger = useLedger();

/** The tasks of the steps that a transition claims, and whether it asks for a claim after it. */
async function claimsOf(transition, args, caller = { engine: ENGINE }) {
  const { followUps } = await call(ledger.db, { ...CALLER, ...caller }, transition, args);
  return {
    own: followUps.flatMap(({ claimed }) => claimed?.steps.map(({ step }) => step.task) ?? []),
    asksForMore: followUps.some(({ claimWork }) => claimWork),
  };
}

const starting = (tasks, bulk = false) => ({ items: tasks.map((task) => ({ step: spec(task) })), bulk });
const leftToClaim = async () => (await ledger.claim()).map(({ task }) => task);

test("a transition claims the steps that it makes, so that nobody else dispatches them", async () => {
  expect(await claimsOf(startItems, starting(["first"]))).toEqual({ own: ["first"], asksForMore: false });
  expect(await leftToClaim()).toEqual([]);

  const finish = { guard: heldBy(await ledger.start("first")), next: spec("second"), background: [spec("beside")] };
  expect(await claimsOf(finishStep, finish)).toEqual({ own: ["second", "beside"], asksForMore: false });
  expect(await leftToClaim()).toEqual([]);
});

test("its claim lapses like any other, and the next has the same idempotency key", async () => {
  await claimsOf(startItems, starting(["first"]));
  const { dispatchCount, dispatchedAt } = await ledger.step("first");
  await ledger.sql("update intake.steps set dispatch_at = created_at");
  expect(await ledger.claim()).toMatchObject([{ task: "first", dispatchCount, dispatchedAt }]);
});

test("it takes no step of another transaction's, and asks for a claim of those that are due", async () => {
  await ledger.call(startItems, starting(["earlier"]));
  expect(await claimsOf(startItems, starting(["own"]))).toEqual({ own: ["own"], asksForMore: true });
  expect(await leftToClaim()).toEqual(["earlier"]);
});

test("it takes no more than one claim holds", async () => {
  const { own } = await claimsOf(startItems, starting(new Array(CLAIM_SIZE + 1).fill("many")));
  expect(own).toHaveLength(CLAIM_SIZE);
  expect(await leftToClaim()).toEqual(["many"]);
});

test("it takes no step of a paused task", async () => {
  await ledger.call(saveSettings, { scope: "resting", value: { paused: true } });
  expect((await claimsOf(startItems, starting(["resting", "working"]))).own).toEqual(["working"]);
});

test.for([
  ["bulk work, which must enter the window", true, { engine: ENGINE }],
  ["the steps of a caller with no engine", false, {}],
  ["the steps of a caller with another engine", false, { engine: { kind: "trigger.dev" } }],
])("it leaves %s", async ([, bulk, caller]) => {
  expect(await claimsOf(startItems, starting(["left"], bulk), caller)).toEqual({ own: [], asksForMore: true });
  expect(await leftToClaim()).toEqual(["left"]);
});
