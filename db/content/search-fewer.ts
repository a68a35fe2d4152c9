// People search from memory, and one wrong word must not empty the list. So a search that found nothing keeps the words
// of the item that has the most and the rarest of them. Only a few items are read for each word, however common it is.
import { type SQL, sql } from "drizzle-orm";
import { rowsOf } from "./rows.js";
import { contents } from "./schema/contents.js";
import type { Search } from "./search.js";
import { byIndex, lookUp } from "./search-candidates.js";
import { allOf, has, isMatch, titleTerms, tsqueryOf, wholeTerms } from "./search-conditions.js";
import { findCorrections } from "./search-near.js";
import { hasAllOf, type Plan, SAMPLE_SIZE, sampleOf } from "./search-plan.js";
import { parseQuery, respell, rewrite, type SearchQuery } from "./search-query.js";
import { isStopWord } from "./stop-words.js";

const MAX_LOOKED_UP = 8;
const MAX_CORRECTED = 3;
const ITEMS_A_LOOK_UP = 50;

/** Beside 1 for a word in a short text. People remember titles, and a correction may be another word altogether. */
const WEIGHTS = { inTitle: 2, corrected: 0.6, stopWord: 0.01 };
/** A long text has many words by chance. With this many lexemes, each counts half. */
const LONG_TEXT = 2000;

/** A loose clause, which is kept or left out whole: half of "7,45" would mean nothing. `text` is `typed`, corrected. */
type Clause = { typed: string; text: string; query: SearchQuery };

/** For each clause, its weight in one item: 0 if the item lacks it. */
type Match = number[];

/** The query that is answered instead, and what it lacks of the typed one. */
export type Guess = { nearQuery: string; leftOut: string[] };

const clauseOf = (typed: string, text = typed): Clause => ({ typed, text, query: parseQuery(text) });

const tsqueryOfClause = ({ query }: Clause) => allOf(query.words.map(tsqueryOf));

const shareOf = ({ query }: Clause, { shares }: Plan) =>
  Math.min(...query.words.map(({ term }) => shares.get(term) ?? 0));

const isCommon = ({ query }: Clause, { common }: Plan) => query.words.every(({ term }) => common.has(term));

const isOfStopWords = ({ query }: Clause, { languages: [language] }: Plan) =>
  query.words.every((word) => isStopWord(word, language));

/**
 * Reads the plan's sample, which has the common words, and a few that have all clauses of each of `groups`. The
 * search's query is what must be kept: the phrases, the quoted words and those with a minus.
 */
function readMatches(search: Search, clauses: Clause[], groups: Clause[][]): Promise<{ match: Match }[]> {
  const { query, scope, plan, inTurn } = search;
  const required = query.words.filter(({ term }) => !plan.common.has(term)).map(tsqueryOf);
  const asked = [[], ...groups]
    .map((group) => [...group.map(tsqueryOfClause), ...required])
    .filter((tsqueries) => tsqueries.length > 0 && !plan.isExhaustive);
  const sources = [
    sampleOf(scope),
    ...asked.map((tsqueries) => sql`${lookUp(hasAllOf(tsqueries, plan), scope)} limit ${ITEMS_A_LOOK_UP}`),
  ].map((source) => sql`select id from (${source}) source`);
  const weightOf = (clause: Clause): SQL => sql`case when not ${isMatch(sql`terms`, clause.query)} then 0
    when ${has(titleTerms, tsqueryOfClause(clause))} then ${WEIGHTS.inTitle}::real
    else 1 / (1 + length(terms) / ${LONG_TEXT}::real) end`;
  const statement = sql`
    select to_json(array[${sql.join(clauses.map(weightOf), sql`, `)}]) as match
    from (${sql.join(sources, sql` union `)}) candidate join ${contents} on ${contents.itemId} = candidate.id, ${wholeTerms}
    where ${isMatch(sql`terms`, query)} order by candidate.id`;
  return inTurn((db) => byIndex(db, (tx) => rowsOf(tx, statement)));
}

/** The items that may match best, and how many of them have each clause. */
async function survey(search: Search, clauses: Clause[]): Promise<{ matches: Match[]; counts: number[] }> {
  const { plan } = search;
  const rare = clauses
    .filter((clause) => !isCommon(clause, plan) && !isOfStopWords(clause, plan))
    .sort((a, b) => shareOf(a, plan) - shareOf(b, plan) || b.text.length - a.text.length)
    .slice(0, MAX_LOOKED_UP);
  const read = async (groups: Clause[][]) => (await readMatches(search, clauses, groups)).map(({ match }) => match);
  const matches = await read(rare.map((clause) => [clause]));
  const counts = clauses.map((_, at) => matches.filter((match) => match[at]).length);

  // These have items that were not read, and the one that has several of them may be among those.
  const cutShort = rare.filter((clause) => (counts[clauses.indexOf(clause)] ?? 0) >= ITEMS_A_LOOK_UP);
  if (cutShort.length > 1 && !plan.isExhaustive) {
    const allButOne = cutShort.length > 2 ? cutShort.map((_, at) => cutShort.toSpliced(at, 1)) : [];
    matches.push(...(await read([cutShort, ...allButOne])));
  }
  return { matches, counts };
}

/** The clauses with those that no item has corrected, each by itself, since any of the others may be wrong too. */
async function corrected(search: Search, clauses: Clause[], counts: number[]): Promise<Clause[]> {
  const result = [...clauses];
  for (const clause of clauses.filter((_, at) => counts[at] === 0).slice(0, MAX_CORRECTED)) {
    const text = respell(clause.typed, await findCorrections({ ...search, query: clause.query }, []));
    result[clauses.indexOf(clause)] = clauseOf(clause.typed, text);
  }
  return result;
}

/** The clauses of the best match. Each weighs by its inverse document frequency. */
function keptOf(clauses: Clause[], matches: Match[], counts: number[], plan: Plan): Clause[] {
  const weights = clauses.map((clause, at) => {
    // That one item of the sample has a word says little about how many others do.
    const share = Math.max(0, shareOf(clause, plan) - 1 / SAMPLE_SIZE);
    const rarity = Math.log1p(plan.size / (1 + Math.max(counts[at] ?? 0, share * plan.size)));
    if (isOfStopWords(clause, plan)) return rarity * WEIGHTS.stopWord;
    return clause.text === clause.typed ? rarity : rarity * WEIGHTS.corrected;
  });
  const clausesIn = (match: Match) => clauses.filter((_, at) => match[at]);
  const scoreOf = (match: Match) => match.reduce((sum, weight, at) => sum + weight * (weights[at] ?? 0), 0);
  // Of two words that are equally rare here, the longer is the rarer elsewhere.
  const lengthOf = (match: Match) => clausesIn(match).reduce((sum, { text }) => sum + text.length, 0);
  const [best = []] = matches.toSorted((a, b) => scoreOf(b) - scoreOf(a) || lengthOf(b) - lengthOf(a));
  return clausesIn(best);
}

/** For a search that found nothing: the query with fewer words. Undefined if no item has any that mean something. */
export async function guessFewerWords(typed: string, search: Search): Promise<Guess | undefined> {
  const loose = new Map<string, Clause>();
  const query = parseQuery(
    rewrite(typed, (text) => {
      loose.set(text, clauseOf(text));
      return "";
    }),
  );
  const isSearched = ({ query }: Clause) => query.words.some(({ term }) => search.plan.shares.has(term));
  let clauses = [...loose.values()].filter(isSearched);
  if (clauses.length < (query.words.length > 0 ? 1 : 2)) return undefined;

  let { matches, counts } = await survey({ ...search, query }, clauses);
  clauses = await corrected(search, clauses, counts);
  if (clauses.some(({ typed, text }) => text !== typed))
    ({ matches, counts } = await survey({ ...search, query }, clauses));

  const kept = keptOf(clauses, matches, counts, search.plan);
  if (query.words.length === 0 && kept.every((clause) => isOfStopWords(clause, search.plan))) return undefined;
  return {
    nearQuery: rewrite(typed, (text) => kept.find((clause) => clause.typed === text)?.text ?? ""),
    leftOut: clauses.filter((clause) => !kept.includes(clause)).map((clause) => clause.typed),
  };
}
