// All that an action needs to know of an item to choose its next step, in one statement.
import { and, eq, inArray, type SQL, sql } from "drizzle-orm";
import type { Queryable } from "../connection/connect.js";
import { inScope, type Scope } from "../ledger/reads/item.js";
import { items } from "../ledger/schema/items.js";
import { isOutstandingFailure, steps } from "../ledger/schema/steps.js";
import type { StoredFile } from "./files.js";
import { isWaitingUpload, shownOriginal } from "./readings.js";
import { contents, type Reading, readings } from "./schema/contents.js";
import { files } from "./schema/files.js";

/** A stored original, with where its reading stands. */
export type Original = Pick<StoredFile, "id" | "name" | "mediaType" | "size" | "isUpload" | "pageList"> & {
  readingId: string;
  version: Reading["number"];
  verdict: Reading["verdict"];
  hasDraft: boolean;
};

const originals = sql<Original[]>`to_json(array(
  select json_build_object(
    'id', files.id, 'name', name, 'mediaType', media_type, 'size', size, 'isUpload', is_upload, 'pageList', page_list,
    'readingId', readings.id, 'version', number, 'verdict', verdict, 'hasDraft', draft is not null)
  from ${readings} join ${files} on reading_id = readings.id and role = 'original'
  where readings.item_id = contents.item_id and (number is null or number = contents.version)
  order by readings.seq desc))`;

/** `fileId` is the file that the step reads, if its input names one. */
type RootStep = { fileId: string | null; message: string | null };

const rootStep = (condition: SQL) => sql<RootStep | null>`(
  select json_build_object('fileId', input ->> 'fileId', 'message', steps.failure_message) from ${steps}
  where steps.item_id = contents.item_id and parent_id is null and role <> 'side' and ${condition}
  order by steps.seq desc limit 1)`;

/** The user's picture of which an open step is making a cover. */
export const pendingCoverOf = (itemId: string | SQL) => sql<string | null>`(
  select files.id from ${files} join ${steps} on steps.item_id = files.item_id and steps.input ->> 'fileId' = files.id::text
  where files.item_id = ${itemId} and files.role = 'cover_upload' and closed_at is null limit 1)`;

export type ItemState = Awaited<ReturnType<typeof readStates>>[number];

/** An application's own items have no content, and are left out. */
export async function readStates(db: Queryable, itemIds: string[]) {
  const { itemId, owner, url, forcedKind, version } = contents;
  const rows = await db
    .select({
      ...{ itemId, owner, url, forcedKind, version, status: items.status, originals, shownId: shownOriginal },
      versions: sql<number[]>`to_json(array(
        select number from ${readings} where readings.item_id = contents.item_id and number is not null))`,
      /** The open step of a completed item's re-run. */
      rerun: rootStep(sql`role = 'reprocess' and closed_at is null`),
      /** The step at which the item, or its last re-run, failed. */
      failure: rootStep(isOutstandingFailure),
      pendingCoverId: pendingCoverOf(sql`contents.item_id`),
    })
    .from(contents)
    .innerJoin(items, eq(items.id, itemId))
    .where(inArray(itemId, itemIds));
  return rows.map(({ originals: all, shownId, ...row }) => ({
    ...row,
    /** The one that the item shows. */
    original: all.find(({ id }) => id === shownId),
    /** The last to come is first. */
    unpublished: all.filter((one) => one.version === null),
  }));
}

/** The completed items with a replacement that could not be read, and whose failure nobody has dismissed. */
export async function listFailedReplacements(db: Queryable, scope: Scope): Promise<string[]> {
  const found = await db
    .select({ itemId: steps.itemId })
    .from(steps)
    .innerJoin(contents, eq(contents.itemId, steps.itemId))
    .innerJoin(readings, eq(readings.itemId, steps.itemId))
    .where(
      and(
        eq(steps.role, "reprocess"),
        isOutstandingFailure,
        eq(steps.dismissed, false),
        isWaitingUpload,
        inScope(scope, contents.owner),
      ),
    );
  return found.map(({ itemId }) => itemId);
}
