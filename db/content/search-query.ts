import { termsOf, withReadableLinks } from "./terms.js";

const MAX_QUERY_TERMS = 32;

/** What a user typed, as the terms that an item must all have. */
export type SearchQuery = { term: string; isPrefix: boolean }[];

/** Any text is a query. A term matches the words that begin with it, but a single letter only itself. */
export function parseQuery(typed: string): SearchQuery {
  const query = new Map<string, boolean>();
  let previousEnd = -1;
  for (const { term, end, isPiece } of termsOf(withReadableLinks(typed))) {
    // The last character of an unspaced run is already part of the piece before it.
    if (end !== previousEnd && query.size < MAX_QUERY_TERMS) query.set(term, isPiece || term.length > 1);
    previousEnd = end;
  }
  return [...query].map(([term, isPrefix]) => ({ term, isPrefix }));
}

/** A tsquery literal. */
export function joinQuery(query: SearchQuery, operator: "&" | "|"): string {
  return query.map(({ term, isPrefix }) => `'${term}'${isPrefix ? ":*" : ""}`).join(operator);
}
