// Postgres's own parser folds no accents without an extension, and cannot split Chinese or Japanese. So text is split
// into terms here, and Postgres indexes, matches and ranks them. After a change to the terms, raise `TERMS_VERSION`.
import { unescape as percentDecode } from "node:querystring";
import { domainToUnicode } from "node:url";

const SCRIPTS = ["Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar"];
/** The scripts that are written without spaces, less the few accents that they share with Latin. */
const UNSPACED_SCRIPT = `[[${SCRIPTS.map((script) => `\\p{scx=${script}}`).join("")}]--\\p{scx=Latin}]`;
/** Soft hyphens, joiners, marks of direction and the like. */
const INVISIBLE = "\\p{Default_Ignorable_Code_Point}";
const LETTER = `[[\\p{L}\\p{N}\\p{M}]--${INVISIBLE}]`;
const runOf = (letter: string) => `${letter}(?:${INVISIBLE}{0,8}${letter}){0,999}`;

const WORD = runOf(`[${LETTER}--${UNSPACED_SCRIPT}]`);
/** Matches nothing that `WORD` would not, but spares most words the search through its hundreds of ranges. */
const ASCII_WORD = "[a-zA-Z0-9]{1,40}(?![a-zA-Z0-9\\P{ASCII}])";
/** The end of C++, and that of C# or A+, which follows a single letter. */
const SIGNS = `(?<=[a-zA-Z])\\+\\+(?![a-zA-Z])|(?<=(?<!${LETTER})[a-zA-Z])(?:[#♯](?![a-zA-Z])|\\+(?![a-zA-Z0-9]))`;
/** A word with its signs, or else a run of an unspaced script. */
const RUN = new RegExp(`(?! )(?:(${ASCII_WORD}|${WORD})(${SIGNS})?|${runOf(`[${LETTER}&&${UNSPACED_SCRIPT}]`)})`, "gv");

const INVISIBLES = new RegExp(INVISIBLE, "gv");
/** What may stand between the parts of a compound, where others would write a space or nothing. */
const JOINT = /[\u200b\u200c]+/;
/** A voicing mark belongs to its kana, whether or not the text has composed the two. */
const CHARACTER = new RegExp(`[^${INVISIBLE}][\u3099\u309a\uff9e\uff9f]?`, "gv");

/** Accents, and the optional vowels of Hebrew and Arabic. The marks of Indic scripts and of kana are letters. */
const OPTIONAL_MARKS = /[\u0300-\u036f]|[\u0591-\u05c7]|[\u064b-\u065f]|\u0640|\u0670/g;
const LETTERS_WITHOUT_PARTS: Record<string, string> = {
  ß: "ss",
  æ: "ae",
  œ: "oe",
  ø: "o",
  ł: "l",
  đ: "d",
  ı: "i",
  ς: "σ",
};
const MAX_TERM_LENGTH = 40;

const isAscii = (word: string) => /^[\0-\x7f]*$/.test(word);

function withoutAccents(word: string): string {
  return word
    .normalize("NFKD")
    .toLowerCase()
    .replace(OPTIONAL_MARKS, "")
    .replace(/[ßæœøłđıς]/g, (letter) => LETTERS_WITHOUT_PARTS[letter] ?? letter)
    .replace(/[^\p{L}\p{N}\p{M}]/gu, "")
    .normalize("NFC");
}

/** Arabic and Persian keyboards have their own yeh, kaf, heh and digits. */
function onAnyKeyboard(word: string): string {
  return word
    .replace(/[\u064a\u0649]/g, "\u06cc")
    .replace(/[\u0643\u06aa]/g, "\u06a9")
    .replace(/[\u0629\u06be\u06c1\u06d5]/g, "\u0647")
    .replace(/\u0671/g, "\u0627")
    .replace(/[\u0660-\u0669\u06f0-\u06f9]/g, (digit) => String(digit.charCodeAt(0) % 16));
}

/** A word without case, accents or anything else that people type in different ways. */
export function fold(word: string): string {
  const plain = isAscii(word) ? word.toLowerCase() : onAnyKeyboard(withoutAccents(word.replace(INVISIBLES, "")));
  return plain.length > MAX_TERM_LENGTH ? [...plain].slice(0, MAX_TERM_LENGTH).join("") : plain;
}

const YEH = "[\u06cc\u064a\u0649]";
/** The space after the Persian prefix mi- or nemi-, and that before the suffixes -ha and -tar. */
const SPACE_AT_AFFIX = new RegExp(
  ` (?:(?=\\p{sc=Arabic})(?<=(?<!${LETTER})\u0646?\u0645${YEH} )` +
    `|(?=(?:\u0647\u0627${YEH}{0,2}|\u062a\u0631(?:${YEH}\u0646)?)(?!${LETTER}))(?<=\\p{sc=Arabic} ))`,
  "gv",
);

/** Many keyboards have no non-joiner, so people type a space in its place. The text keeps its length. */
export const withAffixesJoined = (text: string) => text.replace(SPACE_AT_AFFIX, "\u200c");

export type Term = {
  /** Letters, digits, marks and the signs `+` and `#`, none of which needs escaping between quotes. */
  term: string;
  /** The word in lower case with its accents, which stemmers need. A piece of an unspaced script has none. */
  spelling?: string;
  /** The parts of a compound, by each of which it is found too. */
  parts?: string[];
  /** It has a dot before it, as in .NET or report.pdf. */
  isDotted?: boolean;
  start: number;
  end: number;
};

/** The words of a text. Unspaced scripts give each character with the next, so any part of them can be found. */
export function* termsOf(text: string): Generator<Term> {
  for (const { 0: run, 1: word, 2: signs, index: start } of withAffixesJoined(text).matchAll(RUN)) {
    if (!word) {
      yield* piecesOf(run, start);
      continue;
    }
    const folded = fold(word);
    if (!folded) continue;
    const term = signs ? folded + signs.replace("♯", "#") : folded;
    const isPlain = isAscii(word);
    yield {
      term,
      spelling: isPlain ? term : word.replace(INVISIBLES, "").normalize("NFKC").toLowerCase(),
      parts: !isPlain && JOINT.test(word) ? word.split(JOINT).map(fold).filter(Boolean) : undefined,
      isDotted: text[start - 1] === "." && !isEndOfHost(word, text.slice(Math.max(0, start - 5), start - 1)),
      start,
      end: start + run.length,
    };
  }
}

/** Tells example.net from ASP.NET. */
const isEndOfHost = (word: string, before: string) =>
  word === "net" && /[\p{L}\p{N}]$/u.test(before) && !/\b(asp|ado|vb)$/i.test(before);

function* piecesOf(run: string, offset: number): Generator<Term> {
  const characters = [...run.matchAll(CHARACTER)];
  for (const [at, { 0: character, index }] of characters.entries()) {
    const next = characters[at + 1];
    const term = (character + (next?.[0] ?? "")).normalize("NFKC").replaceAll(" ", "");
    yield { term, start: offset + index, end: offset + (next ? next.index + next[0].length : run.length) };
  }
}

/** What a term adds to a phrase. Pieces overlap, so each adds only its first character. */
export const inPhrase = ({ term, spelling }: Term): string =>
  spelling === undefined ? String.fromCodePoint(term.codePointAt(0) ?? 0) : term;

/** The terms under which a word stands in items that have not yet been indexed again. */
export function formerTermsOf(word: string): string[] {
  return word
    .split(/[^\p{L}\p{N}\p{M}]+/u)
    .map((part) => [...withoutAccents(part)].slice(0, MAX_TERM_LENGTH).join(""))
    .filter(Boolean);
}

/** The text with each link as people read it. Neither its scheme nor its password is something to find an item by. */
export function withReadableLinks(text: string): string {
  return text
    .replace(/https?:\/\/(?:[^\s/]*@)?(\S*)/gi, (_, address: string) => percentDecode(address))
    .replace(/\bxn--[a-z0-9-]+/gi, (label) => domainToUnicode(label) || label);
}
