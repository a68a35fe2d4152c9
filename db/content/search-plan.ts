// The index gives all of a word's matches at once, and in no order. For a common word that grows with the library,
// while reading the newest items until a page is full does not. A sample tells which words are common.
import { eq, type SQL, sql } from "drizzle-orm";
import type { Queryable } from "../connection/connect.js";
import { items } from "../ledger/schema/items.js";
import { contents, isOutdated } from "./schema/contents.js";
import { allOf, has, titleTerms, tsqueryOf, wholeTerms } from "./search-conditions.js";
import type { Word } from "./search-query.js";
import { type Language, stemmedAs } from "./stems.js";

export const SAMPLE_SIZE = 100;
/** The share of items from which it is quicker to read the newest than to ask the index. */
const COMMON = 0.05;
/** From this share on, the newest items have enough such titles, and looking up all the others would be slow. */
const COMMON_IN_TITLES = 0.02;
/** So many matches are always sorted together, however small the library and so however common the words. */
const FEW_MATCHES = 1000;
/** More narrow the candidates down by little, and each has its cost. */
const MAX_WORDS_LOOKED_UP = 4;

export type Plan = {
  /** The words whose matches the index is asked for. With none, the newest items are read. */
  lookedUp: Word[];
  /** The words are common in texts but not in titles, so those with such a title are looked up first. */
  hasTitlesFirst: boolean;
  /** The share of the items that have all of the words. */
  share: number;
  /** By term, the share of the items that have that word. */
  shares: Map<string, number>;
  /** The terms of the words that too many items have for the index to be asked. */
  common: Set<string>;
  /** About how many items there are to search. */
  size: number;
  /** The languages of the sample, the commonest first. */
  languages: Language[];
  /** The sample was all that there is to search. */
  isExhaustive: boolean;
  hasOutdated: boolean;
};

const NO_WORDS: Plan = {
  lookedUp: [],
  hasTitlesFirst: false,
  share: 1,
  shares: new Map(),
  common: new Set(),
  size: 0,
  languages: [],
  isExhaustive: false,
  hasOutdated: false,
};

function commonestFirst(languages: Language[]): Language[] {
  const countOf = (language: Language) => languages.filter((other) => other === language).length;
  return [...new Set(languages)].sort((a, b) => countOf(b) - countOf(a));
}

/** Ids are random, so the lowest are a fair sample. It is taken within `scope`, and so tells nothing of other owners' items. */
export async function planSearch(db: Queryable, words: Word[], scope: SQL | undefined): Promise<Plan> {
  if (words.length === 0) return NO_WORDS;
  const sample = db
    .select({ id: items.id })
    .from(items)
    .innerJoin(contents, eq(contents.itemId, items.id))
    .where(scope)
    .orderBy(items.id)
    .limit(SAMPLE_SIZE);
  const count = (condition: SQL) => sql`count(*) filter (where ${condition})`;
  const tsqueries = words.map(tsqueryOf);
  const conditions = [
    has(titleTerms, allOf(tsqueries)),
    ...[allOf(tsqueries), ...tsqueries].map((tsquery) => has(sql`terms`, tsquery)),
  ];
  const [found] = await db
    .select({
      size: sql<number>`count(*)::int`,
      counts: sql<number[]>`json_build_array(${sql.join(conditions.map(count), sql`, `)})`,
      languages: sql<(string | null)[] | null>`json_agg(${contents.facts} ->> 'language')`,
      librarySize: sql<number>`(select reltuples from pg_class where oid = 'intake.contents'::regclass)`,
      hasOutdated: sql<boolean>`exists (select from ${contents} where ${isOutdated})`,
    })
    .from(sql`(${sample}) sample join ${contents} on ${contents.itemId} = sample.id, ${wholeTerms}`);

  const { size = 0, counts = [], librarySize = 0, hasOutdated = false } = found ?? {};
  const [titleShare = 0, share = 0, ...shares] = counts.map((count) => count / SAMPLE_SIZE);
  const isExhaustive = size < SAMPLE_SIZE;
  const isCommon = (part: number, least = COMMON) => part >= least && part * librarySize > FEW_MATCHES;

  const rarestFirst = words
    .map((word, at) => ({ word, share: shares[at] ?? 0 }))
    .sort((a, b) => a.share - b.share || b.word.term.length - a.word.term.length);
  const rare = rarestFirst.filter(({ share }) => !isCommon(share));
  const lookedUp = isExhaustive || isCommon(share) ? [] : rare.length > 0 ? rare : rarestFirst;
  return {
    lookedUp: lookedUp.slice(0, MAX_WORDS_LOOKED_UP).map(({ word }) => word),
    hasTitlesFirst: !isExhaustive && isCommon(share) && !isCommon(titleShare, COMMON_IN_TITLES),
    shares: new Map(rarestFirst.map(({ word, share }) => [word.term, share])),
    common: new Set(rarestFirst.flatMap(({ word, share }) => (isCommon(share) ? word.term : []))),
    size: isExhaustive ? size : Math.max(size, librarySize),
    languages: commonestFirst((found?.languages ?? []).flatMap((language) => stemmedAs(language) ?? [])),
    ...{ share, isExhaustive, hasOutdated },
  };
}
