// A search goes through its candidates in slices, each tested and ranked by one statement. So no statement grows with
// the library, others get the database between two, and a search that nobody waits for can stop.
import { and, isNotNull, not, or, type SQL, sql } from "drizzle-orm";
import type { Database, Queryable } from "../connection/connect.js";
import { items } from "../ledger/schema/items.js";
import { type DateSort, dateRank, selectByDate } from "./date-order.js";
import type { Found } from "./find.js";
import { contents } from "./schema/contents.js";
import { byIndex, lookUp, selectCandidates } from "./search-candidates.js";
import {
  allOf,
  anyOf,
  formerTsqueryOf,
  has,
  hasFigure,
  isMatch,
  rankOf,
  rankOfFigures,
  titleTerms,
  tsqueryOf,
  tsqueryOfFigure,
  wholeTerms,
} from "./search-conditions.js";
import { hasAllOf, MATCHES_A_SLICE, MIN_SLICE, newestToRead, type Plan } from "./search-plan.js";
import type { SearchQuery, Word } from "./search-query.js";

export type Search = {
  query: SearchQuery;
  scope: SQL | undefined;
  plan: Plan;
  /** The matches are wanted in this order, and not by rank. */
  byDate?: DateSort;
  /** Gives the database to one statement, when its turn has come. It throws if the search has been abandoned. */
  inTurn<Result>(read: (db: Database) => Promise<Result>): Promise<Result>;
};

/**
 * Where candidates come from: the index, the index of titles, the newest items with another title, or all the newest.
 * Before any of those come the items that have one of the query's figures.
 */
export const SOURCES = { index: 0, titles: 1, otherTitles: 2, newest: 3, figures: 4 } as const;
export const MAX_SLICE = 1000;
/** A word adds at most 2 to a rank. */
const ABOVE_ANY_RANK = 100;

/** A candidate's place: the rank of its labels or its date, its `createdAt` in milliseconds, and its `seq`. */
type Key = [number, number, number];
/** A slice's source and size, how many of its matches have been given, and the candidate that it follows. */
export type Place = { source: number; size: number; given: number; after?: Key };

/** A slice's matches, the best first, and its last candidate unless the source has no more. */
type Slice = { ids: string[]; end: Key | undefined };

const hasTitle = ({ words }: SearchQuery) => has(titleTerms, allOf(words.map(tsqueryOf)));

function newest({ scope }: Search, { size, after }: Place): SQL {
  const isOlder = after && sql`(${items.createdAt}, ${items.seq}) < (${new Date(after[1]).toISOString()}, ${after[2]})`;
  return sql`${selectCandidates(and(scope, isOlder))} order by ${items.createdAt} desc, ${items.seq} desc limit ${size}`;
}

/** All that there is to search, in the order in which it is wanted. */
function inOrder(search: Search, place: Place): SQL {
  const { byDate, scope } = search;
  return byDate
    ? selectByDate(byDate, and(scope, isNotNull(contents.itemId)), place.size, place.after)
    : newest(search, place);
}

function askedOfIndex({ query, plan }: Search, { source }: Place): SQL {
  if (source === SOURCES.titles) return hasTitle(query);
  const tsqueriesOf = (words: Word[]) => words.map(plan.hasOutdated ? formerTsqueryOf : tsqueryOf);
  if (source === SOURCES.figures && query.figures.length > 0)
    return hasAllOf([anyOf(query.figures.map(tsqueryOfFigure)), ...tsqueriesOf(plan.lookedUp)], plan);
  return hasAllOf(tsqueriesOf(plan.lookedUp.length > 0 ? plan.lookedUp : query.words), plan);
}

function bestLabelled(search: Search, place: Place): SQL {
  const [{ query, scope, byDate }, { size, after }] = [search, place];
  const labelRank = byDate ? dateRank(byDate) : sql`(${rankOf(contents.labelTerms, query.words)} * 1000)::int`;
  const isLater =
    after && sql`(label_rank, created_at, seq) < (${after[0]}, ${new Date(after[1]).toISOString()}, ${after[2]})`;
  return sql`${lookUp(askedOfIndex(search, place), scope, labelRank)} where ${isLater ?? sql`true`}
    order by label_rank desc, created_at desc, seq desc limit ${size}`;
}

async function readSlice(
  db: Queryable,
  slice: SQL,
  { query, byDate }: Search,
  { source, size }: Place,
): Promise<Slice> {
  const terms = sql`whole.terms`;
  const hasAFigure = byDate ? undefined : or(...query.figures.map((figure) => hasFigure(terms, figure)));
  const isOfFigures = hasAFigure && source === SOURCES.figures;
  const isFound = and(
    isMatch(terms, query),
    source === SOURCES.otherTitles ? not(hasTitle(query)) : undefined,
    isOfFigures ? hasAFigure : hasAFigure && not(hasAFigure),
  );
  const rank = sql`${rankOf(terms, query.words)} + ${isOfFigures ? rankOfFigures(terms, query.figures) : 0} * ${ABOVE_ANY_RANK}::int`;
  const candidates = await db
    .select({
      id: sql<string>`slice.id`,
      labelRank: sql<number>`slice.label_rank`,
      createdAt: sql`slice.created_at`.mapWith(items.createdAt),
      seq: sql`slice.seq`.mapWith(Number),
      rank: sql<number | null>`case when ${isFound} then ${byDate ? sql`0` : rank} end`,
    })
    .from(sql`(${slice}) slice join ${contents} on ${contents.itemId} = slice.id, ${wholeTerms}`)
    .orderBy(sql`2 desc, 3 desc, 4 desc`);

  const end = candidates[size - 1];
  const matches = candidates.flatMap(({ id, rank }) => (rank === null ? [] : { id, rank }));
  return {
    ids: matches.sort((a, b) => b.rank - a.rank).map(({ id }) => id),
    end: end && [end.labelRank, end.createdAt.getTime(), end.seq],
  };
}

const sliceOfNewest = ({ share }: Plan) => Math.min(MAX_SLICE, newestToRead(share));

function firstPlaceOfWords(plan: Plan): Place {
  if (plan.lookedUp.length > 0) return { source: SOURCES.index, size: MIN_SLICE, given: 0 };
  if (plan.hasTitlesFirst) return { source: SOURCES.titles, size: MIN_SLICE, given: 0 };
  return { source: SOURCES.newest, size: sliceOfNewest(plan), given: 0 };
}

function firstPlace({ query, plan, byDate }: Search): Place {
  if (byDate) return firstPlaceOfWords({ ...plan, hasTitlesFirst: false });
  return query.figures.length > 0 ? { source: SOURCES.figures, size: MAX_SLICE, given: 0 } : firstPlaceOfWords(plan);
}

/** Where to go on once all of a slice's matches have been given. After a slice with few, a larger one saves round trips. */
function placeAfter({ source, size }: Place, { ids, end }: Slice, plan: Plan): Place | null {
  if (end) return { source, size: ids.length < MATCHES_A_SLICE ? MAX_SLICE : size, given: 0, after: end };
  if (source === SOURCES.figures) return firstPlaceOfWords(plan);
  return source === SOURCES.titles ? { source: SOURCES.otherTitles, size: sliceOfNewest(plan), given: 0 } : null;
}

/** A page of matches, by rank within each slice. */
export async function findMatches(search: Search, limit: number, from?: Place): Promise<Found<Place>> {
  const ids: string[] = [];
  let next: Place | null = from ?? firstPlace(search);
  while (next && ids.length < limit) {
    const place: Place = next;
    const isLookUp = place.source !== SOURCES.newest && place.source !== SOURCES.otherTitles;
    const candidates = isLookUp ? bestLabelled(search, place) : inOrder(search, place);
    const slice = await search.inTurn((db) => byIndex(db, (tx) => readSlice(tx, candidates, search, place)));
    const given = Math.min(slice.ids.length, place.given + limit - ids.length);
    ids.push(...slice.ids.slice(place.given, given));
    next = given < slice.ids.length ? { ...place, given } : placeAfter(place, slice, search.plan);
  }
  // An item that changes between two slices may be in both.
  return { ids: [...new Set(ids)], next };
}
