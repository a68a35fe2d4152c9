import { isDeepStrictEqual } from "node:util";
import { inArray, sql } from "drizzle-orm";
import type { Queryable } from "../../connect.js";
import { derive, type Labels, labelColumns } from "../labels.js";
import { contents } from "../schema/contents.js";

type OwnLabels = Pick<Labels, "ownTitle" | "ownTags" | "note">;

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

  const records = found.flatMap((current) => {
    const next = { ...current, ...change(current) };
    if (isDeepStrictEqual(next, current)) return [];
    const { itemId: item_id, ownTitle: own_title, ownTags: own_tags, note } = next;
    const { tags, labelTerms: label_terms } = derive(next);
    return { item_id, own_title, own_tags, note, tags, label_terms };
  });
  if (records.length > 0) {
    await tx.execute(sql`
      update ${contents} set (own_title, own_tags, note, tags, label_terms)
        = (next.own_title, next.own_tags, next.note, next.tags, next.label_terms)
      from json_populate_recordset(null::${contents}, ${JSON.stringify(records)}::json) next
      where ${contents.itemId} = next.item_id and ${inArray(contents.itemId, itemIds)}`);
  }
  return found.length;
}
