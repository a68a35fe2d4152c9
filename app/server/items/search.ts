// What a search answers: the query as typed or, if no item matches that, a guess at what was meant.
import type { Filter } from "../../../db/content/filter.js";
import type { Found } from "../../../db/content/find.js";
import { findMatches, type Place, type Search } from "../../../db/content/search.js";
import { scopeOf, tagsOfScope } from "../../../db/content/search-conditions.js";
import { type Guess, guessFewerWords } from "../../../db/content/search-fewer.js";
import { findCorrections } from "../../../db/content/search-near.js";
import { planSearch } from "../../../db/content/search-plan.js";
import { parseQuery, respell, rewrite, withoutSpacedOperators } from "../../../db/content/search-query.js";
import { database } from "../../../trigger/index.js";

export type Asked = { filter: Filter; limit: number } & Pick<Search, "inTurn" | "byDate">;

export type Answer = Found<Place> & { search: Search; guess?: Guess };

export async function findExactly(
  typed: string,
  { filter, limit, inTurn, byDate }: Asked,
  place?: Place,
): Promise<Answer> {
  const query = parseQuery(typed);
  const scope = scopeOf(database(), filter, query.operators);
  const plan = await inTurn((db) => planSearch(db, query.words, scope, tagsOfScope(filter, query.operators)));
  const search = { query, scope, inTurn, byDate, plan };
  return { search, ...(await findMatches(search, limit, place)) };
}

/** The closest first. Each is worked out only if those before it found nothing. */
async function* guessesAt(typed: string, search: Search): AsyncGenerator<Guess> {
  const asWords = withoutSpacedOperators(typed);
  if (asWords !== typed) yield { nearQuery: asWords, leftOut: [] };

  // There is nothing to search, as is usual in the trash.
  if (search.plan.size === 0) return;

  // Other forms come second, or "vuejs" would become "vues" and find "vue".
  for (const languages of [[], search.plan.languages]) {
    const found = await findCorrections(search, languages);
    if (found.size > 0) yield { nearQuery: rewrite(typed, (clause) => respell(clause, found)), leftOut: [] };
  }

  const fewer = await guessFewerWords(typed, search);
  if (fewer) yield fewer;
}

/** The first page of the query's matches, or else that of the first guess that has any. */
export async function findNearest(typed: string, asked: Asked): Promise<Answer> {
  const exact = await findExactly(typed, asked);
  if (exact.ids.length > 0) return exact;
  for await (const guess of guessesAt(typed, exact.search)) {
    const near = await findExactly(guess.nearQuery, asked);
    if (near.ids.length > 0) return { ...near, guess };
  }
  return exact;
}

/** Whether the trash has a better answer than the one given: a match where that is a guess, or anything where it is empty. */
export async function isBetterInTrash(typed: string, asked: Asked, { ids, guess }: Answer): Promise<boolean> {
  if ((ids.length > 0 && !guess) || !leavesOutTrash(asked.filter)) return false;
  const inTrash = { ...asked, filter: { ...asked.filter, trash: true }, limit: 1 };
  return (await (guess ? findExactly : findNearest)(typed, inTrash)).ids.length > 0;
}

export const leavesOutTrash = ({ trash, ids }: Filter) => !trash && !ids;
