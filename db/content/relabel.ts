import { isDeepStrictEqual } from "node:util";
import { inArray, sql } from "drizzle-orm";
import type { Queryable } from "../connection/connect.js";
import { derive, type Labels, labelColumns } from "./labels.js";
import { contents } from "./schema/contents.js";
import { withTaggings } from "./taggings.js";

type OwnLabels = Partial<Pick<Labels, "ownTitle" | "ownTags" | "removedTags" | "tagsAreEdited" | "note" | "ownDate">>;

/** `changeContent` for the labels of many items, in two statements. Returns how many of the items exist. */
export async function relabel(
  tx: Queryable,
  itemIds: string[],
  change: (current: Labels) => OwnLabels,
): Promise<number> {
  if (itemIds.length === 0) return 0;
  const found = await tx
    .select(labelColumns)
    .from(contents)
    .where(inArray(contents.itemId, itemIds))
    .orderBy(contents.itemId)
    .for("no key update");

  const changed = found.flatMap((current) => {
    const next = { ...current, ...change(current) };
    return isDeepStrictEqual(next, current) ? [] : { ...next, ...derive(next) };
  });
  if (changed.length === 0) return found.length;

  const records = changed.map((next) => ({
    item_id: next.itemId,
    own_title: next.ownTitle,
    own_tags: next.ownTags,
    removed_tags: next.removedTags,
    tags_are_edited: next.tagsAreEdited,
    note: next.note,
    own_date: next.ownDate,
    tags: next.tags,
    label_terms: next.labelTerms,
  }));
  const update = sql`
    update ${contents} set (own_title, own_tags, removed_tags, tags_are_edited, note, own_date, tags, label_terms)
      = (next.own_title, next.own_tags, next.removed_tags, next.tags_are_edited, next.note, next.own_date,
        next.tags, next.label_terms)
    from json_populate_recordset(null::${contents}, ${JSON.stringify(records)}::json) next
    where ${contents.itemId} = next.item_id and ${inArray(contents.itemId, itemIds)}`;
  await tx.execute(withTaggings(update, changed));
  return found.length;
}
