import type { ElementContent, Nodes, Properties } from "hast";
import { type Schema, sanitize } from "hast-util-sanitize";
import { type Element, parseHtml, withTag } from "./html.js";

/** Keeps an article's ids apart from those of the page that shows it. */
const ID_PREFIX = "reader-";

const ALLOWED: Schema = {
  tagNames: (
    "h2 h3 h4 h5 h6 p br hr ul ol li dl dt dd blockquote pre code kbd table caption thead tbody tfoot tr th td " +
    "figure figcaption img a em strong sub sup del ins mark q"
  ).split(" "),
  attributes: {
    "*": ["id"],
    a: ["href", ["target", "_blank"], ["rel", "noopener", "noreferrer"]],
    img: ["src", "alt"],
    ol: ["start"],
    li: ["value"],
    td: ["colspan", "rowspan"],
    th: ["colspan", "rowspan"],
  },
  protocols: { href: ["http", "https", "mailto"] },
  clobber: ["id"],
  clobberPrefix: ID_PREFIX,
  strip: ["script", "style"],
  required: {},
};

/** The addresses of the pictures in a page's `html`, in order, each once. */
export function picturesOf(html: string): string[] {
  const sources = withTag(parseHtml(html), "img").map(({ attributes }) => attributes.src ?? "");
  return [...new Set(sources.filter((source) => /^https?:/.test(source)))];
}

/**
 * A page's `html`, made safe to show. Each picture's address is swapped for what `pathOf` returns. A picture for which
 * that is nothing is left out, so showing the result contacts no site.
 *
 * @example
 * const html = toHtml(safeTree(page.html, (url) => storedPictures.get(url)));
 */
export function safeTree(html: string, pathOf: (url: string) => string | undefined): Nodes {
  const convert = (node: Element | string): ElementContent[] => {
    if (typeof node === "string") return [{ type: "text", value: node }];
    const { tag, attributes } = node;
    const properties: Properties = { ...attributes, ...(tag === "a" && linkTo(attributes.href)) };
    if (tag === "img") {
      const src = pathOf(attributes.src ?? "");
      if (!src) return [];
      properties.src = src;
    }
    return [{ type: "element", tagName: tag, properties, children: node.children.flatMap(convert) }];
  };
  return sanitize({ type: "root", children: parseHtml(html).root.children.flatMap(convert) }, ALLOWED);
}

function linkTo(href = "") {
  if (href.startsWith("#")) return { href: `#${ID_PREFIX}${href.slice(1)}`, target: undefined };
  return { href: URL.parse(href)?.href, target: "_blank", rel: ["noopener", "noreferrer"] };
}
