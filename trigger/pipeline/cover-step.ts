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

/** The background step that fetches a page's cover. There is none if it would drop the step that makes the user's own. */
export async function coverSteps(tx: Transaction, itemId: string, url: string): Promise<StepSpec[]> {
  const isSwapping =
    (await findFile(tx, itemId, ["cover_upload"])) && (await lastCoverStep(tx, itemId))?.closedAt === null;
  if (isSwapping) return [];
  const page = await findFile(tx, itemId, ["draft_original", "original"]);
  return [analyzeMediaCover.with({ url, originalId: page?.id }, fetching(url))];
}

/** A cancel drops the cover's step too, and Retry brings back only the step that failed. */
export async function wasCoverDropped(tx: Transaction, itemId: string): Promise<boolean> {
  return (await lastCoverStep(tx, itemId))?.state === "dropped";
}
