import { isGeneric, saysNothing } from "./names.js";

/** A heading stands at the top, though perhaps under a page number, a date or a logo that OCR has garbled. */
const LINES_TO_HEADING = 6;
const MAX_HEADING_LENGTH = 100;
/** A line this long that has one as long under it is a paragraph's. */
const FULL_LINE = 50;
/** How much of the text may bear a name out. */
const OPENING_LENGTH = 10_000;

/** A full stop after a short name, as in "Ltd.", ends no sentence. */
const SENTENCE_END = /([,;!。，！]|(?<!(^|\s)\p{Lu}[\p{L}.]{0,3})\.)["'”’)]?$/u;
/** A line goes on in the next if that begins with a word in lower case, and not with an address. */
const WRAP = /\n(?=\p{Ll}+[,.]?(\s|$))/gu;

const count = (text: string, pattern: RegExp) => text.match(pattern)?.join("").length ?? 0;

function isWords(line: string): boolean {
  const inWords = count(line, /[\p{L}\p{M}]{3,}|\p{Lo}{2}/gu);
  return inWords >= 0.5 * count(line, /\S/g) && inWords > 0 && !/^\p{Ll}+(\s|$)|@|www\.|:\/\/|:$/u.test(line);
}

/** The first line of words, unless the text has begun with sentences by then. */
export function headingOf(text: string): string | null {
  const lines = text
    .replace(WRAP, " ")
    .split("\n")
    .map((line) => line.replace(/\s+/g, " ").trim());
  let looked = 0;
  for (const [index, line] of lines.entries()) {
    if (!line) continue;
    const isWrapped = Math.min(line.length, lines[index + 1]?.length ?? 0) > FULL_LINE;
    if (++looked > LINES_TO_HEADING || line.length > MAX_HEADING_LENGTH || isWrapped) return null;
    // The words in "5 March 2024" and "1 of 3" make no heading.
    const undated = line.replace(/\d+\S* \p{L}+\.?,? \d{4}|\p{L}+\.? \d+\S*, \d{4}|\d+ \p{Ll}+ \d+$/gu, "0");
    if (!isWords(undated) || isGeneric(undated)) continue;
    return SENTENCE_END.test(line) ? null : line;
  }
  return null;
}

/** The first of a file's names that says something, or else its heading. With neither, the first name has to do. */
export function titleOfFile(names: (string | null | undefined)[], text: string): string | null {
  const given = names.flatMap((name) => name || []);
  const opening = text.slice(0, OPENING_LENGTH);
  return given.find((name) => !saysNothing(name, opening)) ?? headingOf(opening) ?? given[0] ?? null;
}
