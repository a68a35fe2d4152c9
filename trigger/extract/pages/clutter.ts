import { type Element, firstHeading, HEADINGS, type Html, lineage, withTag } from "./html.js";
import { headsBox, REPLIES_HEADING } from "./labels.js";
import { allParagraphs, type Paragraph } from "./paragraphs.js";
import { type Suspicion, suspicionsOf } from "./suspects.js";
import { trappingsOf } from "./threads.js";
import { by, weigh } from "./weights.js";

/** What a page says it is. */
export type Genre = "article" | "discussion" | "goods" | "unknown";

/** A page of which less than this share would remain is made of what looked like clutter. */
const LEAST_REMAINDER = { afterComments: 0.3, afterCommentsOnArticle: 0.05, afterFurniture: 0.1, afterForms: 0.6 };
/** Hidden text shorter than this, such as "Please enable JavaScript", is no content even on an empty page. */
const NOTICE_SIZE = 300;

/** More than a headline and a standfirst weigh. */
const STORY_SIZE = 600;

export function mainElement({ elements }: Html): Element | undefined {
  return elements.find(({ tag, attributes }) => tag === "main" || attributes.role === "main");
}

/**
 * The elements that are not content. A suspect that holds most of the text is let off: "sidebar" is as often the
 * name of a layout as of a sidebar. Each round weighs what the last one left, so that a long cookie notice cannot
 * make an article look small.
 */
export function findClutter(html: Html, genre: Genre, headline: Element | undefined): Set<Element> {
  const { root, elements } = html;
  const paragraphs = allParagraphs(html);
  const main = mainElement(html);
  const aroundHeading = new Set(lineage(headline));
  const suspicions = [...suspicionsOf(html)];
  for (const [box, suspicion] of labelledBoxes(paragraphs, headline)) suspicions[box.index] ??= suspicion;
  for (const { index } of trappingsOf(html, paragraphs, genre === "discussion")) suspicions[index] ??= "furniture";
  for (const { index } of lineage(main)) suspicions[index] = null;

  const suspects = elements.filter(({ index }) => suspicions[index]);

  let clutter = new Set<Element>();
  let weight = weigh(html, paragraphs, by.substance, clutter);
  const share = (element: Element) => weight(element) / (weight(root) || 1);
  const dropAll = (found: Element[], leastRemainder = 0) => {
    if (found.length === 0) return;
    const widened = new Set([...clutter, ...found]);
    const remainder = weigh(html, paragraphs, by.substance, widened);
    if (remainder(root) >= leastRemainder * weight(root)) [clutter, weight] = [widened, remainder];
  };
  const drop = (suspicion: Suspicion, isClutter: (suspect: Element) => boolean, leastRemainder = 0) => {
    const found = suspects.filter((suspect) => suspicions[suspect.index] === suspicion && isClutter(suspect));
    dropAll(found, leastRemainder);
  };

  drop("overlay", (suspect) => !aroundHeading.has(suspect) && share(suspect) < 0.95);
  drop("hidden", (suspect) => weight(suspect) < NOTICE_SIZE || share(suspect) < 0.6);
  if (genre !== "discussion") {
    const least = genre === "article" ? LEAST_REMAINDER.afterCommentsOnArticle : LEAST_REMAINDER.afterComments;
    drop("comments", (suspect) => !aroundHeading.has(suspect), least);
  }
  const story = lineage(headline).find(({ tag }) => tag === "article");
  if (genre === "article" && story && weight(story) > STORY_SIZE) {
    // One other article may be this one's body. Several are other stories.
    const others = withTag(html, "article").filter(
      (element) => !aroundHeading.has(element) && !lineage(element).includes(story),
    );
    if (others.length > 1) dropAll(others);
  }
  const isMinor = (suspect: Element) => share(suspect) <= (aroundHeading.has(suspect) ? 0.2 : 0.5);
  // Where the main element holds the headline, a long footer beside it is still a footer.
  const isBesideMain = (suspect: Element) =>
    main !== undefined && aroundHeading.has(main) && weight(main) > 0 && !lineage(suspect).includes(main);
  const isFrame = (suspect: Element) =>
    (suspect.tag === "nav" || (suspect.tag === "footer" && headline !== undefined)) && !aroundHeading.has(suspect);
  drop("landmark", (suspect) => isMinor(suspect) || isBesideMain(suspect) || isFrame(suspect));
  drop("furniture", isMinor, LEAST_REMAINDER.afterFurniture);
  // Some forums wrap every post in a form.
  drop("form", isMinor, LEAST_REMAINDER.afterForms);
  return clutter;
}

/** Boxes that only their headings give away, such as "12 responses" or "Related stories". */
function labelledBoxes(paragraphs: readonly Paragraph[], headline: Element | undefined): [Element, Suspicion][] {
  const aroundHeadline = new Set(lineage(headline));
  // A count of replies may stand above the article too, and then it heads nothing.
  const firstPassage = paragraphs.findIndex(
    (paragraph) => paragraph.element.index > (headline?.index ?? 0) && by.passages(paragraph),
  );
  const boxes: [Element, Suspicion][] = [];
  paragraphs.forEach(({ element, text }, at) => {
    if (at < firstPassage || !HEADINGS.has(element.tag) || !headsBox(text, paragraphs[at + 1]?.text)) return;
    const box = lineage(element).findLast((above) => !aroundHeadline.has(above) && firstHeading(above) === element);
    if (box) boxes.push([box, REPLIES_HEADING.test(text) ? "comments" : "furniture"]);
  });
  return boxes;
}
