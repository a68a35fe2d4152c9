import { and, desc, eq, inArray, type SQLWrapper, sql } from "drizzle-orm";
import type { Queryable } from "../connect.js";
import { items } from "../ledger/schema/items.js";
import { type Filter, matching } from "./filter.js";
import { contents } from "./schema/contents.js";
import { joinQuery, type SearchQuery } from "./search-query.js";

/** The ids on a page, and where the next begins. */
export type Found<Place> = { ids: string[]; next: Place | null };

/** An item's place among the newest: its `createdAt` in milliseconds, and its `seq`. */
export type Age = [number, number];

export async function findNewest(db: Queryable, filter: Filter, limit: number, after?: Age): Promise<Found<Age>> {
  const isOlder = after && sql`(${items.createdAt}, ${items.seq}) < (${new Date(after[0]).toISOString()}, ${after[1]})`;
  const rows = await db
    .select({ id: items.id, createdAt: items.createdAt, seq: items.seq })
    .from(items)
    .leftJoin(contents, eq(contents.itemId, items.id))
    .where(and(matching(db, filter), isOlder))
    .orderBy(desc(items.createdAt), desc(items.seq))
    .limit(limit + 1);
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { ids: rows.slice(0, limit).map(({ id }) => id), next: last ? [last.createdAt.getTime(), last.seq] : null };
}

/** A rank reads the whole text, so only this many matches get one at a time: those with the best labels, then the newest. */
const RANKED_TOGETHER = 500;

/** Call it in a transaction. A place is the number of matches before it. */
export async function findMatches(
  tx: Queryable,
  query: SearchQuery,
  filter: Filter,
  limit: number,
  offset = 0,
): Promise<Found<number>> {
  if (query.length === 0) return { ids: [], next: null };
  const terms = sql`(${contents.labelTerms} || ${contents.textTerms})`;
  const rank = (of: SQLWrapper, wanted: SearchQuery) => sql`ts_rank(${of}, ${joinQuery(wanted, "|")}::tsquery)`;
  const wholeWords = query.map(({ term }) => ({ term, isPrefix: false }));

  // The planner does not know that testing a row means reading its text from TOAST, which the index never does.
  await tx.execute(sql`set local enable_seqscan = off`);
  const matches = sql`(select item_id from ${contents} where ${terms} @@ ${joinQuery(query, "&")}::tsquery offset 0)`;
  const start = offset - (offset % RANKED_TOGETHER);
  const batch = tx
    .select({ id: items.id, seq: items.seq })
    .from(items)
    .innerJoin(contents, eq(contents.itemId, items.id))
    .where(and(inArray(items.id, matches), matching(tx, filter)))
    .orderBy(desc(rank(contents.labelTerms, query)), desc(items.seq))
    .offset(start)
    .limit(RANKED_TOGETHER)
    .as("batch");
  const ranked = await tx
    .select({ id: batch.id })
    .from(batch)
    .innerJoin(contents, eq(contents.itemId, batch.id))
    .orderBy(desc(sql`${rank(terms, query)} + ${rank(terms, wholeWords)}`), desc(batch.seq));

  const ids = ranked.slice(offset - start, offset - start + limit).map(({ id }) => id);
  const hasMore = offset + ids.length < start + ranked.length || ranked.length === RANKED_TOGETHER;
  return { ids, next: hasMore ? offset + ids.length : null };
}

/** How much of a text's opening is looked through for a snippet. Beyond it, Postgres finds the term as it is spelt. */
const OPENING = 20_000;

/** The parts of each item's text in which a snippet for `term` may lie. */
export async function readPassages(db: Queryable, ids: string[], term: string): Promise<Map<string, string>> {
  const { text } = contents;
  const later = sql`substr(${text}, greatest(strpos(lower(${text}), ${term}) - 100, ${OPENING + 1}), 500)`;
  const rows = await db
    .select({
      id: contents.itemId,
      passages: sql<
        string | null
      >`left(${text}, ${OPENING}) || case when octet_length(${text}) > ${OPENING} then ' ' || ${later} else '' end`,
    })
    .from(contents)
    .where(inArray(contents.itemId, ids));
  return new Map(rows.map(({ id, passages }) => [id, passages ?? ""]));
}
