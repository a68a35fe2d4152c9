// Finds the pictures that are written into a page's markup: data: URLs, and drawings in SVG.
import { unescape as percentDecode } from "node:querystring";
import type { ElementContent } from "hast";
import { toHtml } from "hast-util-to-html";
import { type EmbeddedPictures, embeddedUrl } from "../embedded-pictures.js";
import { childrenOf, type Element, type Html, isInside, labelOf, siblingsOf, withTag } from "./html.js";
import { sidesOf } from "./pictures.js";

/** A shorter one is a placeholder or an icon. */
const LEAST_BASE64_LENGTH = 1000;
const SMALLEST_DRAWING_SIDE = 100;
const DATA_URL = /^data:image\/[\w.+-]+((?:;[\w=-]+)*),/i;
/** SingleFile writes a picture that is shown twice only once, as a CSS variable, and makes that each one's background. */
const VARIABLE = /(--[\w-]{1,60}):\s*url\(["']?(data:image\/[^"')]+)/g;
const BACKGROUND = /background(?:-image)?:\s*var\((--[\w-]+)\)/;
/** A name that XML accepts with no further namespace. */
const XML_NAME = /^(xlink:|xml:)?[a-z][\w.-]*$/i;

/**
 * Makes each an `<img>` with an address, and returns them. On a site, what `src` holds may be a blurred preview of a
 * picture that loads late. In a copy that a browser has saved it is the picture, and the other addresses are stale.
 */
export function liftPictures(html: Html, { isSavedCopy }: { isSavedCopy: boolean }): EmbeddedPictures {
  const pictures = new Map<string, string>();
  const lift = (base64: string) => {
    const url = embeddedUrl(base64);
    pictures.set(url, base64);
    return url;
  };

  const styles = withTag(html, "style").flatMap(({ children }) => children.filter((css) => typeof css === "string"));
  const variables = new Map(styles.flatMap((css) => [...css.matchAll(VARIABLE)].map(([, name, url]) => [name, url])));
  for (const image of withTag(html, "img")) {
    const { src = "", style = "", alt, title, width, height, class: classes } = image.attributes;
    const base64 = base64Of(variables.get(BACKGROUND.exec(style)?.[1]) ?? src);
    if (base64.length < LEAST_BASE64_LENGTH) continue;
    const kept = isSavedCopy ? { alt, title, width, height, style, class: classes } : image.attributes;
    image.attributes = { ...kept, src: lift(base64) };
  }

  for (const svg of withTag(html, "svg").filter(isDrawing)) {
    const title = childrenOf(svg).find(({ tag }) => tag === "title");
    const alt = svg.attributes["aria-label"] ?? (title && labelOf(title));
    const src = lift(Buffer.from(asFile(svg)).toString("base64"));
    Object.assign(svg, { tag: "img", attributes: { src, alt }, children: [] });
  }
  return pictures;
}

function base64Of(url: string): string {
  const [start, options = ""] = DATA_URL.exec(url) ?? [];
  if (!start) return "";
  const data = url.slice(start.length);
  return options.endsWith(";base64") ? data : Buffer.from(percentDecode(data)).toString("base64");
}

/** Most SVG in pages is icons, logos and ornaments. A drawing is in a figure, has lettering, or is large and among paragraphs. */
function isDrawing(svg: Element): boolean {
  const { "aria-hidden": hidden, style = "" } = svg.attributes;
  const sides = sidesOf(svg);
  const isLarge = Math.max(0, ...sides) >= SMALLEST_DRAWING_SIDE;
  if ((sides.length > 0 && !isLarge) || hidden === "true" || /display: ?none/.test(style)) return false;
  if (isInside(svg, "svg", "button") || svg.children.length === 0) return false;
  const hasLettering = (element: Element): boolean =>
    childrenOf(element).some((child) => /^(text|foreignobject)$/i.test(child.tag) || hasLettering(child));
  const wrapper = svg.parent && siblingsOf(svg).length === 0 ? svg.parent : svg;
  if (hasLettering(svg) || [svg, wrapper].some(({ parent }) => parent?.tag === "figure")) return true;
  return (isLarge || wrapper === svg) && siblingsOf(wrapper).filter(({ tag }) => tag === "p").length > 1;
}

/** The drawing as XML. The serializer gives attributes such as viewBox back the capitals that HTML's parser took. */
function asFile(svg: Element): string {
  const convert = (node: Element | string): ElementContent[] => {
    if (typeof node === "string") return [{ type: "text", value: node }];
    if (node.tag === "script" || !XML_NAME.test(node.tag)) return [];
    const properties = Object.fromEntries(Object.entries(node.attributes).filter(([name]) => XML_NAME.test(name)));
    if (node === svg) {
      Object.assign(properties, { xmlns: "http://www.w3.org/2000/svg", xmlnsXLink: "http://www.w3.org/1999/xlink" });
    }
    return [{ type: "element", tagName: node.tag, properties, children: node.children.flatMap(convert) }];
  };
  return toHtml(convert(svg), { space: "svg" });
}
