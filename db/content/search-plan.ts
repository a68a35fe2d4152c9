// The index gives all of a word's matches at once, and in no order. For a common word that grows with the library,
// while reading the newest items until a page is full does not. A sample tells which words are common.
import { type SQL, sql } from "drizzle-orm";
import type { Queryable } from "../connection/connect.js";
import { contents, isOutdated } from "./schema/contents.js";
import { tagTotals } from "./schema/tallies.js";
import { selectCandidates } from "./search-candidates.js";
import { allOf, allTerms, has, lexeme, titleTerms, tsqueryOf, wholeTerms } from "./search-conditions.js";
import type { Word } from "./search-query.js";
import { type Language, stemmedAs } from "./stems.js";
import { tagKey } from "./tags.js";
import { termsOf } from "./terms.js";

export const SAMPLE_SIZE = 100;
export const MIN_SLICE = 250;
/** A slice of the newest items is made large enough to rank about this many. */
export const MATCHES_A_SLICE = 100;
/** The index gives about so many matches in the time that it takes to read one of the newest items. */
const MATCHES_A_READ = 4;
/** Below this share of the sample, a word may be far rarer than it seems, and the newest items may have none of it. */
const COMMON = 0.05;
/** From this share on, the newest items have enough such titles, and looking up all the others would be slow. */
const COMMON_IN_TITLES = 0.02;
/** From this share on, a word fills a page from the newest items at once, and narrows a look-up by less than it costs. */
const EVERYWHERE = 0.25;
/** More narrow the candidates down by little, and each has its cost. */
const MAX_WORDS_LOOKED_UP = 4;

export type Plan = {
  /** The words whose matches the index is asked for. With none, the newest items are read. */
  lookedUp: Word[];
  /** The lexemes of the scope's tags. They are among an item's labels, so the index can leave out most other items. */
  tagLexemes: string[];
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
  tagLexemes: [],
  hasTitlesFirst: false,
  share: 1,
  shares: new Map(),
  common: new Set(),
  size: 0,
  languages: [],
  isExhaustive: false,
  hasOutdated: false,
};

/** What to ask the index of terms, for the items of the scope that match all of these. */
export const hasAllOf = (tsqueries: string[], { tagLexemes }: Plan) =>
  has(allTerms, allOf([...tsqueries, ...tagLexemes]));

/** How many of the newest items make a slice, for words that this share of the items have. */
export const newestToRead = (share: number) => Math.max(MIN_SLICE, Math.ceil(MATCHES_A_SLICE / share));

function commonestFirst(languages: Language[]): Language[] {
  const countOf = (language: Language) => languages.filter((other) => other === language).length;
  return [...new Set(languages)].sort((a, b) => countOf(b) - countOf(a));
}

/** Ids are random, so the lowest are a fair sample. It is taken within `scope`, and so tells nothing of other owners' items. */
export const sampleOf = (scope: SQL | undefined) =>
  sql`select id from (${selectCandidates(scope)}) candidate order by id limit ${SAMPLE_SIZE}`;

/** `tags` are those that every item of the scope has. */
export async function planSearch(
  db: Queryable,
  words: Word[],
  scope: SQL | undefined,
  tags: string[] = [],
): Promise<Plan> {
  if (words.length === 0) return NO_WORDS;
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
      tagged: sql<number | null>`(
        select min((select coalesce(sum(items), 0)::int from ${tagTotals} where key = wanted))
        from json_array_elements_text(${JSON.stringify(tags.map((tag) => tagKey(tag.trim())))}::text::json) wanted)`,
      hasOutdated: sql<boolean>`exists (select from ${contents} where ${isOutdated})`,
    })
    .from(sql`(${sampleOf(scope)}) sample join ${contents} on ${contents.itemId} = sample.id, ${wholeTerms}`);

  const { size = 0, counts = [], librarySize = 0, hasOutdated = false } = found ?? {};
  const [titleShare = 0, share = 0, ...shares] = counts.map((count) => count / SAMPLE_SIZE);
  const isExhaustive = size < SAMPLE_SIZE;
  const scopeSize = Math.min(librarySize, found?.tagged ?? librarySize);
  // Within a tag the index gives only the tag's matches, while reading the newest still passes over all other items.
  // So the smaller the tag's part of the library, the more matches are left to the index.
  const weighedSize = scopeSize * (scopeSize / Math.max(1, librarySize));
  const isCommon = (part: number, least = COMMON) =>
    part >= least && part * (part >= EVERYWHERE ? librarySize : weighedSize) > MATCHES_A_READ * newestToRead(part);

  const rarestFirst = words
    .map((word, at) => ({ word, share: shares[at] ?? 0 }))
    .sort((a, b) => a.share - b.share || b.word.term.length - a.word.term.length);
  const narrowing = rarestFirst.filter(({ share }) => share < EVERYWHERE || !isCommon(share));
  const hasRare = rarestFirst.some(({ share }) => !isCommon(share));
  const lookedUp = isExhaustive || isCommon(share) ? [] : hasRare ? narrowing : rarestFirst;
  return {
    lookedUp: lookedUp.slice(0, MAX_WORDS_LOOKED_UP).map(({ word }) => word),
    tagLexemes: hasOutdated ? [] : tags.flatMap((tag) => [...termsOf(tag)].map(({ term }) => lexeme(term))),
    hasTitlesFirst: !isExhaustive && isCommon(share) && !isCommon(titleShare, COMMON_IN_TITLES),
    shares: new Map(rarestFirst.map(({ word, share }) => [word.term, share])),
    common: new Set(rarestFirst.flatMap(({ word, share }) => (isCommon(share) ? word.term : []))),
    size: isExhaustive ? size : Math.max(size, scopeSize),
    languages: commonestFirst((found?.languages ?? []).flatMap((language) => stemmedAs(language) ?? [])),
    ...{ share, isExhaustive, hasOutdated },
  };
}
