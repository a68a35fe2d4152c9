import type { Skipped } from "../../trigger/index.js";
import { Client, type Globals } from "./client.js";
import { EXIT, ExitError, noteFailure } from "./exit.js";
import { report, warn } from "./terminal.js";
import { counted } from "./wording.js";

type Filter = Partial<Record<"reason" | "task" | "host" | "thrownAt" | "since" | "until", string>>;
type Options = Globals & Filter & { all?: boolean; dryRun?: boolean };

const DONE = { requeue: "requeued", reprocess: "reprocessed", dismiss: "dismissed" } as const;

/** Requeues or dismisses failed steps, or reprocesses completed items. The three select their items alike. */
export async function actInBulk(action: keyof typeof DONE, ids: string[], options: Options): Promise<void> {
  const { reason, task, host, thrownAt, since, until, dryRun } = options;
  const selection = { itemIds: ids.length > 0 ? ids : undefined, reason, task, host, thrownAt, since, until };
  if (!options.all && !dryRun && !options.owner && !Object.values(selection).some(Boolean))
    throw new ExitError(EXIT.usage, `Say what to ${action}: give ids, a filter such as --reason, or --all.`);

  const reply = await new Client(options).call<Record<(typeof DONE)[typeof action], string[]> & { skipped: Skipped[] }>(
    "POST",
    `/api/${action}`,
    { ...selection, dryRun },
  );
  const taken = reply[DONE[action]];
  await report(options, reply, taken);
  for (const { id, why } of reply.skipped) warn(`${id}: ${why}`);
  warn(`${counted(taken.length, "item")} ${dryRun ? "would be " : ""}${DONE[action]}.`);
  // Under a filter, an item that someone else took first is no failure. One that was asked for by name is.
  if (ids.length > 0 && reply.skipped.length > 0) noteFailure();
}
