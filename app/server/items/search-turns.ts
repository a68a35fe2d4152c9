// Searches take turns at the database, a statement at a time. However many there are, saves and health checks find a
// free connection, and on the embedded database they wait for two short statements at most.
import type { Search } from "../../../db/content/search.js";
import { database } from "../../../trigger/index.js";
import { Refusal } from "../refusal.js";

const AT_ONCE = 2;

let running = 0;
const waiting: (() => void)[] = [];

/** `signal` says that nobody waits for the search any longer, which then ends at its next turn. */
export function turnsOf(signal: AbortSignal | undefined): Search["inTurn"] {
  return async (read) => {
    if (running < AT_ONCE) running++;
    else await new Promise<void>((resolve) => waiting.push(resolve));
    try {
      if (signal?.aborted) throw new Refusal(408, "abandoned", "The search was stopped, because its client hung up.");
      return await read(database());
    } finally {
      const next = waiting.shift();
      if (next) next();
      else running--;
    }
  };
}
