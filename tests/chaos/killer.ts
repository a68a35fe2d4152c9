import { setTimeout as sleep } from "node:timers/promises";
import { nodeChildrenOf } from "../support/processes.js";
import { reply } from "../support/site.js";
import { createDice } from "./dice.js";
import type { Stage } from "./stage.js";

/** Dealt again and again in a new order, so that even a short round meets every kind. */
const DECK = [
  "workers",
  "workers",
  "workers",
  "workers",
  "connections",
  "connections",
  "connections",
  "servers",
  "frozen",
  "frozen",
];

/** Some freezes outlast the 10 s after which a silent transaction is ended. */
const FREEZES_MS = [500, 3000, 12_000];
const ENGINE_FAULTS = {
  "404s": reply.status(404),
  "429s": reply.status(429, { "x-ratelimit-reset": "0" }),
  outages: (response) => response.destroy(),
};

function signal(target, name: string): number {
  try {
    return target && process.kill(target.pid, name) ? 1 : 0;
  } catch {
    // It ended between the listing and the signal.
    return 0;
  }
}

/** Kills parts of the product. `landed` counts only what was there to be killed. */
export function createKiller({ product, sql, engine }: Stage, seed: number) {
  const dice = createDice(seed, "killer");
  const landed = { workers: 0, connections: 0, servers: 0, frozen: 0, "404s": 0, "429s": 0, outages: 0 };
  const deck = [...DECK, ...(engine ? Object.keys(ENGINE_FAULTS) : [])];
  const listWorkers = async () =>
    (await nodeChildrenOf(engine ? process.pid : product.process.pid)).filter(({ pid }) => pid !== product.process.pid);
  const hand: string[] = [];

  const kills = {
    workers: async () => signal(dice.pick(await listWorkers()), "SIGKILL"),
    async frozen() {
      const target = dice.pick([...(await listWorkers()), product.process]);
      if (!signal(target, "SIGSTOP")) return 0;
      await sleep(dice.pick(FREEZES_MS));
      return signal(target, "SIGCONT");
    },
    /** Either all of them, or just those that are in a transaction. */
    async connections() {
      const ended = await sql`
        select pg_terminate_backend(pid) as landed from pg_stat_activity
        where application_name like 'intake%' and (${dice.chance(0.5)} or xact_start is not null)`;
      return ended.filter((row) => row.landed).length;
    },
    async servers() {
      await product.kill("SIGKILL");
      await product.start();
      return 1;
    },
  };

  /** Returns how many calls met the fault. */
  async function failEngine(kind: string) {
    const before = engine.calls.length;
    engine.fault.answer = ENGINE_FAULTS[kind];
    await sleep(2000 + dice.below(4000));
    engine.fault.answer = undefined;
    return engine.calls.length - before;
  }

  async function strike() {
    if (hand.length === 0) hand.push(...dice.shuffle(deck));
    const kind = hand.pop();
    landed[kind] += await (kills[kind] ?? (() => failEngine(kind)))();
  }
  return { strike, landed, kinds: deck.length };
}
