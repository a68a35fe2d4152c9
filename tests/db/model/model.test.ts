import fc from "fast-check";
import { expect, test } from "vitest";
import { useLedger } from "../ledger.js";
import { choices } from "./choices.js";
import * as runMoves from "./run-moves.js";
import { reboot, sweep } from "./sweep-moves.js";
import * as userMoves from "./user-moves.js";
import { World } from "./world.js";

// To search further: MODEL_SEED=7 MODEL_RUNS=200 npx vitest run tests/db/model
const SEED = Number(process.env.MODEL_SEED ?? 1);
const RUNS = Number(process.env.MODEL_RUNS ?? 16);
const MOVES_A_RUN = 70;

const MOVES = { ...runMoves, ...userMoves, sweep, reboot };
const WEIGHTS: Record<keyof typeof MOVES, number> = {
  finish: 18,
  fanOut: 11,
  failForGood: 7,
  stumble: 8,
  storeOnce: 4,
  start: 6,
  dispatch: 6,
  overtaken: 4,
  sweep: 8,
  reboot: 2,
  save: 1,
  retry: 10,
  requeue: 6,
  cancel: 2,
  reprocess: 6,
  restart: 2,
  swapCover: 1,
  remove: 1,
};
const move = fc.tuple(
  fc.constantFrom(...Object.entries(WEIGHTS).flatMap(([name, weight]) => Array(weight).fill(name))),
  choices,
);

const SITUATIONS = [
  ...["pending", "queued", "running", "retry_wait", "waiting_children"].map(
    (state) => `a child fails a parent in ${state}`,
  ),
  ...["EXECUTING", "COMPLETED", "TIMED_OUT", "CANCELED", "NOT_FOUND", "EXPIRED"].map(
    (status) => `a sweep hears ${status}`,
  ),
  ...["processing", "completed", "failed"].map((status) => `an item that is ${status} starts over`),
  ...["finish", "failure", "sweep", "requeue"].map((write) => `a ${write} comes too late`),
  ...["Retry", "cancel"].flatMap((action) => [`a ${action} wins`, `a ${action} is refused`]),
  ...["foreground", "background"].map((role) => `a ${role} step is requeued`),
  "a stored result outlasts its step",
  "a success is not taken on trust",
  "a later attempt holds the step",
  "a later run holds the step",
  "a run is recorded too late",
  "a run is turned away",
  "the last attempt fails",
  "an attempt follows a crash",
  "a crash spends the budget",
  "an attempt is given back",
  "a fallback starts",
  "a cancel starts no fallback",
  "a Retry starts over",
  "reprocessing starts",
  "a second reprocessing is refused",
  "a completed item stands",
  "a key is added again",
  "a parent succeeds",
  "a failure climbs",
  "a failure is ignored",
  "a succeeded child is inherited",
  "a grandchild is created anew",
  "an item is deleted with children at work",
];

// Too rare to be left to chance: Retry creates three generations anew, and a run expires in the queue.
const plain = { which: 0, variant: 4, astray: false, budget: 2, children: [{ key: "a", ignored: false }] };
const THREE_GENERATIONS = ["save", "fanOut", "fanOut", "failForGood", "retry"].map((name) => [name, plain]);
const EXPIRY = ["save", "dispatch", "sweep"].map((name) => [name, { ...plain, variant: 5 }]);

const ledger = useLedger({ stopsClock: true });

test("after every move, the ledger agrees with the model and keeps the rules", { timeout: RUNS * 60_000 }, async () => {
  const reached = new Set<string>();
  const moves = fc.array(move, { maxLength: 2 * MOVES_A_RUN, size: "max" });
  const property = fc.asyncProperty(moves, async (list) => {
    await ledger.clear();
    const world = new World(ledger, (situation) => reached.add(situation));
    for (const [name, chosen] of list) {
      await MOVES[world.model.items.length === 0 ? "save" : name](world, chosen);
      await world.check();
    }
  });
  // The limit ends the shrinking of a failure in time to report it.
  await fc.assert(property, {
    seed: SEED,
    numRuns: RUNS + 2,
    examples: [[THREE_GENERATIONS], [EXPIRY]],
    unbiased: true,
    interruptAfterTimeLimit: RUNS * 50_000,
    markInterruptAsFailure: true,
  });

  // Another seed may well miss a rare one.
  if (SEED === 1) expect(SITUATIONS.filter((situation) => !reached.has(situation))).toEqual([]);
});
