import { childrenOf, type Element, HEADINGS, type Html, labelOf, lineage } from "./html.js";
import { alternatives } from "./phrases.js";

const BY = alternatives(`
  (?:(?:written|posted|published|story|words|text|reporting) )?by, author, (?:geschrieben |verfasst |veröffentlicht )?von, autor(?:in|a|e)?,
  (?:écrit |publié |rédigé )?par, auteur, (?:escrito |publicado )?por, (?:scritto da|di), (?:geschreven )?door, av, yazar, oleh, автор`);
const LEAD_IN = new RegExp(`^(?:(?:${BY})(?: ?: ?| )|(?:作者|著者|文)[：:／/] ?)`, "iu");
/** Where a byline goes on to the date, or to the author's job. */
const AFTER_NAME =
  /\s*(?:[|•·/(\d@—–]| - | (?:on|in|am|le|el|em|il|op) |\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|updated|published|posted|last)\b|,? (?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? \d).*/is;
const NAME_WORD = /^[\p{Lu}\p{Lo}]|^(and|und|et|y|e|&|van|von|de[lrn]?|da|di|la)$/u;
const BYLINE_NAME = /byline|author|autor|auteur|(?:^|[\s_-])(?:writer|posted-?by)/i;
const ELSEWHERE = /comment|related|recommend|teaser|widget_|footer|caption|credit|review|testimonial/i;
/** How many elements before and after the headline a byline is looked for. */
const REACH = { before: 25, after: 120 };

/** The author's name as the page shows it, near the headline. */
export function bylineOf({ elements }: Html, headline: Element | undefined): string | null {
  if (!headline) return null;
  const aroundHeadline = new Set(lineage(headline));
  const isOfThisPage = (element: Element) =>
    !aroundHeadline.has(element) &&
    lineage(element).every(
      (above) =>
        aroundHeadline.has(above) ||
        !(/^(nav|figure|blockquote|article)$/.test(above.tag) || ELSEWHERE.test(above.attributes.class ?? "")),
    );
  const near = [
    ...elements.slice(headline.index + 1, headline.index + REACH.after),
    ...elements.slice(Math.max(0, headline.index - REACH.before), headline.index),
  ];
  for (const element of near) {
    const [start] = element.children;
    const isMarked = isMarkedAsAuthor(element);
    const saysBy =
      !HEADINGS.has(element.tag) && typeof start === "string" && LEAD_IN.test(start.slice(0, 200).trimStart());
    if (!(isMarked || saysBy) || !isOfThisPage(element)) continue;
    const name = nameIn(element, isMarked);
    if (name) return name;
  }
  return null;
}

const isMarkedAsAuthor = ({ attributes: { class: classes = "", id = "", href = "" } }: Element) =>
  BYLINE_NAME.test(`${classes} ${id}`) || /\/(?:authors?|autor(?:en|es)?|auteurs?)\/./.test(href);

function nameIn(element: Element, isMarked: boolean): string | null {
  const text = labelOf(element);
  if (text.length > 150) return null;
  const inner = childrenOf(element)
    .filter(isMarkedAsAuthor)
    .flatMap((child) => nameIn(child, true) ?? []);
  // Several links are several authors. Anything else after the name is a job or a degree.
  if (inner.length > 0)
    return [...new Set(inner)].slice(0, childrenOf(element).filter(({ tag }) => tag === "a").length || 1).join(", ");

  const name = text
    .replace(LEAD_IN, "")
    .replace(AFTER_NAME, "")
    .replace(/[,;:\s]+$/, "");
  const words = name.split(/,? /);
  if (!/\p{L}.*\p{L}/u.test(name) || words.length > 10 || LEAD_IN.test(`${name} `)) return null;
  // "By train" is no byline, so one word is a name only where the markup or the script says so.
  if (words.length === 1) return isMarked || childrenOf(element).length > 0 || /\p{Lo}/u.test(name) ? name : null;
  return words.every((word) => NAME_WORD.test(word)) ? name : null;
}
