import type { Transition } from "../../db/transition.js";
import { followUp } from "./connection.js";
import { deliverSoon } from "./deliver.js";
import { cancelRuns, handOver } from "./dispatch.js";
import { transact } from "./transact.js";

/** Long enough for a slow engine. With no server running, a step that is not handed over now waits for the reaper. */
const ENGINE_PATIENCE_MS = 12_000;

/** Commits a transition, then tells the engine and the observers. Once it has committed, it does not throw. */
export async function commit<Result>(itemIds: string[], body: (t: Transition) => Promise<Result>): Promise<Result> {
  const { result, news } = await transact(itemIds, body);
  await Promise.all([
    news.claims.length > 0 && followUp("dispatch steps", handOver(news.claims), ENGINE_PATIENCE_MS),
    news.runsWereCancelled && !news.mismatch && followUp("cancel runs", cancelRuns(), ENGINE_PATIENCE_MS),
    deliverSoon(news.observers),
  ]);
  return result;
}
