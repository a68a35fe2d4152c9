// A formula's meaning is in its layout, so its characters alone say something else: ¾ would be "34". Each is written
// on one line instead, as people type it: 3/4, 10^5, √(2h).
import { childrenOf, type Element, type Html, oneLine, replaceWithText, textOf, withTag } from "./html.js";

/** MathML's invisible operators, such as "times" between two letters. */
const INVISIBLE = /[\u2061-\u2064]/g;
/** Letters in a mathematical font, which nobody would type in a search. */
const STYLED = /[\u{1d400}-\u{1d7ff}\u210e]/gu;
/** Marks the end of a raised or lowered part, or of a denominator. It becomes a space if a letter or a digit follows. */
const END = "\u200b";
/** How many wrappers a library may put around the MathML, to hide it and show a drawing in its place. */
const MOST_WRAPPERS = 3;

/** Puts plain text in the place of each of the page's formulas. */
export function spellFormulas(html: Html): void {
  for (const parent of new Set(
    withTag(html, "script")
      .filter(isSource)
      .map(({ parent }) => parent),
  )) {
    spellScripts(parent?.children ?? []);
  }
  // MathJax 3 and later may give only a drawing.
  for (const container of withTag(html, "mjx-container")) {
    if (!childrenOf(container).some(({ tag }) => tag === "mjx-assistive-mml")) spell(container, container);
  }
  for (const math of withTag(html, "math", "m:math", "mml:math")) spell(math, holderOf(math));

  // Wikis set a fraction by style, and give its signs to screen readers only. Without them, 1¾ would be "13⁄4".
  for (const span of withTag(html, "span")) {
    const [sign, more] = span.children;
    if ((sign === "+" || sign === "/") && !more && span.attributes.class === "sr-only") replaceWithText(span, sign);
  }
}

function spell(formula: Element, holder: Element): void {
  const { alttext, "aria-label": label, display } = formula.attributes;
  const text = oneLine(
    linear(formula)
      .replace(INVISIBLE, "")
      .replace(STYLED, (letter) => letter.normalize("NFKC"))
      .replace(/\u200b+(?=[\p{L}\p{N}])/gu, " ")
      .replaceAll(END, "")
      .replaceAll("( ", "("),
  );
  const gap = display === "block" || display === "true" ? " " : "";
  replaceWithText(holder, gap + (text || alttext || label || "") + gap);
}

const isSource = ({ tag, attributes }: Element) => tag === "script" && attributes.type?.startsWith("math/tex");

/** MathJax 2 keeps the source in a script, after a preview and, once it has run, a drawing. */
function spellScripts(siblings: Element["children"]): void {
  for (const [at, script] of siblings.entries()) {
    if (typeof script === "string" || !isSource(script)) continue;
    for (const before of siblings.slice(Math.max(0, at - 2), at)) {
      if (typeof before === "object" && before.attributes.class?.includes("MathJax")) replaceWithText(before, "");
    }
    replaceWithText(script, script.source.replace(/^% <!\[CDATA\[|%\]\]>$/g, ""));
  }
}

/** The outermost element that holds nothing but this formula, and drawings of it that are hidden from screen readers. */
function holderOf(math: Element): Element {
  let holder = math;
  for (let level = 0; level < MOST_WRAPPERS; level++) {
    const { parent } = holder;
    const isOfFormula = (child: Element | string) =>
      typeof child === "string" ? !child.trim() : child === holder || child.attributes["aria-hidden"] === "true";
    if (!parent || !/^(span|div|mjx-.*)$/.test(parent.tag) || !parent.children.every(isOfFormula)) break;
    holder = parent;
  }
  return holder;
}

/** MathJax's drawings, in HTML and in SVG, name their parts as MathML does. */
const nameOf = ({ tag, attributes }: Element) => attributes["data-mml-node"] ?? tag.replace(/^mjx-|^\w+:/, "");

/** They give each character by its number. */
function glyphOf({ attributes }: Element): string {
  const code = attributes["data-c"] ?? /\bmjx-c([\dA-F]{2,5})\b/.exec(attributes.class ?? "")?.[1] ?? "";
  return /^[\dA-F]{2,5}$/.test(code) ? String.fromCodePoint(Number.parseInt(code, 16)) : "";
}

/** In brackets, unless it is one number, one word or one sign. */
function grouped(part = ""): string {
  const text = part.trim().replace(/\u200b+$/, "");
  return /^([-−]?[\d.,]+|\p{L}+|.?|\([^()]*\))$/u.test(text) ? text : `(${text})`;
}

function linear(element: Element): string {
  const name = nameOf(element);
  if (/^(annotation|annotation-xml|mphantom|defs|title)$/.test(name)) return "";
  if (/^(mi|mn|mo|ms|mtext)$/.test(name) && childrenOf(element).length === 0) {
    const text = textOf(element);
    return name === "mtext" || /^([=<>≤≥≈≠→]|\p{L}{2,})$/u.test(text) ? ` ${text} ` : text;
  }
  const parts = childrenOf(element).map(linear);
  const [first = "", second = "", third = ""] = parts.slice(0, 3).map(grouped);
  switch (name) {
    case "mfrac":
    case "frac":
      if (parts.length === 1) return parts.join("");
      // The space keeps 2¾ from being 23/4. With no line between them, the two are a binomial coefficient.
      return /^0\D*$/.test(element.attributes.linethickness ?? "")
        ? `${first}, ${second}`
        : ` ${first}/${second}${END}`;
    case "msup":
    case "mover":
      return /^[′″‴°]+$/.test(second) ? `${first}${second}` : `${first}^${second}${END}`;
    case "msub":
    case "munder":
      return `${first}_${second}${END}`;
    case "msubsup":
    case "munderover":
      return `${first}${second && `_${second}`}${third && `^${third}`}${END}`;
    case "msqrt":
      // A drawing has the sign among its parts.
      return `√${grouped(parts.join("").replace(element.tag === name ? "" : "√", ""))}${END}`;
    case "mroot":
      return `${first}^(1/${second})`;
    case "mfenced": {
      const { open = "(", close = ")", separators = "," } = element.attributes;
      return open + parts.join(separators.slice(0, 1)) + close;
    }
    case "mtable":
      return parts.join("; ");
    case "mmultiscripts":
    case "mtr":
      return parts.join(" ");
    default:
      return glyphOf(element) || (parts.length > 0 ? parts.join("") : textOf(element));
  }
}
