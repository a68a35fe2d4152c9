// Whether a file's name, or the title in its properties, tells a person what the file is. Scanners, cameras and
// programs make their names of a word for the medium or a code of their own, with a counter or the time.

export const FILE_ENDING = /\.(pdf|docx|txt|md|html?|jpe?g|png|webp|gif|avif|tiff?|hei[cf])$/i;

/** Words that fit any file. They are matched whole, or "doctor" and "photovoltaics" would be among them. */
const MEDIUM =
  /^(scan(s|ned|ner)?|im(g|age[mn]?)|(ph|f)oto|pic(ture)?|bild|dsc.?|screen(shot)?|do[ck](ument[o]?)?|file|datei|page|seite|pdf|adobe|untitled|unbenannt|new|copy|kopie|download|attachment|output)$/;

/** A program's name before that of the file that it printed, or before the format. */
const PROGRAM = /^(microsoft|adobe) \w+ (- |(?=pdf$))/i;

const LANGUAGES = ["en", "de", "es", "fr", "it", "nl", "pt"];
/** A day and a time of day, in any order of the day's parts. People write the first at most. */
const TIMESTAMP =
  /(19|20)\d\d\D?\d\d\D?\d\d\D{0,5}\d\d?[-.:_]?\d\d[-.:_]?\d\d|\d{12}|(19|20)\d\d\D{1,5}\d\d?[.:]\d\d(?![.\d])/;
/** Padded with zeros, or longer than a year. */
const COUNTER = /(?<!\d)0\d\d|\d{5}/;
const HEX_ID = /(?<![a-z\d])(?=[a-f-]*\d)[a-f\d]{8,}(-[a-f\d]{4,})*(?![a-z\d])/gi;

const wordsOf = (text: string): string[] =>
  text.normalize("NFC").match(/\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})|[\p{L}\p{M}]+/gu) ?? [];
const spaced = (text: string) =>
  ` ${text
    .normalize("NFC")
    .toLowerCase()
    .replace(/[^\p{L}\p{M}\p{N}]+/gu, " ")
    .trim()} `;

let months: Set<string> | undefined;

function isMonth(word: string): boolean {
  months ??= new Set(
    LANGUAGES.flatMap((language) => {
      const { format } = new Intl.DateTimeFormat(language, { month: "long" });
      const names = Array.from({ length: 12 }, (_, month) => format(new Date(2000, month, 15)).toLowerCase());
      return names.flatMap((name) => [name, name.slice(0, 3), name.slice(0, 4)]);
    }),
  );
  return months.has(word.toLowerCase());
}

/** Whether the name has no words but those that fit any file, or those of `programs`, and a date. */
export function isGeneric(name: string, programs = ""): boolean {
  const ofPrograms = new Set(wordsOf(programs).map((word) => word.toLowerCase()));
  const isStock = (word: string) => MEDIUM.test(word.toLowerCase()) || ofPrograms.has(word.toLowerCase());
  const words = wordsOf(name.replace(PROGRAM, "document "));
  return words.some(isStock) && words.every((word) => isStock(word) || isMonth(word) || /^[a-z]$/i.test(word));
}

/** `text` is the file's. A doubtful name that it bears out, as in "P60" or "Invoice 004512", says something. */
export function saysNothing(name: string, text: string): boolean {
  const stem = name.replace(FILE_ENDING, "");
  if (isGeneric(stem)) return true;
  const inText = (part: string) => spaced(text).includes(spaced(part));
  const words = wordsOf(stem.replace(HEX_ID, " ")).filter((word) => !/^[a-z]$/i.test(word) && !isGeneric(word));
  if (words.length === 0) return stem.length < 3 || !inText(stem);
  const isCode = COUNTER.test(stem) && words.every((word) => /^[A-Z]{2,5}$/.test(word));
  return (isCode || TIMESTAMP.test(stem)) && !words.some((word) => word.length > 2 && inText(word));
}
