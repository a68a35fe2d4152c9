import { BLOCKS, childrenOf, type Element, type Html, labelOf, oneLine, UNREAD } from "./html.js";

export type Paragraph = {
  text: string;
  /** The block element that it stands in. */
  element: Element;
  /** Its length, evened out between writing systems. */
  size: number;
  /** The part of it, from 0 to 1, that is the text of links. */
  linked: number;
};

const DENSE_SCRIPT = /[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]/g;

export function sizeOf(text: string): number {
  return text.length + 2 * (text.length - text.replace(DENSE_SCRIPT, "").length);
}

export function allParagraphs({ root, known }: Html): readonly Paragraph[] {
  known.paragraphs ??= paragraphsOf(root, () => false);
  return known.paragraphs;
}

/** The text below an element, cut where a browser would start a new block. */
export function paragraphsOf(root: Element, skip: (element: Element) => boolean): Paragraph[] {
  const paragraphs: Paragraph[] = [];
  let lines: string[] = [];
  let line = "";
  let linkText = "";

  const endLine = () => {
    lines.push(line);
    line = "";
  };

  const finish = (element: Element) => {
    // Most blocks are separated only by indentation.
    if (lines.length > 0 || line.trim()) {
      endLine();
      const text = element.tag === "pre" ? preformatted(lines) : joined(lines);
      const linked = Math.min(1, oneLine(linkText).length / text.length);
      if (text) paragraphs.push({ text, element, size: sizeOf(text), linked });
      lines = [];
    }
    line = "";
    linkText = "";
  };

  const walk = ({ children }: Element, block: Element, inLink: boolean) => {
    const isFlowing = block.tag !== "pre";
    children.forEach((child, index) => {
      if (typeof child === "string") {
        line += child;
        if (inLink) linkText += child;
      } else if (child.tag === "br") {
        endLine();
      } else if (UNREAD.has(child.tag) || (isFlowing && skip(child))) {
        if (BLOCKS.has(child.tag)) finish(block);
      } else if (isFlowing && isMark(child)) {
        line += markText(child, children[index - 1]);
      } else if (child.tag === "sub" && /\d/.test(line.slice(-1)) && /^\d/.test(labelOf(child))) {
        // The binary number 101 with its base is not 1012.
        line += `_${labelOf(child)}`;
      } else if (isFlowing && startsBlock(child)) {
        finish(block);
        walk(child, child, inLink);
        finish(child);
      } else {
        walk(child, block, inLink || isLink(child));
        if (isCell(child) || (isFlowing && standsApart(child, children[index + 1]))) line += " ";
        else if (BLOCKS.has(child.tag)) endLine();
      }
    });
  };

  walk(root, root, false);
  finish(root);
  return paragraphs;
}

const preformatted = (lines: string[]) => lines.join("\n").replace(/\r\n?/g, "\n").replace(/^\n+/, "").trimEnd();

function joined(lines: string[]): string {
  if (lines.length === 1) return oneLine(lines[0] ?? "");
  return lines
    .map(oneLine)
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
}

const isCell = ({ tag }: Element) => tag === "td" || tag === "th";

/** Links or labels that follow each other with no space between them are set apart by a style sheet. */
export function standsApart({ tag, attributes, children }: Element, next: Element | string | undefined): boolean {
  if (typeof next !== "object") return false;
  if (tag === "a" && next.tag === "a") return next.attributes.href !== attributes.href;
  const [end, start] = [children.at(-1), next.children[0]];
  if (typeof end !== "string" || typeof start !== "string") return false;
  return /^[\p{Ll}\d!?][\p{Lu}\p{Sc}]/u.test(end.slice(-1) + start.slice(0, 1));
}

/** A row of data reads as one line, while a cell that lays out a page is a block of its own. */
function startsBlock(element: Element): boolean {
  return BLOCKS.has(element.tag) || (isCell(element) && element.children.length > 4);
}

/** A heading's link to itself, or an address that is spelled out, is content and not navigation. */
function isLink({ tag, attributes, children, parent }: Element): boolean {
  const href = tag === "a" ? attributes.href : undefined;
  if (href === undefined) return false;
  const label = children[0];
  if (href.includes("#") && /^h\d$/.test(parent?.tag ?? "")) return false;
  return !(typeof label === "string" && /^(https?:|www\.)/.test(label));
}

/** A raised figure, or a link to or from a footnote. */
function isMark({ tag, attributes, children }: Element): boolean {
  if (tag === "sup") return children.length < 6;
  if (tag !== "a" || !attributes.href?.includes("#")) return false;
  const { role, class: classes = "" } = attributes;
  const [label] = children;
  return (
    /^doc-(noteref|backlink)$/.test(role ?? "") ||
    /footnote-?(back)?(ref|anchor)|noteref/i.test(classes) ||
    (typeof label === "string" && label.startsWith("↩"))
  );
}

/** Keeps a mark from joining what it follows: 40 with a note is "40[2]", and a million is "10^6". */
function markText(mark: Element, before: Element | string | undefined): string {
  const text = labelOf(mark);
  if (text.startsWith("↩") || mark.attributes.role === "doc-backlink") return "";
  const isNote = [mark, mark.parent, ...childrenOf(mark)].some((element) => element?.tag === "a");
  const preceding = (typeof before === "object" ? labelOf(before) : (before ?? "")).slice(-3);
  if (isNote) return /^[\p{L}\p{N}]{1,4}$/u.test(text) ? `[${text}]` : text;
  if (!/^[-−+]?\d/.test(text)) return text;
  if (/\d$/.test(preceding)) return `^${text}`;
  return /\p{L}{3}$|[.,]$/u.test(preceding) ? `[${text}]` : text;
}
