// The rules of holds, as plain objects beside the ledger: bulk steps on two dependencies, under any order of outcomes.
import fc from "fast-check";
import { expect, test } from "vitest";
import { endHold } from "../../../db/ledger/functions/holds.js";
import { cancelling, failing, spec, useLedger } from "../ledger.js";

const ledger = useLedger();

const DEPENDENCIES = ["model", "mail"];
const STEPS_EACH = 4;
const BUDGET = 3;
const OUTCOMES = ["stumble", "stumble", "stumble", "stumble", "stumble", "pause", "succeed", "refuse"];
const ACTIONS = [...OUTCOMES, ...OUTCOMES, "tryNow", "giveUp", "cancel"];

class Dependency {
  state = "watching";
  failing = new Set();
  /** The steps that failed before its last answer. Until one has failed, nothing is known of it. */
  atFault = new Set();
  everFailed = new Set();

  /** Returns whether the step is held. */
  fail(id: string, asksForPause: boolean): boolean {
    const isAtFault = this.atFault.has(id) && !asksForPause;
    this.everFailed.add(id);
    if (this.state === "watching" && (!isAtFault || this.failing.size > 0)) {
      this.failing.add(id);
      if (asksForPause || this.failing.size >= 2) this.state = "holding";
    }
    return this.state === "holding" && !isAtFault;
  }

  answer() {
    Object.assign(this, { state: "watching", failing: new Set(), atFault: new Set(this.everFailed) });
  }
}

/** Moves the past further back, so that no two moves share a millisecond. */
const letTimePass = () =>
  ledger.sql(`update intake.holds set answered_at = answered_at - interval '2 s';
    update intake.steps set failing_since = failing_since - interval '2 s' where failing_since is not null`);

async function play(moves: [string, number][], note: (situation: string) => void) {
  await ledger.clear();
  const specs = DEPENDENCIES.flatMap((dependency) => Array(STEPS_EACH).fill(spec("call", { dependency })));
  await ledger.saveAll(specs, { bulk: true });
  const model = new Map(DEPENDENCIES.map((name) => [name, new Dependency()]));
  const spent = new Map((await ledger.steps()).map(({ id }) => [id, 0]));

  for (const [action, which] of moves) {
    const runnable = (await ledger.steps()).filter(({ runId, closedAt }) => runId && !closedAt);
    if (runnable.length === 0) break;
    const step = runnable[which % runnable.length];
    const dependency = model.get(step.dependency);

    if (action === "cancel") {
      await ledger.commit(cancelling(step.itemId));
    } else if (action === "tryNow" || action === "giveUp") {
      const ended = await ledger.commit((t) =>
        t(endHold, { dependency: step.dependency, giveUp: action === "giveUp" }),
      );
      expect(ended).toBe(dependency.state === "holding");
      if (ended && action === "giveUp") dependency.state = "lapsed";
      if (ended) note(action);
    } else {
      await attempt(step, action, dependency);
    }
    await letTimePass();
    await check();
  }

  async function attempt(step, action: string, dependency: Dependency) {
    const holder = await ledger.start(step);
    if (dependency.state !== "holding") expect(holder, "an attempt starts unless it is held").toBeDefined();
    else if (!step.probeAt) expect(holder, "only a probe tries a held dependency").toBeUndefined();
    if (!holder) return note("a run is turned away");
    spent.set(step.id, spent.get(step.id) + 1);

    if (action === "succeed" || action === "refuse") {
      await (action === "succeed" ? ledger.finish(holder) : ledger.commit(failing(holder, "gone", { isAnswer: true })));
      if (dependency.state !== "watching") note(`an answer ends a hold that is ${dependency.state}`);
      return dependency.answer();
    }
    const isLast = holder.attempt === BUDGET;
    const isHeld = dependency.fail(step.id, action === "pause");
    const requestedWaitMs = action === "pause" ? 1000 : undefined;
    const outcome = await ledger.retryLater(holder, {
      outage: {},
      requestedWaitMs,
      backoffMs: isLast ? undefined : 1000,
    });
    expect(outcome.is).toBe(isHeld ? "held" : isLast ? "not_retried" : "scheduled");
    note(`${outcome.is}${dependency.atFault.has(step.id) ? ", after an answer" : ""}`);
    if (isHeld) spent.set(step.id, spent.get(step.id) - 1);
    else if (isLast) await ledger.fail(holder, "busy");
  }

  async function check() {
    const steps = await ledger.steps();
    expect(new Map(steps.map(({ id, attempts }) => [id, attempts]))).toEqual(spent);
    for (const [name, { state }] of model) {
      const open = steps.filter(({ dependency, closedAt }) => dependency === name && !closedAt);
      const withRuns = open.filter(({ runId }) => runId);
      // With no server, only a run can move a step on.
      const hasProbe = state === "holding" && withRuns.some(({ probeAt }) => probeAt);
      expect(hasProbe || withRuns.length === open.length, `a step waits for ${name} only behind a probe`).toBe(true);
    }
  }
}

test("after every move, holds agree with the model, and something is on its way to end them", async () => {
  const reached = new Set<string>();
  const moves = fc.array(fc.tuple(fc.constantFrom(...ACTIONS), fc.nat(7)), { minLength: 40, maxLength: 40 });
  const property = fc.asyncProperty(moves, (list) => play(list, (situation) => reached.add(situation)));
  await fc.assert(property, {
    seed: Number(process.env.MODEL_SEED ?? 1),
    numRuns: 12,
    unbiased: true,
    endOnFailure: true,
  });

  const wanted = ["held", "scheduled", "scheduled, after an answer", "a run is turned away", "tryNow", "giveUp"];
  expect([...reached]).toEqual(expect.arrayContaining([...wanted, "an answer ends a hold that is holding"]));
});
