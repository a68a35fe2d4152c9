import { readMarkup } from "./markup.js";
import type { Paragraph } from "./paragraphs.js";
import type { Suspicion } from "./suspects.js";

export type Element = {
  tag: string;
  /** Its place in `elements`. */
  index: number;
  attributes: Record<string, string | undefined>;
  parent: Element | null;
  children: (Element | string)[];
  /** The code of a script. */
  source: string;
};

/** A parsed page. `elements` is in document order, so a parent comes before its children. */
export type Html = {
  root: Element;
  elements: Element[];
  byTag: ReadonlyMap<string, readonly Element[]>;
  title: string;
  /** Reading a page and judging it both need these, so `allParagraphs` and `suspicionsOf` keep them here. */
  known: { paragraphs?: readonly Paragraph[]; suspicions?: readonly (Suspicion | null)[] };
};

// This bounds the memory that a page can cost. Past it, a page keeps its words and loses its structure.
const MAX_ELEMENTS = 200_000;

export const tags = (names: string): ReadonlySet<string> => new Set(names.split(" "));

/** Elements whose content no reader sees as text. */
export const UNREAD = tags(
  "title script style template svg iframe object canvas audio video select textarea rt rp annotation",
);
export const BLOCKS = tags(
  "address article aside blockquote body caption center dd details dialog div dl dt fieldset figcaption figure footer form " +
    "h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol p pre section summary table tbody tfoot thead tr ul",
);
export const HEADINGS = tags("h1 h2 h3 h4 h5 h6");
const separatesWords = (tag: string) => BLOCKS.has(tag) || tag === "br" || tag === "td" || tag === "th";

/** Parses a page into a tree of plain objects, which is many times cheaper to build and walk than a DOM. */
export function parseHtml(markup: string): Html {
  const root: Element = { tag: "body", index: 0, attributes: {}, parent: null, children: [], source: "" };
  const elements = [root];
  const byTag = new Map([[root.tag, [root]]]);
  let open = root;
  const enter = (tag: string, attributes = {}) => {
    const element: Element = { tag, index: elements.length, attributes, parent: open, children: [], source: "" };
    open.children.push(element);
    elements.push(element);
    if (!byTag.get(tag)?.push(element)) byTag.set(tag, [element]);
    open = element;
  };
  const rest = readMarkup(markup, {
    open: enter,
    close() {
      open = open.parent ?? root;
    },
    text(text) {
      const { children } = open;
      if (open.tag === "script") open.source += text;
      else if (typeof children.at(-1) === "string") children[children.length - 1] += text;
      else children.push(text);
    },
    hasEnough: () => elements.length >= MAX_ELEMENTS && open.tag !== "script" && open.tag !== "style",
  });
  if (rest) {
    enter("p");
    open.children.push(bareText(rest));
  }

  const title = byTag.get("title")?.find((element) => !isInside(element, "svg"));
  return { root, elements, byTag, title: title ? textOf(title) : "", known: {} };
}

/** A page's elements with any of these tags, in document order. */
export function withTag({ byTag }: Html, ...names: string[]): Element[] {
  const found = names.reduce<Element[]>((all, name) => all.concat(byTag.get(name) ?? []), []);
  return names.length > 1 ? found.sort((one, other) => one.index - other.index) : found;
}

function bareText(markup: string): string {
  let text = "";
  const parts: string[] = [];
  // Joined in batches, because millions of short strings cost many times their length.
  const add = (part: string) => {
    if (parts.push(part) === 4096) text += parts.splice(0).join("");
  };
  let unread = 0;
  const pass = (tag: string, change: number) => {
    if (UNREAD.has(tag)) unread += change;
    if (separatesWords(tag) && !parts.at(-1)?.endsWith(" ")) add(" ");
  };
  readMarkup(markup, {
    open: (tag) => pass(tag, 1),
    close: (tag) => pass(tag, -1),
    text: (part) => unread || add(part),
  });
  return text + parts.join("");
}

export function isInside(element: Element, ...names: string[]): boolean {
  let above = element.parent;
  while (above && !names.includes(above.tag)) above = above.parent;
  return above !== null;
}

/** Finds in one pass which elements match, or stand inside one that does. */
export function within({ elements }: Html, matches: (element: Element) => boolean): (element: Element) => boolean {
  const found = new Uint8Array(elements.length);
  for (const element of elements) {
    if (found[element.parent?.index ?? 0] || matches(element)) found[element.index] = 1;
  }
  return ({ index }) => found[index] === 1;
}

/** An element and all that contain it. */
export function lineage(element: Element | null | undefined): Element[] {
  const found: Element[] = [];
  for (let at = element; at; at = at.parent) found.push(at);
  return found;
}

/** What a reader sees of an element, on one line. */
export function textOf(element: Element, maxLength = Number.POSITIVE_INFINITY): string {
  const parts: string[] = [];
  let room = maxLength;
  const collect = ({ children }: Element) => {
    for (const child of children) {
      if (room-- <= 0) return;
      if (typeof child === "string") {
        parts.push(child.slice(0, room));
        room -= child.length;
      } else if (!UNREAD.has(child.tag) && child.tag !== "noscript") {
        const gap = separatesWords(child.tag) ? " " : "";
        parts.push(gap);
        collect(child);
        parts.push(gap);
      }
    }
  };
  collect(element);
  return oneLine(parts.join(""));
}

/** The text of a heading, a button or the like. It costs little even where markup puts a whole page inside one. */
export const labelOf = (element: Element): string => textOf(element, 4000);

export function oneLine(text: string): string {
  return text.replace(/\s{2,}|[^\S ]/g, " ").trim();
}

export function escapeHtml(text: string): string {
  return /[&<>"]/.test(text)
    ? text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll('"', "&quot;")
    : text;
}

/** What a page's relative addresses are relative to. */
export function baseOf(html: Html, url: URL): URL {
  return URL.parse(withTag(html, "base")[0]?.attributes.href ?? "", url.href) ?? url;
}

export const childrenOf = ({ children }: Element): Element[] => children.filter((child) => typeof child !== "string");

/** Only the first hundred or so, because asking each of very many siblings about all the others would take minutes. */
export function siblingsOf(element: Element): Element[] {
  const nodes = element.parent?.children.slice(0, 200) ?? [];
  return nodes.filter((node): node is Element => typeof node !== "string" && node !== element);
}

const dataTables = new WeakMap<Element, boolean>();

/** Whether a table holds rows of data. Older sites use tables to lay out the whole page. */
export function isDataTable(table: Element): boolean {
  if (table.attributes.role === "table") return true;
  const known = dataTables.get(table);
  if (known !== undefined) return known;
  const rows = childrenOf(table).flatMap((child) => (child.tag === "tr" ? [child] : childrenOf(child)));
  const cells = rows.flatMap(childrenOf);
  const holdsLayout = (element: Element): boolean =>
    childrenOf(element).some((child) => /^(table|h[12]|form|pre)$/.test(child.tag) || holdsLayout(child));
  const hasHeaders = cells.some(({ tag }) => tag === "th");
  const isData =
    table.attributes.role !== "presentation" &&
    (hasHeaders || (rows.length > 1 && cells.length > rows.length && !cells.some(holdsLayout))) &&
    cells.every((cell) => labelOf(cell).length < (hasHeaders ? 3000 : 600));
  dataTables.set(table, isData);
  return isData;
}

/** The heading with which an element opens, if it has no text before that. */
export function firstHeading(element: Element, depth = 3): Element | undefined {
  if (HEADINGS.has(element.tag)) return element;
  const first = element.children.find((child) =>
    typeof child === "string" ? child.trim() : child.children.length > 0 && !UNREAD.has(child.tag),
  );
  return typeof first === "object" && depth > 0 ? firstHeading(first, depth - 1) : undefined;
}

/** Leaves an element with only this text, and with nothing that would hide it. */
export function replaceWithText(element: Element, text: string): void {
  Object.assign(element, { tag: BLOCKS.has(element.tag) ? "div" : "span", attributes: {}, children: [text] });
}
