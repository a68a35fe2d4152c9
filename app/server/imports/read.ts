import { countMembers, type MemberCounts } from "../../../db/content/imports/members.js";
import { findImport, listImports, readRemarks } from "../../../db/content/imports/reads.js";
import { listHeldDependencies } from "../../../db/content/reports/holds.js";
import type { Import } from "../../../db/content/schema/imports.js";
import type { Scope } from "../../../db/ledger/reads/item.js";
import { database } from "../../../trigger/index.js";
import type { ImportSummary, ImportView } from "../../contract/imports.js";

/** Counting visits every item of an import, and a progress bar asks again and again. */
const COSTLY_ROWS = 5000;
/** So a costly count is reused for this many times as long as it took. */
const REUSE_FACTOR = 20;

type Progress = MemberCounts & { waitsFor: string[] };

async function readProgress(id: string): Promise<Progress> {
  const counts = await countMembers(database(), id);
  return { ...counts, waitsFor: counts.items.processing > 0 ? await listHeldDependencies(database(), id) : [] };
}

const recentCounts = new Map<string, Promise<Progress>>();

function countItems({ id, phase, added, duplicates }: Import): Promise<Progress> {
  if (added + duplicates < COSTLY_ROWS) return readProgress(id);
  const key = `${id} ${phase}`;
  const recent = recentCounts.get(key);
  if (recent) return recent;

  const start = performance.now();
  const forget = () => recentCounts.delete(key);
  const counting = readProgress(id);
  counting.then(() => setTimeout(forget, Math.min(REUSE_FACTOR * (performance.now() - start), 30_000)).unref(), forget);
  recentCounts.set(key, counting);
  return counting;
}

async function summaryOf(stored: Import): Promise<ImportSummary> {
  const { id, owner, fileName, encoding, createdAt, phase, read, added, duplicates, rejected, warnings } = stored;
  const { items, stillAdded, waitsFor } = await countItems(stored);
  const afterAdding = items.processing > 0 ? "processing" : "finished";
  return {
    ...{ id, owner, fileName, encoding, read, added, duplicates, items, waitsFor },
    createdAt: createdAt.toISOString(),
    state: phase === "added" ? afterAdding : phase === "reading" ? "adding" : phase,
    rejectedCount: rejected,
    warningCount: warnings,
    // While rows are being added, the two numbers are from different moments.
    removed: phase === "adding" ? 0 : Math.max(0, added - stillAdded),
    waiting: read - added - duplicates - rejected,
  };
}

export async function readSummary(id: string): Promise<ImportSummary | undefined> {
  const stored = await findImport(database(), id);
  return stored && summaryOf(stored);
}

export async function withRemarks(summary: ImportSummary): Promise<ImportView> {
  return { ...summary, ...(await readRemarks(database(), summary.id)) };
}

export async function readImports(scope: Scope): Promise<ImportSummary[]> {
  const summaries = [];
  // In turn, so that other requests get theirs.
  for (const stored of await listImports(database(), scope)) summaries.push(await summaryOf(stored));
  return summaries;
}
