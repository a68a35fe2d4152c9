// Notices a font that draws other letters than it says. No dictionary could, in every language and in a page of code
// or names. But whatever the words, a "d" is tall, an "a" is short and a "p" hangs below the line.
import { fontAt, inkAt, type Layer, NOT_TEXT, sample } from "./pdf-layer.js";

/**
 * A character, and how far its ink reaches above and below the baseline, in font sizes. A nameless glyph is one of a
 * run that the font gives no letters for.
 */
type Glyph = { character: string; isNameless: boolean; top: number; bottom: number };
type Judged = Glyph & { fits: boolean | undefined };

const SAMPLE_SIZE = 120;
/** A font that has nothing wrong among this many glyphs is spared the full sample, which takes most of a page's time. */
const GLANCE_SIZE = 16;
/** Fewer different glyphs than this in the wrong shape may be the quirks of a font. */
const LEAST_MISSHAPEN = 6;
/** Wrong letters put about half in the wrong shape. */
const MOST_MISSHAPEN = 1 / 4;

const SMALL = /\p{Ll}/u;
const SHORT = /[acemnorsuvwxzавгежзиклмнопстхчшыьэюяαεικνοπστυω]/u;
const HANGING = /[gpqyруγημρχ]/u;
const TALL = /[bdhkl!#$%&?\p{Lu}\p{Ideographic}\p{sc=Hangul}à-åè-ïñ-öù-ü]/u;
/** Brackets, and capitals such as J and Q, may hang as well. */
const TALL_OR_LONG = /[fJQ()[\]{}/\\@|ДЦЩÇĄĘĮŲŞȘŢȚ]/u;
const LOW = /[.,_]/;
const RAISED = /["'*^`]/;
const ACCENTED = /\p{M}/u;
const VISIBLE = /[\p{L}\p{N}\p{P}\p{S}]/u;

/** The fonts whose glyphs' shapes contradict the characters that the layer gives for them. */
export function findWrongFonts(layer: Layer): Set<number> {
  const uses = new Map<number, number[]>();
  for (const [index, character] of layer.characters.entries()) {
    if (character === " " || character === "\r" || character === "\n") continue;
    const font = fontAt(layer, index);
    if (!uses.get(font)?.push(index)) uses.set(font, [index]);
  }
  const look = (indexes: number[], most: number) =>
    judge(sample(indexes, most).flatMap((index) => glyphAt(layer, index) ?? []));
  const wrong = [...uses].filter(
    ([, indexes]) =>
      indexes.length >= LEAST_MISSHAPEN &&
      look(indexes, GLANCE_SIZE).some(({ fits }) => !fits) &&
      isMisshapen(look(indexes, SAMPLE_SIZE)),
  );
  return new Set(wrong.map(([font]) => font));
}

function glyphAt(layer: Layer, index: number): Glyph | undefined {
  const ink = inkAt(layer, index);
  if (!ink?.fontSize) return undefined;
  const height = (y: number) => (y - ink.baseline) / ink.fontSize;
  const [character = "", ...following] = layer.characters.slice(index, index + 3);
  // An icon or a piece of a large bracket has no name either, but stands alone.
  const isNameless = [character, ...following].join("").match(NOT_TEXT)?.length === 3;
  return { character, isNameless, top: height(ink.top), bottom: height(ink.bottom) };
}

/** Those of a font's glyphs whose shape says something about their character. */
function judge(glyphs: Glyph[]): Judged[] {
  // Fonts differ in how much of their size they fill, so each is measured against its own tall glyphs. An accent
  // on a capital stands above them all.
  const plain = glyphs.filter(({ character }) => !ACCENTED.test(character.normalize("NFD")));
  const measured = plain.length > glyphs.length / 3 ? plain : glyphs;
  const ascent = topAt(measured, 0.9);
  if (ascent <= 0) return [];
  // Some fonts draw small letters as capitals, all of one height.
  const small = measured.filter(({ character }) => SMALL.test(character));
  const hasCapitalsOnly = topAt(small, 0.1) > 0.9 * topAt(small, 0.9);

  return glyphs
    .filter(({ character }) => !(hasCapitalsOnly && SMALL.test(character)))
    .map((glyph) => ({
      ...glyph,
      fits: !glyph.isNameless && fits(glyph.character, glyph.top / ascent, glyph.bottom / ascent),
    }))
    .filter(({ fits }) => fits !== undefined);
}

function isMisshapen(judged: Judged[]): boolean {
  // A font may give one character, such as "?", for all its glyphs, so their shapes tell them apart too.
  const misshapen = judged
    .filter(({ fits }) => !fits)
    .map(({ character, top, bottom }) => `${character} ${top.toFixed(2)} ${bottom.toFixed(2)}`);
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
