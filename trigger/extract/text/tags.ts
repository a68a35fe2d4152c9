import type { Keyword } from "./keywords.js";
import { singular } from "./terms.js";
import { isVague } from "./vague-words.js";

export const MAX_TAGS = 6;

/** What could be a tag. The first spelling is the text's, and the others are those that a library may have instead. */
export type Candidate = { spellings: string[]; wordKeys: string[]; score: number };

/** A tag that the library has: the spelling that was asked for, its own, and whether the user gave it. */
type Known = { asked: string; name: string; isOwn: boolean };

/** Each is looked up in the library. One that ranks lower is not what the text is about. */
const MAX_CANDIDATES = 30;
/** A tag that joins an item to others is worth more than one that only it has. */
const WEIGHT = { own: 4, automatic: 1.5 };
/** These star an item, hide it or say that it is unread, which only its user may do. */
export const STATES = ["favorite", "archive", "unread"];

const plural = (word: string) =>
  word
    .replace(/(?<=[^aeiou])y$/, "ie")
    .replace(/(?<=s|x|ch|sh)$/, "e")
    .concat("s");

function spellingsOf(tag: string, language: string | null): string[] {
  const numbers = language === "en" ? [tag, singular(tag), plural(singular(tag))] : [tag];
  const joined = numbers.flatMap((one) => [one, one.replaceAll(" ", "-"), one.replaceAll("-", " ")]);
  return [...new Set(joined)].filter((spelling) => !STATES.includes(spelling));
}

export function candidatesAmong(keywords: Keyword[], language: string | null): Candidate[] {
  const candidates: Candidate[] = [];
  for (const { spelling, wordKeys, score } of keywords) {
    if (candidates.length === MAX_CANDIDATES) break;
    if (!isVague(wordKeys, language)) candidates.push({ spellings: spellingsOf(spelling, language), wordKeys, score });
  }
  return candidates;
}

/** A model's tags all stand, in its order. The library only says how they are spelt. */
export const candidatesNamed = (tags: string[], language: string | null): Candidate[] =>
  tags
    .filter((tag) => !STATES.includes(tag))
    .map((tag) => ({ spellings: spellingsOf(tag, language), wordKeys: [tag], score: 0 }));

/** The best candidates, no two of which share a word. Those that the library has are preferred, in its spelling. */
export function chooseTags(candidates: Candidate[], known: Known[], { ownOnly = false } = {}): string[] {
  const ranked = candidates
    .flatMap(({ spellings, wordKeys, score }) => {
      const stored = spellings.flatMap((spelling) => known.find(({ asked }) => asked === spelling) ?? []);
      const tag = stored.find(({ isOwn }) => isOwn) ?? stored[0];
      if (ownOnly && !tag?.isOwn) return [];
      const weight = tag ? WEIGHT[tag.isOwn ? "own" : "automatic"] : 1;
      return { name: tag?.name ?? spellings[0], wordKeys, score: score * weight };
    })
    .sort((a, b) => b.score - a.score);

  const tags = new Set<string>();
  const used = new Set<string>();
  for (const { name, wordKeys } of ranked) {
    if (tags.size === MAX_TAGS) break;
    if (!name || wordKeys.some((key) => used.has(key))) continue;
    tags.add(name);
    for (const key of wordKeys) used.add(key);
  }
  return [...tags];
}
