import { type Element, type Html, labelOf, withTag } from "./html.js";

export const TITLE_SEPARATOR = / (?:[|–—·•»-]|::) /g;

/** A text without what differs between two copies of it: case, spaces and punctuation. */
export const lettersOf = (text: string | null): string => text?.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "") ?? "";

/** Of the names that JSON-LD gives, the first that the page shows. Wikis call a one-line gloss their headline. */
export function shownName(names: (string | null)[], shown: (string | null)[]): string | null {
  const titles = shown.map(lettersOf);
  const given = names.filter((name) => name !== null);
  const [first = null] = given;
  const isShown = (name: string) => titles.some((title) => title.includes(lettersOf(name)));
  // A name that stands only at the end of the title is the site's.
  return first && isShown(first)
    ? first
    : (given.find((name) => titles.some((title) => title.startsWith(lettersOf(name)))) ?? first);
}

/** "Spring among the hives | The Valley Post" is called "Spring among the hives". */
export function withoutSiteName(title: string, heading: string | null, siteNames: string[]): string {
  const bare = (name: string) => lettersOf(name.replace(/\.[a-z.]{2,}$/i, ""));
  const isSite = (part: string) => siteNames.some((name) => bare(name) === bare(part));
  for (const { index, 0: separator } of title.matchAll(TITLE_SEPARATOR)) {
    const [before, after] = [title.slice(0, index), title.slice(index + separator.length)];
    if (isSite(after)) return before;
    if (isSite(before)) return after;
    if (before === heading && before.length > after.length) return before;
  }
  return title;
}

/** The first `<h1>` is often the site's name, so a heading that repeats most of a title comes before it. */
export function headlineOf(html: Html, titles: (string | null)[]): Element | undefined {
  const wanted = titles.map(lettersOf);
  const headings = withTag(html, "h1", "h2", "h3").slice(0, 100);
  const showsTitle = (heading: Element) => {
    const shown = lettersOf(labelOf(heading));
    return wanted.some((title) => shown.length > 0.5 * title.length && title.includes(shown));
  };
  const h1s = headings.filter(({ tag }) => tag === "h1");
  return h1s.find(showsTitle) ?? headings.find(showsTitle) ?? h1s[0];
}
