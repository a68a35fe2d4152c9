import { z } from "zod";
import { parseQuery, type SearchQuery, type Word } from "./search-query.js";
import { type Language, stemmedAs, stemOf } from "./stems.js";
import { inPhrase, type Term, termsOf } from "./terms.js";

/** Plain text in parts, so that no reader has to trust or parse markup. */
export const snippetSchema = z.array(z.object({ text: z.string(), match: z.boolean() }));

export type Snippet = z.infer<typeof snippetSchema>;

const LEAD = 60;
const LENGTH = 220;

/** A part of a text, in UTF-16 offsets as `slice` takes them. */
export type Range = { start: number; end: number };

/** Whether a term of a text is one of the words, as `tsqueryOf` has Postgres decide it. */
function matcherOf(words: Word[], language: Language | undefined): (found: Term) => boolean {
  const stems = new Set(
    words.flatMap((word) => (language && word.hasForms && !word.isDotted ? stemOf(word, language) : [])),
  );
  const known = new Map<string | undefined, boolean>();
  const isForm = (found: Term) => {
    if (!language || stems.size === 0 || !found.spelling) return false;
    if (!known.has(found.spelling))
      known.set(found.spelling, stems.has(found.term) || stems.has(stemOf(found, language)));
    return known.get(found.spelling);
  };
  const is = ({ term, parts, isPrefix }: Word, candidate: string) =>
    (isPrefix ? candidate.startsWith(term) : candidate === term) || parts?.includes(candidate);
  return (found) =>
    words.some(
      (word) =>
        (found.isDotted || !word.isDotted) && (is(word, found.term) || found.parts?.some((part) => is(word, part))),
    ) || Boolean(isForm(found));
}

/** The matches that end within `reach` of where the first begins. */
function findRanges(text: string, query: SearchQuery, language: string | null | undefined, reach: number): Range[] {
  const phrases = query.phrases.map((phrase) => phrase.map(inPhrase));
  // The words of a phrase are marked only where they stand together.
  const phrased = new Set(query.phrases.flat().map(({ term }) => term));
  const isWord = matcherOf(
    query.words.filter(({ term, isLoose }) => isLoose || !phrased.has(term)),
    stemmedAs(language),
  );
  const longest = Math.max(0, ...phrases.map(({ length }) => length));
  const recent: { word: string; start: number }[] = [];
  const ranges: Range[] = [];
  const mark = (range: Range) => {
    for (let last = ranges.at(-1); last && range.start <= last.end; last = ranges.at(-1)) {
      range = { start: Math.min(last.start, range.start), end: Math.max(last.end, range.end) };
      ranges.pop();
    }
    ranges.push(range);
  };

  for (const found of termsOf(text)) {
    const { start, end } = found;
    if (ranges[0] && end > ranges[0].start + reach) break;
    if (isWord(found)) mark({ start, end });
    if (longest === 0) continue;
    const word = inPhrase(found);
    if (recent.push({ word, start }) > longest) recent.shift();
    for (const phrase of phrases) {
      const first = recent.at(-phrase.length);
      if (first && phrase.every((wanted, at) => recent.at(at - phrase.length)?.word === wanted))
        mark({ start: first.start, end: found.spelling === undefined ? start + word.length : end });
    }
  }
  return ranges;
}

/** The parts of the text that a query matches, in order and apart. `language` is the item's, as in its facts. */
export function matchesIn(text: string, typedQuery: string, language?: string | null): Range[] {
  return findRanges(text, parseQuery(typedQuery), language, Number.POSITIVE_INFINITY);
}

/** The passage around the first match, with every match in it marked. Null if the text has none. */
export function snippetOf(text: string, query: SearchQuery, language?: string | null): Snippet | null {
  const matches = findRanges(text, query, language, LENGTH - LEAD);
  if (!matches[0]) return null;

  const from = Math.max(0, matches[0].start - LEAD);
  const to = from + LENGTH + (from === 0 ? LEAD : 0);
  const parts: Snippet = [];
  let at = from;
  for (const { start, end } of matches) {
    const before = text.slice(at, start);
    parts.push({ text: at === from && from > 0 ? `…${before.replace(/^\S*\s+/, "")}` : before, match: false });
    parts.push({ text: text.slice(start, end), match: true });
    at = end;
  }
  const after = text.slice(at, to);
  parts.push({ text: to < text.length ? `${after.replace(/\s+\S*$/, "")}…` : after, match: false });
  return parts
    .filter((part) => part.text)
    .map(({ text, match }) => ({ text: text.replace(/\s+/g, " ").toWellFormed(), match }));
}
