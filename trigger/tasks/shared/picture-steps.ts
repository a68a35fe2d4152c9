// The background steps that store a page's cover and pictures. Each drops an open step of its task.
import { type SQL, sql } from "drizzle-orm";
import { type Database, runPrepared } from "../../../db/connection/connect.js";
import { pendingCoverOf } from "../../../db/content/item-state.js";
import { findUnstoredPictures } from "../../../db/content/pictures.js";
import { isEmbedded } from "../../extract/embedded-pictures.js";
import { type StepSpec, steps, type Transaction } from "../../index.js";
import { analyzeMediaCover, fetching, storePictures } from "../steps.js";

async function holds(tx: Transaction, condition: SQL): Promise<boolean> {
  return (await runPrepared(tx, sql`select 1 where ${condition}`)).length > 0;
}

/** The step that fetches a page's cover. There is none if it would drop the step that makes the user's own. */
export async function coverSteps(
  tx: Transaction,
  itemId: string,
  input: { url: string; originalId?: string },
): Promise<StepSpec[]> {
  const isOwnPending = await holds(tx, sql`${pendingCoverOf(itemId)} is not null`);
  return isOwnPending ? [] : [analyzeMediaCover.with(input, fetching(input.url))];
}

/** A cancel drops the cover's step too, and Retry brings back only the step that failed. */
export function wasCoverDropped(tx: Transaction, itemId: string): Promise<boolean> {
  return holds(
    tx,
    sql`(
    select state = 'dropped' from ${steps} where item_id = ${itemId} and task = ${analyzeMediaCover.id} order by seq desc limit 1)`,
  );
}

/**
 * The current version's pictures that can still be stored. An address that a later version shows is left out, because
 * what it gives by now may be that version's picture.
 */
export async function findMissingPictures(db: Database | Transaction, itemId: string) {
  const found = await findUnstoredPictures(db, itemId);
  if (!found) return undefined;
  const { readingId, unstored, shownLater } = found;
  return { readingId, urls: unstored.filter((url) => isEmbedded(url) || !shownLater.includes(url)) };
}

export function pictureSteps(urls: string[]): StepSpec[] {
  const toFetch = urls.find((url) => !isEmbedded(url));
  return urls.length > 0 ? [storePictures.with({}, toFetch ? fetching(toFetch) : {})] : [];
}

/** After reading with no network, only embedded pictures are stored, unless that would drop a step that owes the others. */
export async function offlinePictureSteps(tx: Transaction, itemId: string): Promise<StepSpec[]> {
  const urls = (await findMissingPictures(tx, itemId))?.urls ?? [];
  if (!urls.some(isEmbedded)) return [];
  const areOthersOwed = await holds(
    tx,
    sql`exists (
    select from ${steps} where item_id = ${itemId} and task = ${storePictures.id} and closed_at is null and host is not null)`,
  );
  return areOthersOwed ? pictureSteps(urls) : [storePictures.with({ offline: true })];
}
