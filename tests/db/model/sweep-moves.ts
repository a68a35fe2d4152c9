// What sweeps and restarts do. Each move tells the model what the design promises, and then does it for real.
import { endOfLostRun, NOTE_KEY, readRun } from "../../../trigger/library/engine/run-reports.js";
import { settling } from "../ledger.js";
import { type Choices, nth } from "./choices.js";
import { hasRun, isSpent, type ModelStep } from "./model.js";
import type { World } from "./world.js";

function loseRun({ model }: World, step: ModelStep, reason = "crashed") {
  if (step.state === "running" && isSpent(step)) model.fail(step, reason);
  else model.dispatchAgain(step);
}

/** A new run at no cost in attempts, three times at most. */
function recover({ model }: World, step: ModelStep, reason: string) {
  if (step.recoveries++ >= 3) return model.fail(step, reason);
  if (step.state === "running") step.attempts--;
  model.dispatchAgain(step);
}

/** The design's table of what the engine says and what the sweep does. */
const SWEEP = {
  EXECUTING: () => {},
  COMPLETED(world: World, step: ModelStep, hasNote: boolean) {
    if (step.state === "running" && hasNote) return world.model.finish(step);
    world.note("a success is not taken on trust");
    if (step.plan.budget === 1) world.model.fail(step, "outcome_lost");
    else recover(world, step, "outcome_lost");
  },
  TIMED_OUT: (world: World, step: ModelStep) =>
    step.state === "running" ? world.model.fail(step, "timed_out") : recover(world, step, "not_started"),
  CANCELED: ({ model }: World, step: ModelStep) => model.fail(step, "cancelled"),
  NOT_FOUND: (world: World, step: ModelStep) => loseRun(world, step),
  EXPIRED: (world: World, step: ModelStep) =>
    step.state === "running" ? loseRun(world, step, "expired") : recover(world, step, "expired"),
};

/** One sweep reads a step, and another, or the same, acts on what it read. */
export async function sweep(world: World, { which, variant, astray }: Choices) {
  const read = nth(world.model.steps.filter(hasRun), which);
  if (read) world.readings.push({ step: read, was: { ...read }, row: world.rowOf(read) });
  const reading = astray ? world.readings[0] : world.readings.at(-1);
  if (!reading) return;

  const { step, was, row } = reading;
  const status = nth(Object.keys(SWEEP), variant);
  const isUnchanged =
    world.exists(step) && ["state", "run", "attempts", "dispatches"].every((key) => step[key] === was[key]);
  world.note(isUnchanged ? `a sweep hears ${status}` : "a sweep comes too late");
  const metadata = which % 2 ? { [NOTE_KEY]: JSON.stringify({ stepId: row.id, attempt: row.attempts }) } : undefined;
  if (isUnchanged) SWEEP[status](world, step, Boolean(metadata));
  const news = readRun(row, { status, metadata }, { mayBeUnknown: false, awaitsDeploy: false });
  await world.expect(isUnchanged && status !== "EXECUTING", settling(row, news, was.recoveries));
}

/** Takes a step back from a runner that has stopped. That run cannot start again, but a write of its may be on its way. */
export async function takeBack(world: World, step: ModelStep, { cleanShutdown }: { cleanShutdown: boolean }) {
  const row = world.rowOf(step);
  if (cleanShutdown && step.state === "running" && step.plan.budget > 1) {
    world.note("an attempt is given back");
    step.attempts--;
  }
  world.runs = world.runs.filter(({ id }) => id !== step.run);
  loseRun(world, step);
  await world.expect(true, settling(row, endOfLostRun(row, { cleanShutdown })));
  await world.check();
}

export async function reboot(world: World, { variant }: Choices) {
  for (const step of world.model.steps)
    if (hasRun(step)) await takeBack(world, step, { cleanShutdown: variant % 2 === 0 });
}
