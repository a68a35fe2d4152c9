import { and, desc, eq } from "drizzle-orm";
import { findFile } from "../../db/content/files.js";
import { type StepSpec, steps, type Transaction } from "../index.js";
import { analyzeMediaCover, fetching } from "../steps.js";

async function lastCoverStep(tx: Transaction, itemId: string) {
  const [last] = await tx
    .select({ state: steps.state, closedAt: steps.closedAt })
    .from(steps)
    .where(and(eq(steps.itemId, itemId), eq(steps.task, analyzeMediaCover.id)))
    .orderBy(desc(steps.seq))
    .limit(1);
  return last;
}

/** The background step that fetches a page's cover. There is none if the user has chosen one, or it would drop theirs. */
export async function coverSteps(tx: Transaction, itemId: string, url: string | null | undefined): Promise<StepSpec[]> {
  if (!url) return [];
  const own = await findFile(tx, itemId, ["own_cover", "cover_upload"]);
  const isChosen = own && (own.role === "own_cover" || (await lastCoverStep(tx, itemId))?.closedAt === null);
  return isChosen ? [] : [analyzeMediaCover.with({ url }, fetching(url))];
}

/** A cancel drops the cover's step too, and Retry brings back only the step that failed. */
export async function wasCoverDropped(tx: Transaction, itemId: string): Promise<boolean> {
  return (await lastCoverStep(tx, itemId))?.state === "dropped";
}
