import { type SQL, sql } from "drizzle-orm";
import { isCurrent } from "../../../db/content/files.js";
import { rowsOf } from "../../../db/content/rows.js";
import { files } from "../../../db/content/schema/files.js";
import { type StepSpec, steps, type Transaction } from "../../index.js";
import { analyzeMediaCover, fetching } from "../steps.js";

const lastCoverStep = (itemId: string): SQL =>
  sql`from ${steps} where item_id = ${itemId} and task = ${analyzeMediaCover.id} order by seq desc limit 1`;

/** The background step that fetches a page's cover. There is none if it would drop the step that makes the user's own. */
export async function coverSteps(tx: Transaction, itemId: string, url: string): Promise<StepSpec[]> {
  const due = await rowsOf<{ page: string | null }>(
    tx,
    sql`
    select (
      select id from ${files} where ${isCurrent(itemId, ["draft_original", "original"])}
      order by role = 'original' limit 1) as page
    where not exists (
      select from ${files} where ${isCurrent(itemId, ["cover_upload"])} and (select closed_at is null ${lastCoverStep(itemId)}))`,
  );
  return due.map(({ page }) => analyzeMediaCover.with({ url, originalId: page ?? undefined }, fetching(url)));
}

/** A cancel drops the cover's step too, and Retry brings back only the step that failed. */
export async function wasCoverDropped(tx: Transaction, itemId: string): Promise<boolean> {
  const [last] = await rowsOf<{ state: string }>(tx, sql`select state ${lastCoverStep(itemId)}`);
  return last?.state === "dropped";
}
