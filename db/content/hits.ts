// Where a query matches a text in hand, and which passage of it matches best. `isMatch` is the same matching in SQL.
import type { SearchQuery, Word } from "./search-query.js";
import { type Language, stemmedAs, stemOf } from "./stems.js";
import { isStopWord } from "./stop-words.js";
import { inPhrase, type Term, termsOf } from "./terms.js";

/** A part of a text, in UTF-16 offsets as `slice` takes them. */
export type Range = { start: number; end: number };

/** A word, or terms in a row. A passage can be complete without an `isExtra`, which only makes it better. */
export type Target = { word: Word } | { row: Term[]; written?: string; isExtra?: boolean };

/** What is looked for in the texts of one language. */
export type Sought = { targets: Target[]; language: Language | undefined };

/** `target` is an index. A hit is weak if it is only the beginning of a word, or a figure with other punctuation. */
export type Hit = Range & { target: number; isWeak: boolean };

export type Passage = Range & {
  /** It has every word, phrase and figure. */
  isComplete: boolean;
  /** No other passage can be better. */
  isPerfect: boolean;
};

/** Of one text, as they are listed or marked. */
export const MAX_MATCHES = 1000;

/** Words are together if they lie within so many characters. */
export const REACH = 160;

export const isExtra = (target: Target) => "row" in target && Boolean(target.isExtra);

/** Each stretch of stop words with the word that follows it or, at the end, the one before: "US Open", "vitamin A". */
function rowsWithStopWords(typed: Term[], language: Language | undefined): Term[][] {
  const kinds = typed.map((term) => (isStopWord(term, language) ? "s" : "w")).join("");
  const stretches = [...kinds.matchAll(/s+w/g), ...kinds.matchAll(/ws+$/g)];
  return stretches.map(({ 0: stretch, index }) => typed.slice(index, index + stretch.length));
}

/**
 * The words of a phrase count only where they stand together. So do stop words, unless the query has no others: they
 * would bury the few hits that matter under hundreds. `itemLanguage` is as in the item's facts.
 */
export function soughtBy({ words, phrases, figures, looseTerms }: SearchQuery, itemLanguage?: string | null): Sought {
  const language = stemmedAs(itemLanguage);
  const phrased = new Set(phrases.flat().map(({ term }) => term));
  const single = words.filter(({ term, isLoose }) => isLoose || !phrased.has(term));
  const telling = single.filter((word) => !word.isLoose || !isStopWord(word, language));
  const targets = [
    ...(telling.length + phrases.length > 0 ? telling : single).map((word) => ({ word })),
    ...phrases.map((row) => ({ row })),
    ...figures.map(({ terms, written }) => ({ row: terms, written })),
    ...rowsWithStopWords(looseTerms, language).map((row) => ({ row, isExtra: true })),
  ];
  return { targets, language };
}

/** How a term of a text matches a word, as `tsqueryOf` has Postgres decide it. */
function matchOf(found: Term, word: Word, language: Language | undefined): "whole" | "beginning" | undefined {
  if (word.isDotted && !found.isDotted) return undefined;
  const terms = [found.term, ...(found.parts ?? [])];
  if (terms.some((term) => term === word.term || word.parts?.includes(term))) return "whole";
  if (language && found.spelling && word.hasForms && !word.isDotted) {
    const stem = stemOf(word, language);
    if (stem === found.term || stem === stemOf(found, language)) return "whole";
  }
  return word.isPrefix && terms.some((term) => term.startsWith(word.term)) ? "beginning" : undefined;
}

/** The hits in the order of their ends. They may overlap. */
export function* hitsIn(text: string, { targets, language }: Sought): Generator<Hit> {
  const wordHitsOf = (found: Term) =>
    targets.flatMap((sought, target) => {
      const match = "word" in sought && matchOf(found, sought.word, language);
      return match ? { target, isWeak: match === "beginning" } : [];
    });
  const rows = targets.flatMap((sought, target) =>
    "row" in sought ? { target, words: sought.row.map(inPhrase), written: sought.written?.toLowerCase() } : [],
  );
  const longest = Math.max(0, ...rows.map(({ words }) => words.length));
  const recent: { word: string; start: number }[] = [];
  // A text repeats most of its words.
  const known = new Map<string, ReturnType<typeof wordHitsOf>>();

  for (const found of termsOf(text)) {
    const { start, end } = found;
    const key = found.isDotted || found.parts ? undefined : (found.spelling ?? found.term);
    let wordHits = key && known.get(key);
    if (!wordHits) {
      wordHits = wordHitsOf(found);
      if (key) known.set(key, wordHits);
    }
    for (const hit of wordHits) yield { ...hit, start, end };

    if (longest === 0) continue;
    const word = inPhrase(found);
    if (recent.push({ word, start }) > longest) recent.shift();
    for (const { target, words, written } of rows) {
      const first = recent.at(-words.length);
      if (!first || !words.every((wanted, at) => recent.at(at - words.length)?.word === wanted)) continue;
      const range = { start: first.start, end: found.spelling === undefined ? start + word.length : end };
      const isWeak = written !== undefined && text.slice(range.start, range.end).toLowerCase() !== written;
      yield { ...range, target, isWeak };
    }
  }
}

/** The hits as parts of the text, in order and apart. */
export function rangesOf(hits: Iterable<Hit>): Range[] {
  const ranges: Range[] = [];
  for (let { start, end } of hits) {
    for (let last = ranges.at(-1); last && start <= last.end; last = ranges.at(-1)) {
      [start, end] = [Math.min(last.start, start), Math.max(last.end, end)];
      ranges.pop();
    }
    ranges.push({ start, end });
  }
  return ranges;
}

/** The passage that ends with the hit at `last`, with the strength of each target in it: 1, a half if weak, or 0. */
function passageAt(hits: Hit[], last: number, targets: Target[]): Range & { strengths: number[] } {
  const strengths = targets.map(() => 0);
  const end = hits[last]?.end ?? 0;
  let start = end;
  for (let at = last, hit = hits[at]; hit && (hit.end === end || end - hit.start <= REACH); hit = hits[--at]) {
    const strength = hit.isWeak ? 0.5 : 1;
    if (strength <= (strengths[hit.target] ?? 0)) continue;
    strengths[hit.target] = strength;
    start = Math.min(start, hit.start);
  }
  return { start, end, strengths };
}

/** What stop words add to the word beside them. */
const WEIGHT_OF_EXTRA = 0.1;

/**
 * The first of the passages with the most and the rarest targets, in a text of this length. A target is the rarer the
 * fewer hits it has in this text. No hits are asked for after a perfect passage.
 */
export function bestPassage(found: Iterable<Hit>, { targets }: Sought, length: number): Passage | undefined {
  const hits: Hit[] = [];
  const counts = targets.map(() => 0);
  for (const hit of found) {
    const { strengths, ...range } = passageAt(hits, hits.push(hit) - 1, targets);
    if (strengths.every((strength) => strength === 1)) return { ...range, isComplete: true, isPerfect: true };
    counts[hit.target] = (counts[hit.target] ?? 0) + 1;
  }

  const weights = targets.map(
    (target, at) => Math.log1p(length / REACH / (counts[at] || 1)) * (isExtra(target) ? WEIGHT_OF_EXTRA : 1),
  );
  let best: Passage | undefined;
  let most = 0;
  for (const last of hits.keys()) {
    const { strengths, ...range } = passageAt(hits, last, targets);
    const score = strengths.reduce((sum, strength, at) => sum + strength * (weights[at] ?? 0), 0);
    if (score <= most) continue;
    most = score;
    best = { ...range, isComplete: targets.every((target, at) => isExtra(target) || strengths[at]), isPerfect: false };
  }
  return best;
}
