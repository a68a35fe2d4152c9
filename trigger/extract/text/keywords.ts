import type { Term } from "./terms.js";

export type Keyword = Term & { score: number };

// A word in the title counts as this many mentions, unless the text has no use for it.
const TITLE_WEIGHT = 3;
// Two words that keep coming together say more than either alone.
const PAIR_WEIGHT = 1.8;

/** Ranks terms by how much a text is about them. Of equals, the one that came first stays first. */
export function rankKeywords(titleTerms: Term[], textTerms: Term[]): Keyword[] {
  const inTitle = new Set(titleTerms.map((term) => term.key));
  const mentions = new Map<string, { term: Term; count: number }>();
  for (const term of [...titleTerms, ...textTerms]) {
    const entry = mentions.get(term.key);
    if (entry) entry.count++;
    else mentions.set(term.key, { term, count: 1 });
  }

  return [...mentions.values()]
    .filter(({ term, count }) => term.wordKeys.length === 1 || count > 1)
    .map(({ term: { key, spelling, wordKeys }, count }) => {
      const weight = wordKeys.length > 1 ? PAIR_WEIGHT : 1;
      // With no corpus to count in, length is the best sign that a word is rare.
      const rarity = 1 + Math.min(spelling.length, 10) / 20;
      const score = (count + (count > 1 && inTitle.has(key) ? TITLE_WEIGHT - 1 : 0)) * weight * rarity;
      return { key, spelling, wordKeys, score };
    })
    .sort((a, b) => b.score - a.score);
}
