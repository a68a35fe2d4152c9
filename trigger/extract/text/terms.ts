import { requireExternal } from "../external-packages.js";

/** A word, or two in a row, that could be a tag. Spellings that mean the same share a `key`. */
export type Term = { key: string; spelling: string; wordKeys: string[] };

// A run of a script without spaces, or a word such as "node.js", "c++" or "e-mail", or a mark that ends a phrase.
const UNSPACED = "\\p{sc=Han}\\p{sc=Hira}\\p{sc=Kana}ー\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}";
const LETTERS = `[[\\p{L}\\p{M}\\p{N}\\u200C]--[${UNSPACED}]]+`;
// "New" is a stop word, and York is another place.
const NEW_PLACE = "new (?:york|zealand|jersey|mexico|orleans|delhi|england|hampshire)(?:['’]s)?\\b";
const TOKEN = new RegExp(`[${UNSPACED}]{1,200}|${NEW_PLACE}|${LETTERS}(?:[\\-.'’]${LETTERS})*(?:\\+\\+|#)?|\\S`, "gv");
export const UNSPACED_RUN = new RegExp(`^[${UNSPACED}]`, "v");
const ADDRESS = /https?:\/\/\S+|www\.\S+|@[\w.-]+/g;

const ELISION = /^(?:[cdjlmnst]|qu|un|all|dell|nell|sull|dall)'|'s$/;
const KOREAN_PARTICLE = /(?<=[가-힣]{2})(?:에서는|에서|에게|으로|에는|까지|부터|[은는이가을를의에와과로도])$/;
// Words in hiragana are grammar or inflections, and a Korean word that ends like this is a verb.
const GRAMMAR = /\p{sc=Hira}|[가-힣](?:다|하는|하고|했고|하여)$/u;

// The English list was made for search engines, and drops words that are good subjects.
const SUBJECTS = ["computer", "fire", "home", "html", "http", "microsoft", "research", "test", "web", "ai"];
// What is left of a title such as "IMG_2034.jpg".
const FILE_NAME_PARTS = ["img", "dsc", "pxl", "jpg", "jpeg", "png", "heic", "pdf"];

const segmenter = new Intl.Segmenter("und", { granularity: "word" });
const stopwordsByLanguage = new Map<string, Set<string>>();

/** A word that can be part of a term. Its own `term` is null if it is too short to stand alone. */
type Word = { key: string; spelling: string; unspaced: boolean; term: Term | null };

/** Gives a function that finds the terms in each sentence of one text, in order, repeats included. */
export function termFinder(language: string | null): (sentence: string) => Term[] {
  // Most of a text's tokens are repeats.
  const known = new Map<string, (Word | null)[]>();
  return (sentence) => {
    const lowered = language === "tr" ? sentence.toLocaleLowerCase("tr") : sentence.toLowerCase();
    const terms: Term[] = [];
    let previous: Word | null = null;
    for (const token of lowered.replace(ADDRESS, ",").match(TOKEN) ?? []) {
      let words = known.get(token);
      if (!words) {
        words = wordsIn(token, language);
        known.set(token, words);
      }
      for (const word of words) {
        if (word?.term) terms.push(word.term);
        if (word && previous && previous.key !== word.key) terms.push(pairOf(previous, word));
        previous = word;
      }
    }
    return terms;
  };
}

function pairOf(first: Word, second: Word): Term {
  const gap = first.unspaced && second.unspaced ? "" : " ";
  return {
    key: first.key + gap + second.key,
    spelling: first.spelling + gap + second.spelling,
    wordKeys: [first.key, second.key],
  };
}

/** Null stands for what ends a phrase, such as a mark, a figure or a stop word. */
function wordsIn(token: string, language: string | null): (Word | null)[] {
  // The segmenter is slow, and quadratic in its input, so it gets only the short runs that need its dictionary.
  if (UNSPACED_RUN.test(token))
    return Array.from(segmenter.segment(token), ({ segment }) => wordOf(segment, true, language));
  return [wordOf(token.replaceAll("’", "'").replace(ELISION, "").replace(KOREAN_PARTICLE, ""), false, language)];
}

function wordOf(spelling: string, unspaced: boolean, language: string | null): Word | null {
  if (stopwordsOf(language ?? "en").has(spelling) || GRAMMAR.test(spelling)) return null;
  if (!/\p{L}/u.test(spelling) || /^\d|^.\.|.{31}/.test(spelling)) return null;
  const standsAlone = spelling.length >= (unspaced || /[가-힣]|^(?:ai|c#)$/.test(spelling) ? 2 : 3);
  if (!standsAlone && !unspaced) return null;
  const key = language === "en" ? singular(spelling) : spelling;
  return { key, spelling, unspaced, term: standsAlone ? { key, spelling, wordKeys: [key] } : null };
}

export function singular(word: string): string {
  if (!word.endsWith("s")) return word;
  return word.replace(/(?<=..)ies$/, "y").replace(/(?<=ss|x|ch|sh)es$|(?<=..[^su])s$/, "");
}

function stopwordsOf(language: string): Set<string> {
  let stopwords = stopwordsByLanguage.get(language);
  if (!stopwords) {
    const lists: Record<string, string[]> = requireExternal("stopwords-iso");
    // English turns up in the menus, quotations and code of every language.
    const english = lists.en?.filter((word) => !SUBJECTS.includes(word)) ?? [];
    stopwords = new Set([...english, ...FILE_NAME_PARTS, ...(lists[/^n[bn]$/.test(language) ? "no" : language] ?? [])]);
    stopwordsByLanguage.set(language, stopwords);
  }
  return stopwords;
}
