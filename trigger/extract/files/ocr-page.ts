import type { Line, Word } from "tesseract.js";
import { straighten, withoutShadows } from "./ocr-prepare.js";
import { openPixels, type Pixels, toGrey } from "./pixels.js";
import { recognize } from "./tesseract.js";

/** What Tesseract made of a page: the text worth keeping, and how many letters it saw and was sure of. */
export type Reading = { page: Pixels; text: string; letters: number; sureLetters: number };

// Tesseract's confidence in a word runs from 0 to 100. Print scores about 90, and foliage or brickwork mostly under 50.
const SURE = 75;
const PLAUSIBLE = 50;
// Fewer letters than this are what a photo's texture gives, and not worth a look from another side.
const MIN_LETTERS_TO_TURN = 12;

/** The text on one page of grey pixels, however it lies and is lit. */
export async function transcribe(scanned: Pixels, signal: AbortSignal): Promise<Reading> {
  let best = await readStraightened(scanned, signal);
  // Evening out the light wipes out a pale heading on a dark band, so it is never the only reading.
  const lit = await withoutShadows(scanned);
  if (lit) best = surer(best, await readStraightened(lit, signal));

  const { page } = best;
  for (const angle of [180, 90, 270]) {
    if (best.letters < MIN_LETTERS_TO_TURN || best.sureLetters >= best.letters / 2) break;
    best = surer(best, await read(await toGrey((await openPixels(page)).rotate(angle)), signal));
  }
  return best;
}

async function readStraightened(page: Pixels, signal: AbortSignal): Promise<Reading> {
  const straight = await read(await straighten(page), signal);
  if (straight.page === page || straight.sureLetters > straight.letters * 0.75) return straight;
  // What slants may be a chart's line or a roof, and not the text. If neither reads, the page may be upside down.
  const asItLies = await read(page, signal);
  return asItLies.sureLetters > asItLies.letters / 2 ? surer(straight, asItLies) : straight;
}

const surer = (one: Reading, other: Reading) => (other.sureLetters > one.sureLetters ? other : one);

async function read(page: Pixels, signal: AbortSignal): Promise<Reading> {
  const paragraphs = await recognize(page, signal);
  const words = paragraphs.flatMap(({ lines }) => lines.flatMap((line) => line.words));
  const sureWords = words.filter((word) => word.confidence >= SURE);
  const text = paragraphs
    .map(({ lines }) => joinLines(lines.filter(isPlausible)))
    .filter(Boolean)
    .join("\n\n");
  // Noise now and then passes for a letter or two, but not for a word. Chinese and Japanese words can be that short.
  const hasWord = sureWords.some((word) => /[\p{L}\p{M}\p{N}]{3}|\p{Ideographic}/u.test(word.text));
  return { page, text: hasWord ? text : "", letters: countLetters(words), sureLetters: countLetters(sureWords) };
}

function isPlausible({ words }: Line): boolean {
  return countLetters(words.filter((word) => word.confidence >= PLAUSIBLE)) > countLetters(words) / 3;
}

function countLetters(words: Word[]): number {
  return words.reduce((sum, { text }) => sum + (text.match(/[\p{L}\p{N}]/gu)?.length ?? 0), 0);
}

function joinLines(lines: Line[]): string {
  return (
    lines
      .map((line) => line.text.trim())
      .join("\n")
      // Tesseract puts spaces between Chinese and Japanese characters, where a search would not expect them.
      .replace(/(?<=[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}]) (?=[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}])/gu, "")
      // A word that was hyphenated at the end of a line should be found whole.
      .replace(/(?<=\p{Ll})-\n(?=\p{Ll})/gu, "")
  );
}
