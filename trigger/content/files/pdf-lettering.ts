// Notices a font that draws other letters than it says. No dictionary could, in every language and in a page of code
// or names. But whatever the words, a "d" is tall, an "a" is short and a "p" hangs below the line.
import { characterAt, inkAt, type Layer, sample } from "./pdf-layer.js";

/** A character, and how far its ink reaches above and below the baseline, in font sizes. */
type Glyph = { character: string; top: number; bottom: number };

const SAMPLE_SIZE = 150;
/** Fewer different characters than this in the wrong shape may be the quirks of a font. */
const LEAST_MISSHAPEN = 6;
/** Wrong letters put about half in the wrong shape. */
const MOST_MISSHAPEN = 1 / 3;

const SMALL = /\p{Ll}/u;
const SHORT = /[acemnorsuvwxzавгежзиклмнопстхчшыьэюяαεικνοπστυω]/u;
const HANGING = /[gpqyруγημρχ]/u;
const TALL = /[bdhkl!#$%&?\p{Lu}\p{Ideographic}\p{sc=Hangul}à-åè-ïñ-öù-ü]/u;
/** Brackets, and capitals such as J and Q, may hang as well. */
const TALL_OR_LONG = /[fJQ()[\]{}/\\@|ДЦЩÇ]/u;
const LOW = /[.,_]/;
const RAISED = /["'*^`]/;
const VISIBLE = /[\p{L}\p{N}\p{P}\p{S}]/u;

/** Whether the shapes of some font's glyphs contradict the characters that the layer gives for them. */
export function hasWrongLetters(layer: Layer): boolean {
  const { pdfium, handle } = layer;
  const fonts = new Map<number, Glyph[]>();
  for (const index of sample(layer, SAMPLE_SIZE)) {
    const ink = inkAt(layer, index);
    if (!ink?.fontSize) continue;
    const font = pdfium.FPDFTextObj_GetFont(pdfium.FPDFText_GetTextObject(handle, index));
    const height = (y: number) => (y - ink.baseline) / ink.fontSize;
    const glyph = { character: characterAt(layer, index), top: height(ink.top), bottom: height(ink.bottom) };
    fonts.set(font, [...(fonts.get(font) ?? []), glyph]);
  }
  return [...fonts.values()].some(isMisshapen);
}

function isMisshapen(glyphs: Glyph[]): boolean {
  // Fonts differ in how much of their size they fill, so each is measured against its own tall glyphs.
  const ascent = topAt(glyphs, 0.9);
  if (ascent <= 0) return false;
  // Some fonts draw small letters as capitals, all of one height.
  const small = glyphs.filter(({ character }) => SMALL.test(character));
  const hasCapitalsOnly = topAt(small, 0.1) > 0.9 * topAt(small, 0.9);

  const judged = glyphs
    .filter(({ character }) => !(hasCapitalsOnly && SMALL.test(character)))
    .map(({ character, top, bottom }) => ({ character, fits: fits(character, top / ascent, bottom / ascent) }))
    .filter(({ fits }) => fits !== undefined);
  const misshapen = judged.filter(({ fits }) => !fits).map(({ character }) => character);
  return new Set(misshapen).size >= LEAST_MISSHAPEN && misshapen.length > judged.length * MOST_MISSHAPEN;
}

/** The height below which this share of the glyphs end. */
function topAt(glyphs: Glyph[], share: number): number {
  return glyphs.map(({ top }) => top).sort((a, b) => a - b)[Math.floor(glyphs.length * share)] ?? 0;
}

/** Whether a glyph that spans these shares of the ascent could be this character. Undefined if any shape could. */
function fits(character: string, top: number, bottom: number): boolean | undefined {
  const [isTall, hangs] = [top > 0.84, bottom < -0.2];
  if (top - bottom < 0.02) return VISIBLE.test(character) ? false : undefined;
  if (SHORT.test(character)) return !isTall && !hangs && top > 0.4;
  if (HANGING.test(character)) return hangs;
  if (TALL_OR_LONG.test(character)) return isTall;
  if (TALL.test(character)) return isTall && !hangs;
  if (LOW.test(character)) return top < 0.4;
  if (RAISED.test(character)) return bottom > 0.1;
  return undefined;
}
