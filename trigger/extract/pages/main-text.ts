import { descend, isNamedBody, leadPictures, namedBody, type Weighed, withCompanions } from "./body.js";
import { findClutter, type Genre, mainElement } from "./clutter.js";
import { type Element, type Html, lineage, within } from "./html.js";
import { allParagraphs, type Paragraph, paragraphsOf } from "./paragraphs.js";
import { remarksAmong } from "./remarks.js";
import { illustrates } from "./suspects.js";
import { trimArticle, trimPage } from "./trimming.js";
import { by, weigh } from "./weights.js";

export type MainText = {
  text: string;
  isArticle: boolean;
  /** The elements that hold it, and what within them is no part of it. */
  parts: Element[];
  isLeftOut(element: Element): boolean;
};

/** What is known of a page before its text is looked for. */
export type Hints = { genre: Genre; title: string | null; headline: Element | undefined; base: URL };

/**
 * Finds what a page is there to say: it sets the clutter aside, then descends to the element that holds most of
 * the rest. An article is cut close to its prose. Any other page keeps its links, labels and figures.
 *
 * The shares here, in body.ts and in clutter.ts were chosen on labelled pages. Score a change with
 * tests/bench/extraction.ts.
 */
export function mainText(html: Html, hints: Hints): MainText {
  const { genre, headline } = hints;
  // Many small blogs do not call a post an article, but do name its body.
  const isPost = genre === "unknown" && html.elements.filter(isNamedBody).length === 1;
  const clutter = findClutter(html, isPost ? "article" : genre, headline);
  const page: Weighed = { html, genre, headline, ...weighWithout(clutter, html) };
  const { body, isArticle } = findBody(page, isPost);

  const parts = withCompanions(page, body);
  for (const remark of remarksAmong(clutter, parts)) clutter.delete(remark);
  const found = parts.flatMap((part) => paragraphsOf(part, (element) => clutter.has(element)));
  const kept = isArticle ? trimArticle(found, hints) : trimPage(found);

  const sizeIn = (paragraphs: Paragraph[]) => weigh(html, paragraphs, by.size, new Set());
  const [before, after] = [sizeIn(found), sizeIn(kept)];
  const aroundHeadline = new Set(lineage(headline?.parent));
  const wasTrimmed = (element: Element) => before(element) > 0 && after(element) === 0 && !aroundHeadline.has(element);
  // Captions would break the flow of the text, but belong with their pictures.
  const isLeftOut = (element: Element) => (clutter.has(element) ? !illustrates(element) : wasTrimmed(element));
  const pictures = isArticle ? leadPictures(page, parts, isLeftOut) : [];
  return {
    text: kept.map(({ text }) => text).join("\n\n"),
    isArticle,
    parts: [...pictures, ...parts].sort((one, other) => one.index - other.index),
    isLeftOut,
  };
}

function weighWithout(clutter: ReadonlySet<Element>, html: Html) {
  const isGone = within(html, (element) => clutter.has(element));
  const paragraphs = allParagraphs(html).filter(({ element }) => !isGone(element));
  const weights = (measure: (paragraph: Paragraph) => number) => weigh(html, paragraphs, measure, clutter);
  return {
    paragraphs,
    size: weights(by.size),
    substance: weights(by.substance),
    prose: weights(by.prose),
    passages: weights(by.passages),
  };
}

function findBody(page: Weighed, isPost: boolean): { body: Element; isArticle: boolean } {
  const { html, genre, size, substance, prose, passages } = page;
  const main = mainElement(html);
  const start = main && substance(main) > 0.2 * substance(html.root) ? main : html.root;
  const mostProse = descend(start, prose, 0.7);
  const readsAsArticle = passages(mostProse) > Math.max(600, 0.7 * size(mostProse), 0.4 * size(start));
  // Many sites call every page an article, so that claim needs at least some prose behind it.
  const isArticle =
    genre === "article" ? passages(mostProse) >= 0.1 * size(start) : genre === "unknown" && readsAsArticle;

  const heaviest = isArticle ? mostProse : descend(start, substance, 0.75);
  return { body: isArticle || isPost ? (namedBody(page, heaviest) ?? heaviest) : heaviest, isArticle };
}
