import { embeddedUrl, isEmbedded } from "../embedded-pictures.js";
import { type Element, labelOf } from "./html.js";
import { imageUrl } from "./values.js";

/** A picture with no side as long as this is an icon. */
const SMALLEST_SIDE = 50;
/** One with a side shorter than this is a line, a spacer or a counter. */
const THINNEST_SIDE = 10;
/** A larger picture is there to be looked at, even if it is of a logo. */
const LARGEST_DECORATION = 300;
const SMALLEST_COVER_SIDE = 150;
/** Of several sizes, the smallest that is at least this wide is sharp enough to read by. */
const WANTED_WIDTH = 1200;
/** Where pages that load pictures late keep the real address, while `src` holds a placeholder. */
const LATE_SOURCE = /^data-(src|original|lazy|url|image)$|(lazy|orig|original|full|res|img)-?src$/;
const LATE_SOURCE_SET = /.srcset$/;
const DECORATION = /(^|[^a-z])(avatar|gravatar|emoji|smiley|icon|logo|spinner|badge)s?([^a-z]|$)/i;
/** A name never costs a picture its place. It only decides between several addresses for one, and against a cover. */
const PLACEHOLDER = /(^|[^a-z])(spacer|blank|pixel|placeholder|transparent|loading|1x1)[^/]*\.(gif|png|svg)(\?|$)/i;

/** The width and the height in pixels, as far as the markup states them. */
export function sidesOf({ attributes: { width, height } }: Element): number[] {
  return [width, height].flatMap((side) => (side && /^[\d.]+(px)?$/.test(side) ? Number.parseFloat(side) : []));
}

/** Whether the markup shows a picture to be an icon, a spacer or a counter. */
export function isIcon(image: Element): boolean {
  const sides = sidesOf(image);
  const longer = Math.max(0, ...sides);
  if (DECORATION.test(image.attributes.class ?? "") && longer < LARGEST_DECORATION) return true;
  return sides.length > 0 && (longer < SMALLEST_SIDE || Math.min(...sides) < THINNEST_SIDE);
}

/** The absolute address of what an `<img>` shows, or null if that is no picture worth keeping. */
export function pictureOf(image: Element, base: URL): string | null {
  const { tag, attributes, parent } = image;
  if (tag !== "img" && tag !== "amp-img") return null;
  // An icon that has no label, and is all that a table's cell holds, is the only way to tell what the cell says.
  if (isIcon(image) && !(parent?.tag === "td" && !labelOf(parent) && !sidesOf(image).includes(1))) return null;
  const { src = "", srcset } = attributes;

  const named = (pattern: RegExp) =>
    Object.keys(attributes).flatMap((name) => (pattern.test(name) ? [attributes[name]] : []));
  const sources = parent?.tag === "picture" ? parent.children.filter((child) => typeof child !== "string") : [];
  const candidates = [
    ...named(LATE_SOURCE_SET).map(bestOf),
    ...named(LATE_SOURCE),
    bestOf(srcset),
    src,
    ...sources.map((source) => bestOf(source.attributes["data-srcset"] ?? source.attributes.srcset)),
  ];
  const urls = candidates.flatMap((candidate) => imageUrl(candidate, base) ?? []);
  // One that lies on its author's disk gets an address with nothing behind it, so that the reader counts it as missing.
  const isOnDisk = !base.host && /\.\w{3,4}$/.test(src) && !src.startsWith("data:");
  return urls.find((url) => !PLACEHOLDER.test(url)) ?? urls[0] ?? (isOnDisk ? embeddedUrl(src) : null);
}

/** Chooses from a `srcset`. An address may hold commas, so only one beside a space or after a size ends it. */
function bestOf(sourceSet = ""): string | undefined {
  if (sourceSet.startsWith("data:")) return undefined;
  const sizes = [...sourceSet.slice(0, 8000).matchAll(/([^\s,]\S*)(?:\s+([\d.]+)([wx]))?/g)]
    .map(([, url = "", size = "1", unit]) => ({
      url: url.replace(/,$/, ""),
      width: Number(size) * (unit === "w" ? 1 : WANTED_WIDTH / 2),
    }))
    .sort((one, other) => one.width - other.width);
  return (sizes.find(({ width }) => width >= WANTED_WIDTH) ?? sizes.at(-1))?.url;
}

/** Of an article's pictures, the first that is not known to be too small for a cover. */
export function coverAmong(pictures: Map<string, Element>): string | null {
  for (const [url, image] of pictures) {
    const isSmall = sidesOf(image).some((side) => side < SMALLEST_COVER_SIDE);
    const isDecoration = DECORATION.test(url.slice(url.lastIndexOf("/"))) || PLACEHOLDER.test(url);
    if (!isSmall && !isDecoration && !isEmbedded(url) && !/\.svg(\?|$)/i.test(url)) return url;
  }
  return null;
}
