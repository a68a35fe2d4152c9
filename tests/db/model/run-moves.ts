// What dispatchers and runs do. Each move tells the model what the design promises, and then does it for real.

import { expect } from "vitest";
import { recordProgress } from "../../../db/ledger/functions/record-progress.js";
import { decide } from "../../../trigger/library/run/verdict.js";
import { adding, cause, failing, finishing, type Holder, heldBy, starting, stumbling } from "../ledger.js";
import { type Choices, choose, nth, planOf } from "./choices.js";
import { childrenOf, hasRun, isOpen, isSpent, type ModelStep } from "./model.js";
import { takeBack } from "./sweep-moves.js";
import { type Attempt, type Run, specOf, type World } from "./world.js";

const MAX_OPEN_STEPS = 8;
const isCurrent = (world: World, { step, dispatch }: Run) =>
  world.exists(step) && step.state === "pending" && step.dispatches === dispatch;
const mayTake = (world: World, run: Run) =>
  isCurrent(world, run) || (world.exists(run.step) && hasRun(run.step) && run.step.run === run.id);
const holds = (world: World, { step, holder }: Omit<Attempt, "row">) =>
  world.exists(step) && step.state === "running" && step.run === holder.runId && step.attempts === holder.attempt;

async function record(world: World, run: Run) {
  if (isCurrent(world, run))
    Object.assign(run.step, {
      state: run.step.awaitsRetry && run.step.attempts > 0 ? "retry_wait" : "queued",
      run: run.id,
    });
  else world.note("a run is recorded too late");
  await world.ledger.record([{ claim: run.claim, runId: run.id }]);
}

export async function dispatch(world: World, choices: Choices) {
  const run = choose(world.runs, (candidate) => isCurrent(world, candidate), choices);
  if (run) await record(world, run);
}

async function begin(world: World, run: Run) {
  const { step, claim } = run;
  const isTaken = mayTake(world, run);
  const starts = isTaken && !isSpent(step);
  if (!isTaken) world.note("a run is turned away");
  else if (step.state === "running") world.note(starts ? "an attempt follows a crash" : "a crash spends the budget");

  if (starts) Object.assign(step, { state: "running", run: run.id, attempts: step.attempts + 1, awaitsRetry: false });
  else if (isTaken) world.model.fail(step, "crashed");
  const ids = { itemId: claim.itemId, stepId: claim.id, runId: run.id };
  const runAttempt = ++run.attempts;
  const asked = { ...ids, dispatchId: claim.dispatchId, task: claim.task, runAttempt };
  const row = await world.expect(starts, starting(asked));
  if (row) world.attempts.push({ step, row, holder: { ...ids, attempt: row.attempts } });
}

async function resume(world: World, step: ModelStep) {
  await begin(
    world,
    world.runs.findLast((run) => run.step === step && mayTake(world, run)),
  );
  await world.check();
}

export async function start(world: World, choices: Choices) {
  const run = choose(world.runs, (candidate) => mayTake(world, candidate), choices);
  if (run) await begin(world, run);
}

/** Makes a move of what an attempt does. The attempt is one that holds its step, one that lost it, or a new one. */
const byAttempt = (act) => async (world: World, choices: Choices) => {
  let attempt = choices.astray ? choose(world.attempts, (candidate) => holds(world, candidate), choices) : undefined;
  if (!attempt) {
    const runnable = world.model.steps.filter((step) => isOpen(step) && step.state !== "waiting_children");
    // The newer steps are the deeper ones, and would otherwise seldom all get their turn.
    const step = nth([...runnable, ...runnable.slice(-1)], choices.which);
    if (!step) return;
    if (step.state !== "running") await resume(world, step);
    attempt = world.attempts.findLast((candidate) => candidate.step === step);
  }
  await act(world, choices, attempt, holds(world, attempt));
};

export const finish = byAttempt(async (world: World, choices: Choices, { step, holder }: Attempt, isHeld: boolean) => {
  const next = choices.withSuccessor ? planOf(world, choices) : undefined;
  if (isHeld) world.model.finish(step, next);
  else world.note("a finish comes too late");
  await world.expect(isHeld, finishing(holder, { next: specOf(next) }));
});

/** An attempt is taken for dead and the next one begins, in the same run or a new one. Then the first writes after all. */
export const overtaken = byAttempt(
  async (world: World, { variant }: Choices, { step, holder }: Attempt, isHeld: boolean) => {
    if (!isHeld) return;
    if (variant % 4 < 2) await takeBack(world, step, { cleanShutdown: variant % 3 === 0 });
    if (isOpen(step)) await resume(world, step);
    if (step.state === "running") world.note(`a later ${step.run === holder.runId ? "attempt" : "run"} holds the step`);
    await world.expect(false, variant % 2 ? finishing(holder) : failing(holder));
  },
);

export const failForGood = byAttempt(async (world: World, _, { step, holder }: Attempt, isHeld: boolean) => {
  const reason = world.newName("reason");
  if (isHeld) world.model.fail(step, reason);
  else world.note("a failure comes too late");
  await world.expect(isHeld, failing(holder, reason));
});

export const storeOnce = byAttempt(
  async (world: World, { variant }: Choices, { step, holder }: Attempt, isHeld: boolean) => {
    const key = `key${variant % 3}`;
    if (isHeld) step.memo = [...new Set([...step.memo, key])];
    else world.note("a stored result comes too late");
    await world.expect(isHeld, (t) => t(recordProgress, { guard: heldBy(holder), memo: { [key]: {} } }));
    await world.check();
    if (isHeld && variant % 2) {
      world.model.fail(step, "after_paying");
      await world.expect(true, failing(holder, "after_paying"));
    }
  },
);

async function retryLater(world: World, step: ModelStep, holder: Holder, { inNewRun }: { inNewRun: boolean }) {
  if (holds(world, { step, holder })) {
    step.awaitsRetry = true;
    if (inNewRun) world.model.dispatchAgain(step);
    else step.state = "retry_wait";
  }
  await world.commit(stumbling(holder, { inNewRun }));
  await world.pass(1000);
}

/** A passing error, handled as the hooks do it. */
export const stumble = byAttempt(async (world: World, { variant }: Choices, attempt: Attempt, isHeld: boolean) => {
  const { step, holder, row } = attempt;
  const isLast = holder.attempt >= step.plan.budget;
  expect(decide(row, { is: "threw", cause: cause("busy") }).why).toBe(isLast ? "attempts_exhausted" : undefined);
  if (!isLast) return retryLater(world, step, holder, { inNewRun: variant % 3 === 0 });

  if (isHeld) {
    world.note("the last attempt fails");
    world.model.fail(step, "busy");
  }
  await world.expect(isHeld, failing(holder, "busy"));
});

export const fanOut = byAttempt(async (world: World, choices: Choices, { step, holder }: Attempt, isHeld: boolean) => {
  if (step.item.steps.filter(isOpen).length >= MAX_OPEN_STEPS) return;
  const children = choices.children.map((child) => ({ ...child, plan: planOf(world, choices) }));
  for (const { key, ignored, plan } of isHeld ? children : []) {
    if (childrenOf(step).some((child) => child.key === key && !child.replaced)) world.note("a key is added again");
    else world.model.create(step.item, plan, { role: step.role, parent: step, key, ignored });
  }
  const added = children.map(({ key, ignored, plan }) => ({
    key,
    step: specOf(plan),
    onFailure: ignored ? "ignore" : undefined,
  }));
  await world.expect(isHeld, adding(holder, added));
  if (isHeld) await moveOn(world, choices, step, holder);
});

/** Many parents now wait. The others go on running or stumble, and a child often fails just then. */
async function moveOn(world: World, choices: Choices, step: ModelStep, holder: Holder) {
  const state = nth(["running", "retry_wait", "pending", "queued", "waiting", "waiting"], choices.variant);
  if (state === "waiting" || isSpent(step)) {
    world.model.finish(step);
    return world.commit(finishing(holder));
  }
  if (state === "queued") await world.check().then(() => takeBack(world, step, { cleanShutdown: true }));
  else if (state !== "running") await retryLater(world, step, holder, { inNewRun: state === "pending" });
  await world.check();
  const run = world.runs.findLast((candidate) => candidate.step === step);
  if (state === "queued") await record(world, run);
  if (choices.which % 3 > 0) await failForGood(world, { ...choices, astray: false, which: -1 });
}
