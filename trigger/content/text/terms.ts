import { requireExternal } from "../external-packages.js";

/** A word, or two in a row, that could be a tag. Spellings that mean the same share a `key`. */
export type Term = { key: string; spelling: string; wordKeys: string[] };

// A run of a script without spaces, or a word such as "node.js", "c++" or "e-mail", or a mark that ends a phrase.
const UNSPACED = "\\p{sc=Han}\\p{sc=Hira}\\p{sc=Kana}ー\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}";
const LETTERS = `[[\\p{L}\\p{M}\\p{N}\\u200C]--[${UNSPACED}]]+`;
// "New" is a stop word, and York is another place.
const NEW_PLACE = "new (?:york|zealand|jersey|mexico|orleans|delhi|england|hampshire)(?:['’]s)?\\b";
const TOKEN = new RegExp(
  `([${UNSPACED}]{1,200})|${NEW_PLACE}|${LETTERS}(?:[\\-.'’]${LETTERS})*(?:\\+\\+|#)?|\\S`,
  "gv",
);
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

/** The terms in a sentence, in order, repeats included. */
export function findTerms(sentence: string, language: string | null): Term[] {
  const stopwords = stopwordsOf(language ?? "en");
  const terms: Term[] = [];
  let previous: { key: string; word: string; unspaced: boolean } | undefined;

  for (const { word, unspaced } of splitWords(sentence, language)) {
    if (stopwords.has(word) || GRAMMAR.test(word) || !/\p{L}/u.test(word) || /^\d|^.\.|.{31}/.test(word)) {
      previous = undefined;
      continue;
    }
    const key = language === "en" ? singular(word) : word;
    if (word.length >= (unspaced || /[가-힣]|^(?:ai|c#)$/.test(word) ? 2 : 3)) {
      terms.push({ key, spelling: word, wordKeys: [key] });
    } else if (!unspaced) {
      previous = undefined;
      continue;
    }
    if (previous && previous.key !== key) {
      const gap = unspaced && previous.unspaced ? "" : " ";
      terms.push({
        key: previous.key + gap + key,
        spelling: previous.word + gap + word,
        wordKeys: [previous.key, key],
      });
    }
    previous = { key, word, unspaced };
  }
  return terms;
}

function splitWords(sentence: string, language: string | null): { word: string; unspaced: boolean }[] {
  const lowered = language === "tr" ? sentence.toLocaleLowerCase("tr") : sentence.toLowerCase();
  const words = [];
  for (const [token, run] of lowered.replace(ADDRESS, ",").matchAll(TOKEN)) {
    // The segmenter is slow, and quadratic in its input, so it gets only the short runs that need its dictionary.
    if (run) for (const { segment } of segmenter.segment(run)) words.push({ word: segment, unspaced: true });
    else
      words.push({
        word: token.replaceAll("’", "'").replace(ELISION, "").replace(KOREAN_PARTICLE, ""),
        unspaced: false,
      });
  }
  return words;
}

export function singular(word: string): string {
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
