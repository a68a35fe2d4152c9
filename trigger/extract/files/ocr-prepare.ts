// Undoes what a scanner or a camera did to a page, where Tesseract cannot: a slant, and uneven light.
import { openPixels, type Pixels, scaled, toGrey } from "./pixels.js";

/** The paper's brightness is measured on a grid of about this many cells a side. */
const GRID_SIDE = 400;
/** In cells. A stroke of print is narrower than twice this, and a shadow is wider. */
const STROKE_RADIUS = 4;
/** Added to every brightness, so that the grain of a black ground does not count as print. */
const GRAIN = 4;
/** How near a pixel's brightness is to the paper's, as a ratio: ink is below the first, and bare paper above the second. */
const [INK, BARE] = [0.7, 0.85];
/** Paper is in shadow below this share of the brightest paper on the page. */
const SHADOW = 0.75;
/** With all of the grid above this share, no pixel is in shadow, though enlarging the grid overshoots a little. */
const EVEN = 0.9;

/** The page as dark print on evenly lit paper, if it looks like print of which some lies in shadow. */
export async function withoutShadows(page: Pixels): Promise<Pixels | undefined> {
  const { grid, isDark } = await paperOf(page);
  const { darkest, brightest: brightestCell } = rangeOf(grid);
  // Most scans are evenly lit, and end here.
  if (darkest + GRAIN >= EVEN * brightestCell) return undefined;

  const { width, height } = page;
  const enlarged = await toGrey((await openPixels(grid)).resize({ width, height, fit: "fill" }));
  const paper = enlarged.data;
  const { brightest } = rangeOf(enlarged);
  const data = new Uint8Array(page.data.length);
  let [bare, ink, inkInShadow] = [0, 0, 0];
  for (let at = 0; at < data.length; at++) {
    const value = (page.data[at] ?? 0) + GRAIN;
    const ground = (paper[at] ?? 0) + GRAIN;
    const share = Math.min(1, isDark ? ground / value : value / ground);
    data[at] = share * 255;
    if (share > BARE) bare++;
    if (share < INK) ink++;
    if (share < INK && ground < SHADOW * brightest) inkInShadow++;
  }
  return bare > data.length * 0.6 && inkInShadow > ink * 0.03 ? { ...page, data } : undefined;
}

/** The brightness that each cell would have with no print on the page, and whether that is darker than the print. */
async function paperOf(page: Pixels): Promise<{ grid: Pixels; isDark: boolean }> {
  const grid = await shrink(page, GRID_SIDE);
  // Paper spreads over the strokes, which closes them, and then draws back, which puts a shadow's edge where it was.
  const light = spread(spread(grid, LIGHTEST), DARKEST);
  const mean = meanOf(grid);
  const dark = mean < 128 ? spread(spread(grid, DARKEST), LIGHTEST) : undefined;
  // Print covers less than the paper between it, so taking out the print is the smaller change.
  const isDark = dark !== undefined && mean - meanOf(dark) < meanOf(light) - mean;
  return { grid: isDark ? dark : light, isDark };
}

function rangeOf({ data }: Pixels): { darkest: number; brightest: number } {
  let darkest = 255;
  let brightest = 0;
  for (let at = 0; at < data.length; at++) {
    darkest = Math.min(darkest, data[at] ?? 0);
    brightest = Math.max(brightest, data[at] ?? 0);
  }
  return { darkest, brightest };
}

function meanOf({ data }: Pixels): number {
  let sum = 0;
  for (let at = 0; at < data.length; at++) sum += data[at] ?? 0;
  return sum / data.length;
}

const [LIGHTEST, DARKEST] = [1, -1];

/** Gives each pixel the `LIGHTEST` or the `DARKEST` value of the square around it. */
function spread(grid: Pixels, sign: number): Pixels {
  const { width, height } = grid;
  // This spreads along the rows, and writes them as columns. So the second time, it does the columns and puts them back.
  function along(source: Uint8Array, length: number, lines: number): Uint8Array {
    const turned = new Uint8Array(source.length);
    for (let line = 0; line < lines; line++) {
      for (let at = 0; at < length; at++) {
        let picked = -255;
        const last = Math.min(length - 1, at + STROKE_RADIUS);
        for (let other = Math.max(0, at - STROKE_RADIUS); other <= last; other++) {
          picked = Math.max(picked, (sign * (source[line * length + other] ?? 0)) | 0);
        }
        turned[at * lines + line] = Math.abs(picked);
      }
    }
    return turned;
  }
  return { ...grid, data: along(along(grid.data, width, height), height, width) };
}

/** The page with at most as many pixels as a square of this side. */
export async function shrink(page: Pixels, side: number): Promise<Pixels> {
  const size = scaled(page, Math.min(1, side / Math.sqrt(page.width * page.height)));
  return toGrey((await openPixels(page)).resize({ ...size, fit: "fill" }));
}

/** Tesseract follows lines that slant by less, and turning would only blur them. */
const LEAST_DEGREES = 1.5;
const MOST_POINTS = 20_000;

/** The page with its lines level or upright. It is the same page if they already are, or if it shows no lines. */
export async function straighten(page: Pixels): Promise<Pixels> {
  const strokes = findStrokes(await shrink(page, 800));
  const angles = Array.from({ length: 360 }, (_, step) => step / 2 - 45);
  const scores = angles.map((degrees) => alignment(strokes, degrees));
  const best = Math.max(...scores);
  const usual = scores.toSorted((a, b) => a - b)[scores.length >> 1] ?? 0;
  const angle = angles[scores.indexOf(best)] ?? 0;
  // A quarter turn is left to the reading, which alone can tell up from down.
  const slant = angle >= 45 ? angle - 90 : angle;
  if (best <= 3 * usual || Math.abs(slant) < LEAST_DEGREES) return page;

  const image = await openPixels(page);
  const level = Math.round(meanOf(page));
  return toGrey(image.rotate(-slant, { background: { r: level, g: level, b: level } }));
}

type Strokes = { xs: Float64Array; ys: Float64Array; reach: number };

/** A sample of the pixels that are darker or lighter than both sides, as print of any colour is and a shadow's edge is not. */
function findStrokes({ data, width, height }: Pixels): Strokes {
  function standsOut(at: number, step: number): boolean {
    const here = data[at] ?? 0;
    const [before, after] = [(data[at - step] ?? here) - here, (data[at + step] ?? here) - here];
    return before * after > 0 && Math.min(Math.abs(before), Math.abs(after)) > 12 + here / 10;
  }
  const all: number[] = [];
  for (let at = 0; at < data.length; at++) if (standsOut(at, 3) || standsOut(at, 3 * width)) all.push(at);
  const every = Math.ceil(all.length / MOST_POINTS);
  const sample = all.filter((_, index) => index % every === 0);
  // Points on whole pixels would line up by themselves at 0 and 45 degrees, so each is moved within its pixel.
  return {
    xs: Float64Array.from(sample, (at, index) => (at % width) + ((index * 0.755) % 1)),
    ys: Float64Array.from(sample, (at, index) => Math.floor(at / width) + ((index * 0.57) % 1)),
    reach: width + height,
  };
}

/** How sharply the points fall into lines that run at this angle. */
function alignment({ xs, ys, reach }: Strokes, degrees: number): number {
  const cos = Math.cos((degrees * Math.PI) / 180);
  const sin = Math.sin((degrees * Math.PI) / 180);
  const rows = new Int32Array(reach + 1);
  for (let at = 0; at < xs.length; at++) {
    const row = ((ys[at] ?? 0) * cos - (xs[at] ?? 0) * sin + reach) >> 1;
    rows[row] = (rows[row] ?? 0) + 1;
  }
  let [sum, before] = [0, 0];
  for (const count of rows) {
    sum += (count - before) ** 2;
    before = count;
  }
  return sum;
}
