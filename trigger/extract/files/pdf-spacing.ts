// Some writers place each letter by itself, or set the letters of a heading far apart. PDFium then takes every gap for
// a space: "T h i s i s". The gaps between words are still the wider ones, which is how they are told apart here.
import { inkAt, isInferred, type Layer } from "./pdf-layer.js";
import { readOutput } from "./pdfium.js";

/** In font sizes. A space between words is at least this much wider than the gaps between their letters. */
const WORD_SPACE = 0.15;
/** In font sizes. Letters that stand further apart are the cells of a table. */
const WIDEST_GAP = 1;
const FEWEST_GLYPHS = 4;
/** Single letters that are meant as such, as in a formula, would make shorter words than this on average. */
const SHORTEST_WORDS = 2.5;

/** A line of single letters. `extra` has the indexes of the spaces that stand within its words. */
type SpacedLine = { extra: number[]; words: number };

/** Takes the spaces out of words that are spelt letter by letter. It changes `characters` in place. */
export function closeGaps(layer: Layer, characters: string[]): void {
  const lines: number[][] = [[]];
  for (const [index, character] of characters.entries()) {
    if (character === "\n") lines.push([]);
    else if (character.trim()) lines.at(-1)?.push(index);
  }
  const spaced = lines.flatMap((glyphs) => asSpacedLine(layer, characters, glyphs) ?? []);
  // Evenly spaced letters may be one word, or an alphabet. They are joined only if another line shows the page's habit.
  if (!spaced.some(({ words }) => words > 1)) return;
  for (const index of spaced.flatMap(({ extra }) => extra)) characters[index] = "";
}

const median = (values: number[]) => values.toSorted((a, b) => a - b)[(values.length - 1) >> 1] ?? 0;

function asSpacedLine(layer: Layer, characters: string[], glyphs: number[]): SpacedLine | undefined {
  if (glyphs.length < FEWEST_GLYPHS) return undefined;
  const spacesBefore = glyphs.slice(1).map((index, at) => {
    const from = (glyphs[at] ?? 0) + 1;
    return Array.from({ length: index - from }, (_, by) => from + by).filter((space) => characters[space]);
  });
  const spaces = spacesBefore.filter((found) => found.length > 0);
  if (spaces.length < spacesBefore.length * 0.6) return undefined;
  // Figures and formulas are spaced out on purpose.
  const text = glyphs.map((index) => characters[index]).join("");
  if (text.replace(/\P{L}/gu, "").length < text.length * 0.6 || /\p{Sm}/u.test(text)) return undefined;

  const isWide = findWideGaps(layer, glyphs);
  if (!isWide) return undefined;
  // Where the file itself has a few spaces among the inferred ones, they are those between its words.
  const isTyped = (found: number[]) => found.some((index) => !isInferred(layer, index));
  const trustsTyped = spaces.filter(isTyped).length < spaces.length / 2;
  const endsWord = spacesBefore.map((found, at) => isWide[at] || (trustsTyped && isTyped(found)));
  const words = endsWord.filter(Boolean).length + 1;
  if (glyphs.length / words < SHORTEST_WORDS) return undefined;
  return { words, extra: spacesBefore.filter((_, at) => !endsWord[at]).flat() };
}

/** For each glyph but the first, whether a word's space is before it. Undefined if they do not stand like letters. */
function findWideGaps(layer: Layer, glyphs: number[]): boolean[] | undefined {
  const size = inkAt(layer, glyphs[0] ?? 0)?.fontSize;
  if (!size) return undefined;
  const places = glyphs.map((index) => placeOf(layer, index));
  const pairs = places.slice(1).map((place, at) => {
    const before = places[at] ?? place;
    const [across, down] = [Math.abs(place.x - before.x), Math.abs(place.y - before.y)];
    const pitch = Math.max(across, down) / size;
    return { pitch, gap: pitch - (across > down ? before.width : before.height) / size };
  });
  const [gaps, pitches] = [pairs.map(({ gap }) => gap), pairs.map(({ pitch }) => pitch)];
  if (median(gaps) > WIDEST_GAP) return undefined;

  // Letters have either the same gap after each, or the same distance from start to start, as on a typewriter.
  const excessOf = (distances: number[]) => {
    const usual = median(distances);
    return distances.map((distance) => distance - usual);
  };
  const unevenness = (excess: number[]) => excess.reduce((sum, by) => sum + Math.min(Math.abs(by), WORD_SPACE), 0);
  const [byGap, byPitch] = [excessOf(gaps), excessOf(pitches)];
  const excess = unevenness(byPitch) < unevenness(byGap) ? byPitch : byGap;
  // Where some stand much closer than the others, those are the words, and the usual gap is a true space.
  if (excess.filter((by) => by < -WORD_SPACE).length > excess.length / 10) return undefined;
  return excess.map((by) => by > WORD_SPACE);
}

/** Where a glyph starts, and the room that its font gives it, in points. */
function placeOf({ pdfium, handle }: Layer, index: number) {
  const output = readOutput(pdfium, 32, (at) => {
    pdfium.FPDFText_GetCharOrigin(handle, index, at, at + 8);
    pdfium.FPDFText_GetLooseCharBox(handle, index, at + 16);
  });
  const edge = (place: number) => output.readFloatLE(16 + 4 * place);
  const [width, height] = [Math.abs(edge(2) - edge(0)), Math.abs(edge(1) - edge(3))];
  return { x: output.readDoubleLE(0), y: output.readDoubleLE(8), width, height };
}
