import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { deleteExpiredSessions } from "../../db/access/sessions.js";
import { analyzeGrownTables } from "../../db/connection/analyze.js";
import { deleteAbandonedFiles } from "../../db/content/files.js";
import { reindexBatch } from "../../db/content/reindex.js";
import { foldTallies } from "../../db/content/reports/tallies.js";
import { database, log, prune } from "../../trigger/index.js";
import { checkRunningSteps, dispatchAndSurvey, sweepForServer } from "../../trigger/server.js";
import type { Config } from "./config.js";
import type { Idleness } from "./idleness.js";
import { resumeImports } from "./imports/advance.js";
import { inThread } from "./in-thread.js";
import { deleteExpired } from "./items/trash.js";
import { wakeReaperForObservers } from "./wake-reaper.js";

const HOUR_MS = 3_600_000;
/** A step that is at work, or on its way to the engine, always needs a look within this time. */
const BUSY_WITHIN_MS = 60_000;

/** It rests after each batch for as long as that took, which leaves the database to others half of the time. */
async function reindexOutdated(signal: AbortSignal): Promise<void> {
  const nextBatch = () => reindexBatch(database(), (...text) => inThread("indexText", ...text));
  for (let start = performance.now(); (await nextBatch()) > 0; start = performance.now()) {
    await sleep(performance.now() - start, undefined, { signal });
  }
}

/** Starts the work that the server repeats, and returns the function that ends it. */
export function startUpkeep({ retentionDays, databaseUrl, triggerDev }: Config, idleness: Idleness): () => void {
  const stopped = new AbortController();
  const { signal } = stopped;
  // Every job waits on it.
  setMaxListeners(0, signal);

  async function repeat(what: string, everyMs: number, work: () => unknown): Promise<void> {
    let isFailing = false;
    while (!signal.aborted) {
      try {
        await idleness.untilAwake(signal);
        await work();
        isFailing = false;
      } catch (err) {
        // Once an outage, and not once a second.
        if (!isFailing && !signal.aborted) log.warn({ err }, `Could not ${what}. It will be tried again.`);
        isFailing = true;
        idleness.stayAwake();
      }
      await sleep(everyMs, undefined, { signal }).catch(() => {});
    }
  }

  // Whoever commits a step dispatches it. This is for those that became due by waiting, or by a setting edited in SQL.
  // What it finds decides which of the other frequent jobs are worth a round trip.
  let found = { isBusy: false, observersDue: [] as string[] };
  void repeat("dispatch steps and deliver events", 1500, async () => {
    const { nextLookInMs = null, observersDue, mustPoll } = await dispatchAndSurvey();
    found = { isBusy: nextLookInMs !== null && nextLookInMs <= BUSY_WITHIN_MS, observersDue };
    if (found.isBusy || mustPoll) idleness.stayAwake();
    else idleness.wakeIn(nextLookInMs);
  });
  void repeat("wake the reaper", 3000, () => wakeReaperForObservers(found.observersDue));
  void repeat("sweep", 15_000, sweepForServer);
  // The embedded runner says when a run has ended.
  if (triggerDev) void repeat("check running steps", 1000, () => found.isBusy && checkRunningSteps());
  void repeat("resume imports", 5000, () => resumeImports(signal));
  void repeat("delete abandoned uploads", HOUR_MS, () => deleteAbandonedFiles(database()));
  void repeat("delete expired sessions", HOUR_MS, () => deleteExpiredSessions(database()));
  void repeat("delete what has expired in the trash", 60_000, deleteExpired);
  void repeat("fold the tallies", 15_000, () => foldTallies(database()));
  void repeat("index stored items again", 60_000, () => reindexOutdated(signal));
  // The embedded database does this by itself.
  if (databaseUrl) void repeat("analyze grown tables", 1000, () => found.isBusy && analyzeGrownTables(database()));
  if (retentionDays) void repeat("prune old history", HOUR_MS, () => prune({ days: retentionDays }));
  return () => stopped.abort();
}
