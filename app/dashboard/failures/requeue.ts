import type { z } from "zod";
import type { Skipped, selectionSchema } from "../../contract/types.js";
import { cache } from "../api/cache.js";
import { send } from "../api/client.js";
import { notify } from "../parts/toasts.js";
import { counted, number } from "../words/numbers.js";

export type Selection = z.input<typeof selectionSchema>;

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

export async function dismiss(selection: Selection): Promise<void> {
  const { dismissed } = (await send<{ dismissed: string[] }>("POST", "/api/dismiss", selection)).body;
  notify({ text: `Dismissed ${counted(dismissed.length, "failure")}. Nothing was removed from the library.` });
}
