import { isOneOfPosts } from "./body.js";
import { BLOCKS, type Element, escapeHtml, type Html, isDataTable, tags, UNREAD } from "./html.js";
import type { MainText } from "./main-text.js";
import { standsApart } from "./paragraphs.js";
import { pictureOf } from "./pictures.js";

/** Blocks whose text needs no paragraph around it. */
const TEXT_BLOCKS = tags("p h2 h3 h4 h5 h6 li dt dd caption figcaption th td");
const GROUPS = tags("ul ol dl blockquote figure table thead tbody tfoot tr");
const TABLE_PARTS = tags("table caption thead tbody tfoot tr th td");
const MARKS = tags("code kbd em strong sub sup del ins mark q");
const RENAMED = new Map(
  Object.entries({
    h1: "h2",
    b: "strong",
    i: "em",
    cite: "em",
    s: "del",
    strike: "del",
    tt: "code",
    samp: "code",
    menu: "ul",
  }),
);
const COUNTS: Record<string, string[]> = {
  ol: ["start"],
  li: ["value"],
  td: ["colspan", "rowspan"],
  th: ["colspan", "rowspan"],
};

/** The main text as plain HTML: its structure, links and pictures, with none of the site's layout. */
export function articleHtml(
  html: Html,
  { parts, isLeftOut }: MainText,
  base: URL,
): { html: string; pictures: Map<string, Element> } {
  const holdsBlocks = blockHolders(html);
  const pictures = new Map<string, Element>();
  const innerLinks = html.elements.filter(({ attributes }) => attributes.href?.startsWith("#"));
  const linkedIds = new Set(innerLinks.map(({ attributes }) => attributes.href?.slice(1)));
  const writtenIds = new Set<string>();
  let pictureJustWritten: string | undefined;

  const idOf = ({ tag, attributes }: Element) => {
    const id = escapeHtml(attributes.id ?? (tag === "a" ? attributes.name : "") ?? "");
    if (!id || !linkedIds.has(id) || writtenIds.has(id)) return "";
    writtenIds.add(id);
    return ` id="${id}"`;
  };

  const picture = (element: Element) => {
    const url = pictureOf(element, base);
    // With no words between them, the two are one picture, for different screens or for readers without scripts.
    if (!url || url === pictureJustWritten) return "";
    pictureJustWritten = url;
    pictures.set(url, element);
    return `<img src="${escapeHtml(url)}" alt="${escapeHtml(element.attributes.alt ?? "")}">`;
  };

  const link = (element: Element, content: string) => {
    const { href } = element.attributes;
    const target = href?.startsWith("#") ? href : href && URL.parse(href, base.href)?.href;
    const id = idOf(element);
    if (!target || !/^(https?:|mailto:|#.)/.test(target) || !content.trim())
      return id ? `<a${id}></a>${content}` : content;
    // A sign such as ¶ that links a heading to itself.
    if (/^h\d$/.test(element.parent?.tag ?? "") && /^\s*[#¶§🔗]\s*$/u.test(content)) return "";
    return `<a href="${escapeHtml(target)}"${id}>${content}</a>`;
  };

  const inline = (element: Element): string => {
    if (element.tag === "br") return "<br>";
    if (element.tag === "img") return picture(element);
    const tag = RENAMED.get(element.tag) ?? element.tag;
    const content = picture(element) + contentOf(element, false);
    if (tag === "a") return link(element, content);
    const id = idOf(element);
    if (MARKS.has(tag) && content.trim()) return `<${tag}${id}>${content}</${tag}>`;
    return id ? `<a${id}></a>${content}` : content;
  };

  const block = (element: Element, outerLink?: Element): string => {
    if (element.tag === "hr") return "<hr>";
    if (element.tag === "pre")
      return `<pre><code>${escapeHtml(codeOf(element).replace(/^\n+/, "").trimEnd())}</code></pre>`;
    const tag = blockTag(element, holdsBlocks[element.index] === 1);
    const id = idOf(element);
    const content = contentOf(element, !TEXT_BLOCKS.has(tag), element.tag === "a" ? element : outerLink).trim();
    // An empty cell holds its column's place.
    if (!content && tag !== "td" && tag !== "th") return "";
    if (tag) return `<${tag}${id}${countsOf(element)}>${content}</${tag}>`;
    const line = isOneOfPosts(element) && !content.startsWith("<hr>") ? "<hr>" : "";
    return line + (id && `<a${id}></a>`) + content;
  };

  /** A link around blocks, as on a card, is put around each run of text in them. */
  const contentOf = ({ children }: Element, needsParagraphs: boolean, outerLink?: Element): string => {
    let written = "";
    let run = "";
    const endRun = () => {
      const text = outerLink && !run.includes("<a ") ? link(outerLink, run) : run;
      if (!needsParagraphs) written += text;
      else if (/[^\s]/.test(text.replaceAll("<br>", ""))) written += `<p>${text.trim()}</p>`;
      run = "";
    };
    children.forEach((child, index) => {
      if (typeof child === "string" && pictureJustWritten && child.trim()) pictureJustWritten = undefined;
      if (typeof child === "string") run += escapeHtml(child.replace(/\s{2,}|[\t\r\n]/g, " "));
      else if (UNREAD.has(child.tag) || isLeftOut(child)) run += BLOCKS.has(child.tag) ? " " : "";
      else if (BLOCKS.has(child.tag) || TABLE_PARTS.has(child.tag) || holdsBlocks[child.index]) {
        endRun();
        written += block(child, outerLink);
      } else run += inline(child) + (standsApart(child, children[index + 1]) ? " " : "");
    });
    endRun();
    return written;
  };

  const written = parts
    .map((part) => (part.tag === "img" ? picture(part) : block(part)))
    .join("")
    .replace(/^<hr>/, "");
  // A link to a place that was left out leads to the page itself.
  const page = escapeHtml(base.href.split("#")[0] ?? "");
  return {
    html: written.replace(/<a href="#([^"]*)"/g, (link, id) => (writtenIds.has(id) ? link : `<a href="${page}#${id}"`)),
    pictures,
  };
}

/** For each element, by its index, 1 if there is a block within it. */
function blockHolders({ elements }: Html): Uint8Array {
  const holdsBlocks = new Uint8Array(elements.length);
  for (const { tag, index, parent } of elements.toReversed()) {
    if (parent && (holdsBlocks[index] || BLOCKS.has(tag))) holdsBlocks[parent.index] = 1;
  }
  return holdsBlocks;
}

/** The tag that a block keeps, or "" for one that only lays out the page. */
function blockTag(element: Element, holdsBlocks: boolean): string {
  const tag = RENAMED.get(element.tag) ?? element.tag;
  if (TABLE_PARTS.has(tag)) {
    let table: Element | null = element;
    while (table && table.tag !== "table") table = table.parent;
    return table && isDataTable(table) ? tag : "";
  }
  if (tag === "summary") return "h4";
  if (tag === "p" && holdsBlocks) return "";
  return TEXT_BLOCKS.has(tag) || GROUPS.has(tag) ? tag : "";
}

function countsOf({ tag, attributes }: Element): string {
  const names = COUNTS[tag]?.filter((name) => /^\d{1,4}$/.test(attributes[name] ?? "")) ?? [];
  return names.map((name) => ` ${name}="${attributes[name]}"`).join("");
}

function codeOf({ children }: Element): string {
  const parts = children.map((child) => {
    if (typeof child === "string") return child.replace(/\r\n?/g, "\n");
    if (UNREAD.has(child.tag) || child.tag === "button") return "";
    const code = codeOf(child);
    return child.tag === "br" || (BLOCKS.has(child.tag) && !code.endsWith("\n")) ? `${code}\n` : code;
  });
  return parts.join("");
}
