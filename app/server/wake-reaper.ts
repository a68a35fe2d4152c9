import { findNeglectedDeliveries } from "../../db/ledger/reads/health.js";
import { database } from "../../trigger/index.js";
import { connection, ownObservers, REAPER_ID } from "../../trigger/server.js";

let lastOccasion: string | undefined;

/**
 * The server loads none of a project's code, so it cannot tell the project's observers of what its own sweep or a
 * user's action did. The project's reaper can, and this runs it ahead of its schedule.
 */
export async function wakeReaperForObservers(observersDue: string[]): Promise<void> {
  const { engine } = connection();
  const foreign = observersDue.filter((name) => !ownObservers().includes(name));
  const neglected = foreign.length > 0 ? await findNeglectedDeliveries(database(), foreign) : [];
  // Deliveries that stay as they are, because nobody has their observer or there is no reaper, cost one run in all.
  const occasion = JSON.stringify(neglected);
  if (!engine || neglected.length === 0 || occasion === lastOccasion) return;
  await engine.triggerOnce(REAPER_ID, occasion);
  lastOccasion = occasion;
}
