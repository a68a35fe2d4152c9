// Postgres's own parser folds no accents without an extension, and cannot split Chinese or Japanese. So text is split
// into terms here, and Postgres indexes, matches and ranks them.
import { unescape as percentDecode } from "node:querystring";

const SCRIPTS = ["Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar"];
/** The scripts that are written without spaces, less the few accents that they share with Latin. */
const UNSPACED = `[[${SCRIPTS.map((script) => `\\p{scx=${script}}`).join("")}]--\\p{scx=Latin}]`;
const LETTER = "[\\p{L}\\p{N}\\p{M}]";
/** A run of an unspaced script, or else a word. */
const RUN = new RegExp(`([${LETTER}&&${UNSPACED}]{1,1000})|[${LETTER}--${UNSPACED}]{1,1000}`, "gv");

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

function fold(word: string): string {
  const plain = /^[\0-\x7f]*$/.test(word)
    ? word.toLowerCase()
    : word
        .normalize("NFKD")
        .toLowerCase()
        .replace(OPTIONAL_MARKS, "")
        .replace(/[ßæœøłđıς]/g, (letter) => LETTERS_WITHOUT_PARTS[letter] ?? letter)
        .replace(/[^\p{L}\p{N}\p{M}]/gu, "")
        .normalize("NFC");
  return plain.length > MAX_TERM_LENGTH ? [...plain].slice(0, MAX_TERM_LENGTH).join("") : plain;
}

/** A term, and the part of the text that it stands for. `isPiece` marks one or two characters of an unspaced script. */
export type Term = { term: string; start: number; end: number; isPiece: boolean };

/** Words without case or accents. Unspaced scripts give each character with the next, so any part of them can be found. */
export function* termsOf(text: string): Generator<Term> {
  for (const { 0: run, 1: unspaced, index } of text.matchAll(RUN)) {
    if (!unspaced) {
      const term = fold(run);
      if (term) yield { term, start: index, end: index + run.length, isPiece: false };
      continue;
    }
    // A voicing mark belongs to its kana, whether or not the text has composed the two.
    const characters = run.match(/.[\u3099\u309a\uff9e\uff9f]?/gu) ?? [];
    let start = index;
    for (const [at, character] of characters.entries()) {
      const piece = character + (characters[at + 1] ?? "");
      const term = piece.normalize("NFKC").replaceAll(" ", "");
      yield { term, start, end: start + piece.length, isPiece: true };
      start += character.length;
    }
  }
}

/** The text with each link as people read it. Neither its scheme nor its password is something to find an item by. */
export function withReadableLinks(text: string): string {
  return text.replace(/https?:\/\/(?:[^\s/]*@)?(\S*)/gi, (_, address: string) => percentDecode(address));
}
