import { expect, test } from "vitest";
import { setSettings } from "../../trigger/index.js";
import { createDice } from "../chaos/dice.js";
import { ACTIONS, type Game, startRun, WEIGHTS } from "./actions.js";
import { READ_STATE, Referee } from "./referee.js";
import { useWorld } from "./world.js";

// To search further: MODEL_SEED=1000 MODEL_ACTIONS=1000000 npm run test:postgres -- tests/model/model
// Each game has the next seed, so MODEL_SEED alone plays a game that failed again.
const SEED = Number(process.env.MODEL_SEED ?? 1);
const ACTION_COUNT = Number(process.env.MODEL_ACTIONS ?? 2500);
const ACTIONS_A_GAME = 200;
/** It plays on for so long if it has yet to meet each of the situations below. */
const MOST_TO_REACH_ALL = 20_000;
/** Far more than any game needs to come to rest. */
const MOST_TO_REST = 2000;

/** Each game leaves out about half of the other actions. With all of them at once, one would often mend what another broke. */
const ALWAYS = ["save", "start", "work", "passTime", "remove"];
const namesFor = (dice) =>
  Object.entries(WEIGHTS).flatMap(([name, weight]) =>
    ALWAYS.includes(name) || dice.chance(0.6) ? Array(weight).fill(name) : [],
  );

const SITUATIONS = [
  ...["new", "processing", "completed", "failed", "claimed"].map(
    (status) => `a trigger meets an item that is ${status}`,
  ),
  ...["a run is turned away", "a run comes too late", "a run is enrolled", "a run's child is enrolled", "a run dies"],
  ...["a zombie is refused", "a Retry wins", "a row is deleted", "a trigger is refused"],
  ...["a batch is triggered", "a run is awaited", "background work restarts its item"],
  ...["a host is held", "the connection is held", "a step is held at no cost"],
  ...["the engine is lost", "the database is rolled back", "a reply of the database is lost"],
];

const world = await useWorld();
await world.sql(READ_STATE);

/** Ends every fault, and leaves the rest to the engine's runs. No server looks at the ledger. */
async function comeToRest(game: Game, act: (name: string, action: () => unknown) => Promise<void>) {
  const { referee } = game;
  Object.assign(world, { hosts: new Map(), isOffline: false });
  referee.noteWish();
  if (world.engine.api !== "up") Object.assign(referee, { engineUpSince: world.clock.now });
  world.engine.api = "up";
  for (const task of [...referee.paused])
    await act("resume", () => referee.paused.delete(task) && setSettings(task, {}));

  for (let count = 0; count < MOST_TO_REST; count++) {
    const [working, ready] = [world.working[0], world.ready[0]];
    const next = Math.min(...world.engine.alive.map(({ readyAt }) => readyAt));
    if (working) await act("work", () => world.work(working));
    else if (ready) await act("start", () => startRun(game, ready));
    else if (next < Infinity) await act("passTime", () => world.passUntilWakeUp(next - world.clock.now));
    else if (world.mayHaveLostWakeUp) await act("the schedule", () => ACTIONS.reap(game));
    else break;
  }
  referee.checkRest();
}

test("the rules hold after every action, and once the faults stop every item comes to rest", {
  timeout: Math.max(ACTION_COUNT, MOST_TO_REACH_ALL) * 100,
}, async () => {
  const reached = new Set<string>();
  let done = 0;
  const missed = () => SITUATIONS.filter((situation) => !reached.has(situation));
  for (let seed = SEED; done < ACTION_COUNT || (missed().length > 0 && done < MOST_TO_REACH_ALL); seed++) {
    await world.reset();
    const referee = new Referee(world);
    const game = {
      world,
      referee,
      dice: createDice(seed, "model"),
      serial: 0,
      reach: (situation) => reached.add(situation),
    };
    const history: string[] = [];
    async function act(name: string, action: () => unknown) {
      history.push(name);
      await action();
      await referee.check();
      for (const { dependency } of referee.state.held)
        reached.add(dependency === "*" ? "the connection is held" : "a host is held");
      if (world.requests.at(-1)?.wasFree) reached.add("a step is held at no cost");
      done++;
    }

    try {
      const names = namesFor(game.dice);
      while (history.length < ACTIONS_A_GAME) {
        const name = game.dice.pick(names);
        await act(name, () => ACTIONS[name](game));
      }
      await comeToRest(game, act);
    } catch (cause) {
      throw new Error(
        `Seed ${seed}, action ${history.length}, after ${history.slice(-12).join(", ")}: ${cause.message}`,
        { cause },
      );
    }
  }

  expect(missed()).toEqual([]);
  console.log(`${done} actions`);
});
