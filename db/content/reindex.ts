import { eq, sql } from "drizzle-orm";
import type { Queryable } from "../connection/connect.js";
import { derive, labelColumns, revision } from "./labels.js";
import { isCurrentReading } from "./readings.js";
import { contents, isOutdated, readings, TERMS_VERSION } from "./schema/contents.js";
import { indexText } from "./search-vector.js";

/** A batch is small, because the embedded database serves nobody else while it is written. */
const BATCH_ITEMS = 25;
const BATCH_BYTES = 200_000;

type Indexer = (...text: Parameters<typeof indexText>) => Promise<ReturnType<typeof indexText>>;

/**
 * Indexes a few outdated items again, and returns how many. One that changes meanwhile is left for a later batch.
 * It holds no lock while it computes, and waits for none. A text that is longer than a whole batch goes to `indexLong`.
 */
export async function reindexBatch(db: Queryable, indexLong: Indexer): Promise<number> {
  const batch = sql`(
    select id from (
      select id, sum(bytes) over (rows unbounded preceding) - bytes as bytes_before
      from (
        select contents.item_id as id, coalesce(octet_length(text), 0) as bytes
        from ${contents} left join ${readings} on ${isCurrentReading} where ${isOutdated} limit ${BATCH_ITEMS}) sized
    ) counted where bytes_before < ${BATCH_BYTES}) batch`;
  const outdated = await db
    .select({ ...labelColumns, text: readings.text, revision })
    .from(contents)
    .innerJoin(batch, eq(contents.itemId, sql`batch.id`))
    .leftJoin(readings, isCurrentReading);
  if (outdated.length === 0) return 0;

  const records = await Promise.all(
    outdated.map(async (row) => ({
      ...{ id: row.itemId, revision: row.revision, labelTerms: derive(row).labelTerms },
      ...(await ((row.text?.length ?? 0) > BATCH_BYTES ? indexLong : indexText)(row.text, row.facts?.language)),
    })),
  );
  await db.execute(sql`
    update ${contents} set (label_terms, text_terms, text_words, terms_version)
      = ("labelTerms", "textTerms", "textWords", ${TERMS_VERSION})
    from json_to_recordset(${JSON.stringify(records)}::text::json)
      as fresh (id text, revision text, "labelTerms" tsvector, "textTerms" tsvector, "textWords" text)
    where item_id = fresh.id and ${revision} = fresh.revision and item_id = any (array(
      select item_id from ${contents} where item_id in ${records.map(({ id }) => id)} for no key update skip locked))`);
  return outdated.length;
}
