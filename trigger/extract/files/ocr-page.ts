import { countHidden, findLetters, frameAround } from "./ocr-letters.js";
import { shrink, straighten, withoutShadows } from "./ocr-prepare.js";
import { openPixels, type Pixels, toGrey } from "./pixels.js";
import { type Line, recognize, type Word } from "./tesseract.js";

/** What Tesseract made of a page: the text worth keeping, and how many letters it saw and was sure of. */
export type Reading = { page: Pixels; text: string; letters: number; sureLetters: number };

// Tesseract's confidence in print is about 90, and in foliage or brickwork mostly under 50.
const SURE = 75;
const PLAUSIBLE = 50;
// Fewer letters than this are what a photo's texture gives, and not worth a look from another side.
const MIN_LETTERS_TO_TURN = 12;
/** With no row of letters, a picture can still show a house number or a logo. Those are legible at this size. */
const GLANCE_SIDE = 1200;
/** Letters that all lie in this share of a picture are first read by themselves. */
const SMALL_PART = 1 / 8;
/** Specks pass for this share of a page's letters, and no second reading would make words of them. */
const STRAY_LETTERS = 0.005;

/** The text on one page of grey pixels, however it lies and is lit. */
export async function transcribe(scanned: Pixels, signal: AbortSignal): Promise<Reading> {
  const area = scanned.width * scanned.height;
  if (area <= GLANCE_SIDE ** 2) return readInAnyLight(scanned, signal);
  const frame = frameAround(await findLetters(scanned), scanned);
  if (frame && frame.width * frame.height > area * SMALL_PART) return readInAnyLight(scanned, signal);

  // Tesseract's time goes by the pixels even where they show no text. So a picture with few letters or none, as most
  // photos are, is read in full only if there is a word among those letters, or in a small copy of the whole.
  let sample = frame && (await readInAnyLight(await toGrey((await openPixels(scanned)).extract(frame)), signal));
  if (!sample?.text)
    sample = await turnUpright(await readStraightened(await shrink(scanned, GLANCE_SIDE), signal), signal);
  return sample.text ? surer(await readInAnyLight(scanned, signal), sample) : sample;
}

async function readInAnyLight(scanned: Pixels, signal: AbortSignal): Promise<Reading> {
  // Evening out the light wipes out a pale heading on a dark band, so it is never the only reading.
  const first = await readStraightened(scanned, signal);
  const lit = await withoutShadows(scanned);
  const isWorthIt = lit && (await showsMore(lit, scanned, first));
  return turnUpright(isWorthIt ? surer(first, await readStraightened(lit, signal)) : first, signal);
}

/** Whether the evenly lit page may have letters that the first reading did not see, or did not make out. */
async function showsMore(lit: Pixels, scanned: Pixels, { text, sureLetters }: Reading): Promise<boolean> {
  const letters = await findLetters(lit);
  // Blurred or joined letters are not found, and then their count proves nothing.
  if (text && letters.length < sureLetters / 2) return true;
  return sureLetters < letters.length * 0.9 || countHidden(letters, lit, scanned) > letters.length * STRAY_LETTERS;
}

/** Reads the page from its other sides, for as long as most of it is illegible. */
async function turnUpright(first: Reading, signal: AbortSignal): Promise<Reading> {
  let best = first;
  for (const angle of [180, 90, 270]) {
    if (best.letters < MIN_LETTERS_TO_TURN || best.sureLetters >= best.letters / 2) break;
    best = surer(best, await read(await toGrey((await openPixels(first.page)).rotate(angle)), signal));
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
  const words = paragraphs.flat().flatMap((line) => line.words);
  const sureWords = words.filter((word) => word.confidence >= SURE);
  const text = paragraphs
    .map((lines) => joinLines(lines.filter(isPlausible)))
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
