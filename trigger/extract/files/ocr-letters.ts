// Finds where a picture shows rows of letters, in a small part of the time that Tesseract takes to find that it has none.
// It knows no alphabet: a letter is a crisp blot, dark or pale, that stands in line with others of its size.
import type { Region } from "sharp";
import { openPixels, type Pixels, type Size, scaled, toGrey } from "./pixels.js";

type Box = { left: number; top: number; right: number; bottom: number };
/** Connected pixels that are all darker (-1) or all paler (1) than what lies around them. */
type Blot = Box & { tone: number };
/** A blot by its centre and its longer side. */
export type Letter = { x: number; y: number; size: number; tone: number };

/** The surroundings' brightness is measured in cells of this many pixels a side. */
const CELL = 8;
/** In pixels. Tesseract reads nothing smaller, and a larger blot is a picture's or a frame's. */
const [SMALLEST, LARGEST] = [7, 600];
/** Of the variance around a blot, the share that two flat tones explain. Print has about 0.9, and foliage 0.7. */
const CRISP = 0.78;
/** A letter is lost if this share of its square has the wrong tone. */
const HIDDEN = 0.2;

/** Each letter that stands in a row, at any angle and in any light. */
export async function findLetters(page: Pixels): Promise<Letter[]> {
  const small = await toGrey((await openPixels(page)).resize({ ...scaled(page, 1 / CELL), fit: "fill" }));
  const around = await toGrey((await openPixels(small)).blur(3));
  const letters = findBlots(page, around)
    .filter((blot) => sizeOf(blot) >= SMALLEST && sizeOf(blot) <= LARGEST && crispness(sampleOf(page, blot)) >= CRISP)
    .map((blot) => ({
      x: (blot.left + blot.right) / 2,
      y: (blot.top + blot.bottom) / 2,
      tone: blot.tone,
      size: sizeOf(blot),
    }));
  return inRows(letters);
}

/** The part of the page that holds these letters, with room for any beside them that were missed. */
export function frameAround(letters: Letter[], page: Size): Region | undefined {
  if (letters.length === 0) return undefined;
  let [left, top, right, bottom] = [page.width, page.height, 0, 0];
  for (const { x, y, size } of letters) {
    const room = 4 * size;
    [left, right] = [Math.min(left, x - room), Math.max(right, x + room)];
    [top, bottom] = [Math.min(top, y - room), Math.max(bottom, y + room)];
  }
  [left, top] = [Math.max(0, Math.floor(left)), Math.max(0, Math.floor(top))];
  [right, bottom] = [Math.min(page.width, Math.ceil(right)), Math.min(page.height, Math.ceil(bottom))];
  return { left, top, width: right - left, height: bottom - top };
}

/**
 * How many letters of the evenly `lit` page Tesseract cannot see on the `scanned` one. It turns a whole page to black and
 * white at one brightness, so a letter in deep shadow becomes all black, and a faint one all white.
 */
export function countHidden(letters: Letter[], lit: Pixels, scanned: Pixels): number {
  const [litLevel, scannedLevel] = [thresholdOf(lit), thresholdOf(scanned)];
  return letters.filter(({ x, y, size }) => {
    const square = { left: x - size / 2, top: y - size / 2, right: x + size / 2, bottom: y + size / 2 };
    const [shown, seen] = [sampleOf(lit, square), sampleOf(scanned, square)];
    const alike =
      shown.filter((value, at) => value > litLevel === (seen[at] ?? 0) > scannedLevel).length / shown.length;
    // Pale print is the opposite of its lit copy, and just as legible.
    return Math.min(alike, 1 - alike) > HIDDEN;
  }).length;
}

/** The brightness that best parts the page into two tones. This is Otsu's method, which Tesseract uses. */
function thresholdOf({ data }: Pixels): number {
  const counts = new Float64Array(256);
  for (let at = 0; at < data.length; at++) counts[data[at] ?? 0] = (counts[data[at] ?? 0] ?? 0) + 1;
  const mean = counts.reduce((sum, count, level) => sum + count * level, 0) / data.length;
  let [darker, shortfall] = [0, 0];
  const scores = counts.map((count, level) => {
    darker += count;
    shortfall += count * (mean - level);
    return shortfall ** 2 / (darker * (data.length - darker) || Number.POSITIVE_INFINITY);
  });
  return scores.indexOf(Math.max(...scores));
}

const sizeOf = ({ left, top, right, bottom }: Box) => Math.max(right - left, bottom - top);

/** Joins each row's runs of one tone to those that they touch in the row above. */
function findBlots({ data, width, height }: Pixels, around: Pixels): Blot[] {
  type Part = Blot & { joinedTo?: Part };
  type Run = { from: number; to: number; part: Part };
  const wholeOf = (part: Part): Part => {
    while (part.joinedTo) [part.joinedTo, part] = [part.joinedTo.joinedTo ?? part.joinedTo, part.joinedTo];
    return part;
  };
  // On a faded page, print differs from the paper by less than a photo's grain would.
  const spread = around.data.reduce((most, value) => Math.max(most, Math.abs(value - (around.data[0] ?? 0))), 0);
  const margins = around.data.map((value) => 6 + Math.min(value / 10, spread / 4));
  const columns = Uint16Array.from({ length: width }, (_, x) => (x * around.width) / width);

  const parts: Part[] = [];
  let above: Run[] = [];
  for (let y = 0; y < height; y++) {
    const cells = Math.floor((y * around.height) / height) * around.width;
    const runs: Run[] = [];
    for (let x = 0, from = 0, tone = 0, first = 0; x <= width; x++) {
      const cell = cells + (columns[x] ?? 0);
      const difference = x < width ? (data[y * width + x] ?? 0) - (around.data[cell] ?? 0) : 0;
      const here = Math.abs(difference) > (margins[cell] ?? 0) ? Math.sign(difference) : 0;
      if (here === tone) continue;
      if (tone !== 0) {
        let part: Part | undefined;
        while ((above[first]?.to ?? width) < from) first++;
        for (let at = first, run = above[at]; run && run.from <= x; run = above[++at]) {
          const other = wholeOf(run.part);
          if (other.tone !== tone || other === part) continue;
          if (part) stretch(part, Object.assign(other, { joinedTo: part }));
          else part = other;
        }
        const own = { tone, left: from, top: y, right: x, bottom: y + 1, joinedTo: undefined };
        if (part) stretch(part, own);
        else parts.push(own);
        runs.push({ from, to: x, part: part ?? own });
      }
      from = x;
      tone = here;
    }
    above = runs;
  }
  return parts.filter(({ joinedTo }) => !joinedTo);
}

function stretch(blot: Blot, over: Blot): void {
  blot.left = Math.min(blot.left, over.left);
  blot.top = Math.min(blot.top, over.top);
  blot.right = Math.max(blot.right, over.right);
  blot.bottom = Math.max(blot.bottom, over.bottom);
}

/** Up to 400 pixels, evenly spread over the box and a narrow border. */
function sampleOf({ data, width, height }: Pixels, box: Box): number[] {
  const [border, step] = [Math.ceil(sizeOf(box) / 8), Math.ceil(sizeOf(box) / 16)];
  const values: number[] = [];
  for (let y = Math.max(0, Math.floor(box.top) - border); y < Math.min(height, box.bottom + border); y += step) {
    for (let x = Math.max(0, Math.floor(box.left) - border); x < Math.min(width, box.right + border); x += step) {
      values.push(data[y * width + x] ?? 0);
    }
  }
  return values;
}

/** How well two tones, one each side of the mean, describe these pixels. */
function crispness(values: number[]): number {
  const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
  let [variance, excess, paler] = [0, 0, 0];
  for (const value of values) {
    variance += (value - mean) ** 2;
    if (value <= mean) continue;
    excess += value - mean;
    paler++;
  }
  return (excess ** 2 * values.length) / (paler * (values.length - paler)) / variance;
}

/** Three blots fall into line by chance in any photo, so a row has at least four. */
function inRows(letters: Letter[]): Letter[] {
  const sorted = letters.toSorted((a, b) => a.y - b.y);
  const flanks = new Map(sorted.map((letter, index) => [letter, flanking(letter, neighboursOf(sorted, index))]));
  const found = [...flanks.values()].filter((sides) => sides.some((side) => flanks.get(side)?.length));
  return [...new Set(found.flat())];
}

/** The letters near the one at `index` that have its tone and about its size. They are sorted from the top down. */
function neighboursOf(sorted: Letter[], index: number): Letter[] {
  const { x = 0, y = 0, size = 0, tone } = sorted[index] ?? {};
  const reach = size * 1.5;
  const isNear = (at: number) => Math.abs((sorted[at]?.y ?? Number.POSITIVE_INFINITY) - y) < reach;
  const neighbours: Letter[] = [];
  for (const step of [-1, 1]) {
    for (let at = index + step; isNear(at); at += step) {
      const other = sorted[at];
      if (!other || other.tone !== tone || Math.abs(other.x - x) >= reach) continue;
      if (other.size < 1.7 * size && size < 1.7 * other.size) neighbours.push(other);
    }
  }
  return neighbours;
}

/** Those neighbours that have another on the opposite side of the letter. */
function flanking(letter: Letter, neighbours: Letter[]): Letter[] {
  const towards = ({ x, y }: Letter) => Math.atan2(y - letter.y, x - letter.x);
  return neighbours.filter((one) => neighbours.some((other) => Math.cos(towards(one) - towards(other)) < -0.9));
}
