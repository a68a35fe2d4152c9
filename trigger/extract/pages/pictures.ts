import type { Element } from "./html.js";
import { imageUrl } from "./values.js";

/** A picture with a side shorter than this is an icon, a spacer or a counter. */
const SMALLEST_SIDE = 50;
const SMALLEST_COVER_SIDE = 150;
/** Of several sizes, the smallest that is at least this wide is sharp enough to read by. */
const WANTED_WIDTH = 1200;
/** Where pages that load pictures late keep the real address, while `src` holds a placeholder. */
const LATE_SOURCE = /^data-(src|original|lazy|url|image)$|(lazy|orig|original|full|res|img)-?src$/;
const LATE_SOURCE_SET = /.srcset$/;
const DECORATION = /(^|[^a-z])(avatar|gravatar|emoji|smiley|icon|logo|spinner|badge)s?([^a-z]|$)/i;
const PLACEHOLDER = /(^|[^a-z])(spacer|blank|pixel|placeholder|transparent|loading|1x1)[^/]*\.(gif|png|svg)(\?|$)/i;

/** The absolute address of what an `<img>` shows, or null if that is no picture worth keeping. */
export function pictureOf({ tag, attributes, parent }: Element, base: URL): string | null {
  if (tag !== "img" && tag !== "amp-img") return null;
  const { src, srcset, width, height, class: classes = "" } = attributes;
  if ([width, height].some((side) => isShorter(side, SMALLEST_SIDE))) return null;
  if (DECORATION.test(classes)) return null;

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
  for (const candidate of candidates) {
    const url = imageUrl(candidate, base);
    if (url && !PLACEHOLDER.test(url)) return url;
  }
  return null;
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
  for (const [url, { attributes }] of pictures) {
    const isSmall = [attributes.width, attributes.height].some((side) => isShorter(side, SMALLEST_COVER_SIDE));
    if (!isSmall && !/\.svg(\?|$)/i.test(url) && !DECORATION.test(url.slice(url.lastIndexOf("/")))) return url;
  }
  return null;
}

const isShorter = (side: string | undefined, pixels: number) => Number(side?.replace(/px$/, "") || pixels) < pixels;
