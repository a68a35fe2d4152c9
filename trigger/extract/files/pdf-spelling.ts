// Mends words that a PDF draws in other pieces than they are spelt in. Each step takes the layer's characters, and
// changes them in place, so that their indexes stay those of the layer.
import { type Ink, inkAt, isInferred, isUnmapped, type Layer } from "./pdf-layer.js";
import { closeGaps } from "./pdf-spacing.js";
import { readOutput } from "./pdfium.js";

const ARABIC = /\p{scx=Arabic}/u;
// PDFium spells these out itself, the right way round, when a font maps them to one character.
const IN_ORDER = /^(?:ل[اأإآ]|الله)$/u;

/** Each combining mark, and the characters that stand for it alone. The control codes are those of TeX's oldest fonts. */
const ACCENTS = {
  "\u0300": "`\x12",
  "\u0301": "´\x13",
  "\u0302": "ˆ^",
  "\u0303": "˜~",
  "\u0304": "¯ˉ\x16",
  "\u0306": "˘\x15",
  "\u0307": "˙",
  "\u0308": "¨\x7f",
  "\u030a": "˚\x17",
  "\u030b": "˝",
  "\u030c": "ˇ\x14",
  "\u0327": "¸\x18",
  "\u0328": "˛",
};
const MARK_OF = new Map(Object.entries(ACCENTS).flatMap(([mark, forms]) => [...forms].map((form) => [form, mark])));
/** An accent takes the place of the dot, so TeX draws these letters without one. */
const DOTTED = new Map(Object.entries({ ı: "i", ȷ: "j", "\x10": "i" }));
const DOT_BELOW = "\u0323";
/** TeX draws the stroke of these letters first, as a glyph that has the number of a space. */
const STROKED = new Map(Object.entries({ l: "ł", L: "Ł" }));
const LETTER = /^[^\P{L}\p{Lm}]/u;
/** Where to look for an accent's letter. PDFium may put a raised accent as far away as the end of its line. */
const NEAREST_FIRST = Array.from({ length: 150 }, (_, distance) => [distance + 1, -distance - 1]).flat();
/** In heights of a letter. The letters of a word stand closer than this, and words further apart. */
const WORD_GAP = 0.38;

/** What stands at each of the layer's indexes, once its words are spelt as people would type them. */
export function spell(layer: Layer): string[] {
  const characters = [...layer.characters];
  if (/\p{sc=Arabic}/u.test(characters.join(""))) orderLigatures(layer, characters);
  joinAccents(layer, characters);
  closeGaps(layer, characters);
  return characters;
}

/**
 * PDFium puts a right-to-left word in order by reversing its characters, which also reverses the letters within a
 * ligature, and so misspells every word with a lam-alef. Letters that share an origin came from one glyph, and are
 * turned back.
 */
function orderLigatures(layer: Layer, characters: string[]): void {
  const { pdfium, handle } = layer;
  const glyphs: { index: number; letters: string[]; origin: Buffer }[] = [];
  for (const [index, letter] of characters.entries()) {
    // A glyph that its font maps to no letter comes out as its number, which reads as a letter of some other script.
    if (letter > "\x7f" && isUnmapped(layer, index)) characters[index] = "";
    if (!characters[index] || !ARABIC.test(letter)) continue;
    const origin = readOutput(pdfium, 16, (at) => pdfium.FPDFText_GetCharOrigin(handle, index, at, at + 8));
    const last = glyphs.at(-1);
    if (last?.origin.equals(origin)) last.letters.push(letter);
    else glyphs.push({ index, letters: [letter], origin });
    characters[index] = "";
  }
  for (const { index, letters } of glyphs) {
    characters[index] = (IN_ORDER.test(letters.join("")) ? letters : letters.reverse()).join("");
  }
}

/** TeX draws an accent as a glyph of its own. One that stands beside a letter, and not over or under it, is left alone. */
function joinAccents(layer: Layer, characters: string[]): void {
  const inks = new Map<number, Ink | undefined>();
  function inkOf(index: number): Ink | undefined {
    if (!inks.has(index)) inks.set(index, inkAt(layer, index));
    return inks.get(index);
  }
  const joined = new Set<number>();
  const letterAt = (index: number) => DOTTED.get(characters[index] ?? "") ?? characters[index] ?? "";

  /** Puts the character at `index` on the first letter at these offsets that it is drawn over or under. */
  function join(index: number, offsets: number[], accented: (letter: string) => string): void {
    const offset = offsets.find((by) => LETTER.test(letterAt(index + by)) && sitsOn(inkOf(index), inkOf(index + by)));
    if (offset === undefined) return;
    characters[index + offset] = accented(letterAt(index + offset));
    joined.add(index);
  }
  const isLowered = (index: number) => (inkOf(index)?.top ?? 0) < (inkOf(index - 1)?.baseline ?? 0);

  for (const [index, character] of characters.entries()) {
    const mark = MARK_OF.get(character);
    const stroked = character === " " && STROKED.get(letterAt(index + 1));
    if (mark) join(index, NEAREST_FIRST, (letter) => letter + mark);
    else if (stroked && isUnmapped(layer, index)) join(index, [1], () => stroked);
    else if (character === "." && LETTER.test(letterAt(index - 1)) && isLowered(index)) {
      join(index, [-1], (letter) => letter + DOT_BELOW);
    }
  }

  // The jumps to an accent and back look like gaps to PDFium, which fills them with spaces and line breaks.
  for (const index of joined) {
    let [before, after] = [index, index];
    while (joined.has(before) || isInferred(layer, before)) joined.delete(before--);
    do after++;
    while (joined.delete(after) || isInferred(layer, after));
    const hasGap = characters.slice(before + 1, after).some((_, by) => isInferred(layer, before + 1 + by));
    characters.fill("", before + 1, after);
    if (hasGap) characters[index] = gapBetween(inkOf(before), inkOf(after));
  }
}

function sitsOn(accent: Ink | undefined, letter: Ink | undefined): boolean {
  if (!accent || !letter || !shareLine(accent, letter)) return false;
  const overlap = Math.min(accent.right, letter.right) - Math.max(accent.left, letter.left);
  return overlap > 0.4 * Math.min(accent.right - accent.left, letter.right - letter.left);
}

function gapBetween(left: Ink | undefined, right: Ink | undefined): string {
  if (!left || !right || !shareLine(left, right)) return "\n";
  return right.left - left.right > WORD_GAP * heightOf(left, right) ? " " : "";
}

const shareLine = (one: Ink, other: Ink) => Math.abs(one.baseline - other.baseline) < 0.6 * heightOf(one, other);

/** Bitmap fonts state no true size, so the glyphs' own is used. */
const heightOf = (...inks: Ink[]) => Math.max(...inks.map(({ top, baseline }) => top - baseline));
