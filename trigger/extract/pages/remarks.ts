// `<aside>` is the tag of a sidebar, and also of a manual's warning. Where it stands tells which.
import { leadsAway } from "./body.js";
import { childrenOf, type Element, labelOf, lineage, siblingsOf, tags } from "./html.js";
import { headsBox, POINTER } from "./labels.js";
import { paragraphsOf } from "./paragraphs.js";
import { isPlainAside } from "./suspects.js";
import { lettersOf } from "./title.js";

const RUNNING_TEXT = tags("p pre ol ul dl blockquote table");
/** With more of its text in links, an aside is there to lead elsewhere. */
const MOST_LINKED = 0.5;
/** Each is compared with the whole text. */
const MOST_REMARKS = 500;

/**
 * The asides among `clutter` that are part of the text in `parts`: its warnings, notes and boxes of facts. One that
 * stands in the running text is kept, unless something shows it to be a teaser, a form or a quotation from that text.
 */
export function remarksAmong(clutter: ReadonlySet<Element>, parts: Element[]): Element[] {
  const isInParts = (aside: Element) => lineage(aside.parent).some((above) => parts.includes(above));
  const asides = [...clutter]
    .filter((element) => isPlainAside(element) && isInParts(element) && standsInText(element))
    .slice(0, MOST_REMARKS);
  if (asides.length === 0) return [];

  const paragraphsIn = (root: Element) => paragraphsOf(root, (element) => clutter.has(element));
  const around = parts.flatMap(paragraphsIn).map(({ text }) => lettersOf(text));
  const isQuoted = (text: string) => text.length > 40 && around.some((other) => other.includes(text.slice(0, 40)));
  return asides.filter((aside) => {
    const paragraphs = paragraphsIn(aside);
    const [first, second] = paragraphs;
    if (first && (headsBox(first.text, second?.text) || POINTER.test(first.text))) return false;
    const size = paragraphs.reduce((sum, { size }) => sum + size, 0);
    const inLinks = paragraphs.reduce((sum, { size, linked }) => sum + size * linked, 0);
    const isTeaser =
      inLinks > MOST_LINKED * size ||
      paragraphs.some(({ element, linked }) => /^h\d$/.test(element.tag) && linked > 0.8);
    return !isTeaser && !holdsControl(aside) && !paragraphs.slice(0, 3).some(({ text }) => isQuoted(lettersOf(text)));
  });
}

/** Whether paragraphs or the like stand beside an element, or beside the wrappers that hold only it. */
function standsInText(element: Element): boolean {
  const siblings = siblingsOf(element);
  if (siblings.length === 0) return element.parent !== null && standsInText(element.parent);
  const isText = (other: Element) => RUNNING_TEXT.has(other.tag) && labelOf(other) !== "";
  if (siblings.some(isText)) return true;
  // Where each paragraph has a wrapper, the text is on both sides. A sidebar has it on one.
  const wrapped = siblings.filter((other) => other.tag !== "aside" && childrenOf(other).some(isText));
  return wrapped.some(({ index }) => index < element.index) && wrapped.some(({ index }) => index > element.index);
}

/** A form, or a link with no words: a teaser's picture, or one that is laid over a whole card. */
function holdsControl(element: Element): boolean {
  const isWordlessLink = (link: Element) => leadsAway(link) && !labelOf(link);
  return childrenOf(element).some(
    (child) => child.tag === "form" || child.tag === "input" || isWordlessLink(child) || holdsControl(child),
  );
}
