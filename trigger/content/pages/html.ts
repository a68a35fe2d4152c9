import { Parser } from "htmlparser2";

export type Element = {
  tag: string;
  /** Its place in `elements`. */
  index: number;
  attributes: Record<string, string | undefined>;
  parent: Element | null;
  children: (Element | string)[];
  /** The code of a script. */
  source?: string;
};

/** A parsed page. `elements` is in document order, so a parent comes before its children. */
export type Html = { root: Element; elements: Element[]; title: string };

// These two bound the time and memory that any page can cost. Real pages stay far below both.
const MAX_ELEMENTS = 400_000;
const MAX_DEPTH = 400;
const CHUNK_LENGTH = 2048;

export const tags = (names: string): ReadonlySet<string> => new Set(names.split(" "));

/** Elements whose content no reader sees as text. */
export const UNREAD = tags(
  "title script style template svg iframe object canvas audio video select textarea rt rp annotation",
);
export const BLOCKS = tags(
  "address article aside blockquote body caption center dd details dialog div dl dt fieldset figcaption figure footer form " +
    "h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol p pre section summary table tbody tfoot thead tr ul",
);

/** Parses a page into a tree of plain objects, which is many times cheaper to build and walk than a DOM. */
export function parseHtml(markup: string): Html {
  const root: Element = { tag: "body", index: 0, attributes: {}, parent: null, children: [] };
  const elements = [root];
  let open = root;
  let depth = 0;
  const parser = new Parser({
    onopentag(tag, attributes) {
      const element: Element = { tag, index: elements.length, attributes, parent: open, children: [] };
      open.children.push(element);
      elements.push(element);
      open = element;
      depth++;
    },
    onclosetag() {
      open = open.parent ?? root;
      depth--;
    },
    ontext(text) {
      const last = open.children.length - 1;
      if (open.tag === "script") open.source = (open.source ?? "") + text;
      else if (typeof open.children[last] === "string") open.children[last] += text;
      else open.children.push(text);
    },
  });

  for (let start = 0; start < markup.length && elements.length < MAX_ELEMENTS; ) {
    const nextTag = markup.indexOf("<", start + CHUNK_LENGTH);
    const end = nextTag < 0 ? markup.length : nextTag;
    parser.write(markup.slice(start, end));
    start = end;
    if (depth > MAX_DEPTH) {
      // Closing everything keeps the rest of the text, and loses only its nesting.
      parser.end();
      parser.reset();
    }
  }
  parser.end();

  const title = elements.find((element) => element.tag === "title" && !isInside(element, "svg"));
  return { root, elements, title: title ? textOf(title) : "" };
}

export function isInside(element: Element, tag: string): boolean {
  return lineage(element.parent).some((above) => above.tag === tag);
}

/** An element and all that contain it. */
export function lineage(element: Element | null | undefined): Element[] {
  const found: Element[] = [];
  for (let at = element; at; at = at.parent) found.push(at);
  return found;
}

/** What a reader sees of an element, on one line. */
export function textOf(element: Element): string {
  const parts: string[] = [];
  const collect = ({ children }: Element) => {
    for (const child of children) {
      if (typeof child === "string") parts.push(child);
      else if (!UNREAD.has(child.tag) && child.tag !== "noscript") {
        const gap = BLOCKS.has(child.tag) || child.tag === "br" ? " " : "";
        parts.push(gap);
        collect(child);
        parts.push(gap);
      }
    }
  };
  collect(element);
  return oneLine(parts.join(""));
}

export function oneLine(text: string): string {
  return text.replace(/\s{2,}|[^\S ]/g, " ").trim();
}
