import { findFile } from "../../db/content/files.js";
import type { RunningStep, StepSpec } from "../index.js";
import { analyzeMediaCover, fetching } from "../steps.js";

/** The background step that fetches a page's cover. There is none if the user has chosen one: it would drop theirs. */
export async function coverSteps(step: RunningStep<unknown>, url: string | null | undefined): Promise<StepSpec[]> {
  if (!url || (await step.query((db) => findFile(db, step.itemId, ["own_cover", "cover_upload"])))) return [];
  return [analyzeMediaCover.with({ url }, fetching(url))];
}
