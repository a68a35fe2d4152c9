import { expect, test } from "vitest";
import { CLAIM_SIZE } from "../../db/ledger/functions/claim-work.js";
import { finishStep } from "../../db/ledger/functions/finish-step.js";
import { saveSettings } from "../../db/ledger/functions/settings.js";
import { startItems } from "../../db/ledger/functions/start-items.js";
import { call } from "../../db/ledger/transition.js";
import { CALLER, ENGINE, heldBy, spec, useLedger } from "./ledger.js";

const ledger = useLedger();

/** The tasks of the steps that a transition claims, and whether it asks for a claim after it. */
async function claimsOf(transition, args, caller = { engine: ENGINE }) {
  const { work } = await call(ledger.db.$client, { ...CALLER, claims: "own", ...caller }, transition, args);
  return { own: work?.offers.map(({ step }) => step.task), asksForMore: work?.hasMore };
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
  const [{ id: dispatchId }] = await ledger.sql("update intake.dispatches set due_at = created_at returning id");
  expect(await ledger.claim()).toMatchObject([{ task: "first", dispatchId }]);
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

test("it leaves bulk work, which must enter the window", async () => {
  expect(await claimsOf(startItems, starting(["left"], true))).toEqual({ own: [], asksForMore: true });
  expect(await leftToClaim()).toEqual(["left"]);
});

test("it leaves the steps of a caller with no engine", async () => {
  expect((await claimsOf(startItems, starting(["left"]), {})).own).toBeUndefined();
  expect(await leftToClaim()).toEqual(["left"]);
});

test("a caller with another engine is refused, and changes nothing", async () => {
  const stranger = { engine: { kind: "trigger.dev" } };
  await expect(claimsOf(startItems, starting(["refused"]), stranger)).rejects.toThrow(/belongs to the embedded runner/);
  expect(await ledger.steps()).toEqual([]);
});

test("a step whose task is paused after it got its dispatch goes to wait in a line", async () => {
  await ledger.call(startItems, starting(["late"]));
  await ledger.call(saveSettings, { scope: "late", value: { paused: true } });
  expect(await leftToClaim()).toEqual([]);
  expect(await ledger.sql("select from intake.dispatches")).toEqual([]);

  await ledger.call(saveSettings, { scope: "late", value: {} });
  expect(await leftToClaim()).toEqual(["late"]);
});

test("an argument that the function does not have is an error, and not a silent null", async () => {
  await expect(ledger.call(startItems, { items: [], blk: true })).rejects.toMatchObject({
    message: "intake.start_items has no argument blk",
  });
});
