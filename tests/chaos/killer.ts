import { nodeChildrenOf } from "../support/processes.js";
import { createDice } from "./dice.js";
import type { Stage } from "./stage.js";

/** Dealt again and again in a new order, so that even a short round meets every kind. */
const DECK = ["workers", "workers", "workers", "workers", "connections", "connections", "connections", "servers"];
export const DECK_SIZE = DECK.length;

/** Kills parts of the product. `landed` counts only what was there to be killed. */
export function createKiller({ product, sql }: Stage, seed: number) {
  const dice = createDice(seed, "killer");
  const landed = { workers: 0, connections: 0, servers: 0 };
  const hand: string[] = [];

  const kills = {
    async workers() {
      const worker = dice.pick(await nodeChildrenOf(product.process.pid));
      try {
        return worker && process.kill(worker.pid, "SIGKILL") ? 1 : 0;
      } catch {
        // It retired between the listing and the signal.
        return 0;
      }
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

  async function strike() {
    if (hand.length === 0) hand.push(...dice.shuffle(DECK));
    const kind = hand.pop();
    landed[kind] += await kills[kind]();
  }
  return { strike, landed };
}
