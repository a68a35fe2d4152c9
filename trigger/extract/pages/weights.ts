import type { Element, Html } from "./html.js";
import type { Paragraph } from "./paragraphs.js";

/** How much of something an element holds, its descendants included. */
export type Weights = (element: Element) => number;

/** About the length of a menu entry or a button's label. */
const LABEL_SIZE = 15;
/** About the length of two short sentences. */
export const PASSAGE_SIZE = 120;

/** Ways to weigh a paragraph, from the most lenient to the strictest. */
export const by = {
  size: ({ size }: Paragraph) => size,
  /** Links and labels count for a little, because a listing consists of nothing else. */
  substance: (paragraph: Paragraph): number => by.prose(paragraph) + 0.15 * paragraph.size,
  prose: ({ size, linked }: Paragraph) => (linked > 0.5 ? 0 : Math.max(0, size * (1 - linked) - LABEL_SIZE)),
  passages: ({ size, linked }: Paragraph) => (linked < 0.5 && size > PASSAGE_SIZE ? size : 0),
};

/** Weighs every element of a page in one pass, as if those in `without` were not there. */
export function weigh(
  { elements }: Html,
  paragraphs: readonly Paragraph[],
  measure: (paragraph: Paragraph) => number,
  without: ReadonlySet<Element>,
): Weights {
  const sums = new Float64Array(elements.length);
  const weight: Weights = ({ index }) => sums[index] ?? 0;
  for (const paragraph of paragraphs) sums[paragraph.element.index] = weight(paragraph.element) + measure(paragraph);
  for (let index = elements.length - 1; index > 0; index--) {
    // Most elements weigh nothing, and a page is weighed a dozen times.
    const element = sums[index] ? elements[index] : undefined;
    if (!element?.parent) continue;
    if (without.has(element)) sums[index] = 0;
    else sums[element.parent.index] = weight(element.parent) + weight(element);
  }
  return weight;
}
