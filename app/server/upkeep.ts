import { setTimeout as sleep } from "node:timers/promises";
import { analyzeGrownTables } from "../../db/analyze.js";
import { deleteAbandonedFiles } from "../../db/content/files.js";
import { database, dispatch, log, prune, sweep } from "../../trigger/index.js";
import { resumeImports } from "../imports/advance.js";
import { deleteExpired } from "../items/trash.js";
import type { Config } from "./config.js";
import { wakeReaperForObservers } from "./wake-reaper.js";

const HOUR_MS = 3_600_000;

/** Starts the work that the server repeats, and returns the function that ends it. */
export function startUpkeep({ retentionDays, databaseUrl }: Config): () => void {
  const stopped = new AbortController();
  const { signal } = stopped;

  async function repeat(what: string, everyMs: number, work: () => Promise<unknown>): Promise<void> {
    let isFailing = false;
    while (!signal.aborted) {
      try {
        await work();
        isFailing = false;
      } catch (err) {
        // Once an outage, and not once a second.
        if (!isFailing && !signal.aborted) log.warn({ err }, `Could not ${what}. It will be tried again.`);
        isFailing = true;
      }
      await sleep(everyMs, undefined, { signal }).catch(() => {});
    }
  }

  // Whoever commits a step dispatches it. This is for those that became due by waiting, or by a setting edited in SQL.
  void repeat("dispatch steps and deliver events", 1000, dispatch);
  void repeat("sweep", 15_000, () => sweep());
  void repeat("wake the reaper", 3000, wakeReaperForObservers);
  void repeat("resume imports", 5000, () => resumeImports(signal));
  void repeat("delete abandoned uploads", HOUR_MS, () => deleteAbandonedFiles(database()));
  void repeat("delete what has expired in the trash", 60_000, deleteExpired);
  // The embedded database does this by itself.
  if (databaseUrl) void repeat("analyze grown tables", 1000, () => analyzeGrownTables(database()));
  if (retentionDays) void repeat("prune old history", HOUR_MS, () => prune({ days: retentionDays }));
  return () => stopped.abort();
}
