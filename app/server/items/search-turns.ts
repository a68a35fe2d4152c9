// Searches take turns at the database, a statement at a time. However many there are, saves and health checks find a
// free connection, and on the embedded database they wait for two short statements at most.

import pLimit from "p-limit";
import type { Search } from "../../../db/content/search.js";
import { database } from "../../../trigger/index.js";
import { Refusal } from "../refusal.js";

const inTurn = pLimit(2);

/** `signal` says that nobody waits for the search any longer, which then ends at its next turn. */
export function turnsOf(signal: AbortSignal | undefined): Search["inTurn"] {
  return (read) =>
    inTurn(async () => {
      if (signal?.aborted) throw new Refusal(408, "abandoned", "The search was stopped, because its client hung up.");
      return read(database());
    });
}
