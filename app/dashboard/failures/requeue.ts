import type { Skipped } from "../../../trigger/index.js";
import { cache } from "../api/cache.js";
import { send } from "../api/client.js";
import { notify } from "../parts/toasts.js";
import { counted, number } from "../words/numbers.js";

type Selection = { itemIds?: string[]; reason?: string; task?: string; host?: string | null; since?: string };

/** Runs the failed steps again, and says how many that was. */
export async function requeue(selection: Selection): Promise<void> {
  const { requeued, skipped } = (
    await send<{ requeued: string[]; skipped: Skipped[] }>("POST", "/api/requeue", selection)
  ).body;
  // They would show these items as failed for a moment.
  cache.removeQueries({ queryKey: ["listing"] });

  if (requeued.length > 0) notify({ text: `Retrying ${counted(requeued.length, "item")}.` });
  else if (skipped.length === 0) notify({ text: "Nothing was left to retry." });
  for (const why of new Set(skipped.map((item) => item.why))) {
    notify({ tone: "bad", text: `${number(skipped.filter((item) => item.why === why).length)} skipped. ${why}` });
  }
}
