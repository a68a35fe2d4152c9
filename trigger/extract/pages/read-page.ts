import { articleHtml } from "./article-html.js";
import type { Genre } from "./clutter.js";
import { baseOf, type Html, parseHtml } from "./html.js";
import { mainText } from "./main-text.js";
import { readMetadata } from "./metadata.js";
import { type Page, type PageKind, storable } from "./page.js";
import { paragraphsOf } from "./paragraphs.js";
import { coverAmong } from "./pictures.js";
import { startAsHtml, textAsHtml } from "./plain-text.js";
import { simplify } from "./simplify.js";
import { lettersOf } from "./title.js";

type Content = Pick<Page, "text" | "html">;

const GENRES: Record<PageKind, Genre> = {
  article: "article",
  product: "goods",
  book: "goods",
  video: "unknown",
  webpage: "unknown",
};

export type PageOptions = {
  /** Overrules the kind that a page seems to be. */
  as?: PageKind;
  /** A browser has saved the page, after its scripts had run. */
  isSavedCopy?: boolean;
};

/** Everything that Intake keeps of a web page. */
export function readPage(html: Html, url: URL, { as: forcedKind, isSavedCopy = false }: PageOptions = {}): Page {
  const embedded = simplify(html, { isSavedCopy });
  const { isDiscussion, blurb, statedBody, headline, ...metadata } = readMetadata(html, url, forcedKind);
  const genre = isDiscussion ? "discussion" : GENRES[metadata.kind];
  const base = baseOf(html, url);
  const main = mainText(html, { genre, title: metadata.title, headline, base });
  const start = startAsHtml(main.text);
  const article = start ? { html: start, pictures: new Map() } : articleHtml(html, main, base);
  const kind = forcedKind ?? (metadata.kind === "webpage" && main.isArticle ? "article" : metadata.kind);

  let content: Content = { text: storable(main.text), html: storable(article.html) };
  if (statedBody) content = withStatedBody(content, statedBody, isDiscussion);
  if (blurb && !says(content.text, blurb)) content = joinContent(content, plain(blurb));
  if (!content.text) content = joinContent(content, plain(metadata.description ?? ""));
  return { ...metadata, ...content, embedded, kind, imageUrl: metadata.imageUrl ?? coverAmong(article.pictures) };
}

export function joinContent(first: Content, second: Content): Content {
  return { text: `${first.text}\n\n${second.text}`.trim(), html: first.html + second.html };
}

const plain = (text: string): Content => ({ text, html: textAsHtml(text) });

/** Whether a text holds the start of a passage. */
function says(text: string, passage: string): boolean {
  return lettersOf(text.slice(0, 100_000)).includes(lettersOf(passage.slice(0, 200)).slice(0, 60));
}

/** The page's own text has more structure, so what JSON-LD states is used only where the page lacks most of it. */
function withStatedBody(shown: Content, statedBody: string, isDiscussion: boolean): Content {
  if (!isDiscussion && shown.text.length > statedBody.length) {
    const middle = statedBody.slice(statedBody.length / 2);
    if (shown.text.length > 1500 || says(shown.text, middle)) return shown;
  }
  const { root } = parseHtml(
    /<\/\w|<br/.test(statedBody) ? statedBody : statedBody.replaceAll("<", "&lt;").replace(/\n+/g, "<p>"),
  );
  const stated = storable(
    paragraphsOf(root, () => false)
      .map(({ text }) => text)
      .join("\n\n"),
  );
  const samples = [0, 0.2, 0.4, 0.6, 0.8].map((share) => stated.slice(share * stated.length));
  const sampled = samples.filter((sample) => says(shown.text, sample)).length;
  if (isDiscussion) return sampled > 0 ? shown : joinContent(plain(stated), shown);
  const isFuller =
    stated.length > 1.5 * shown.text.length || (sampled === 0 && stated.length > 0.5 * shown.text.length);
  return isFuller && sampled < samples.length - 1 ? plain(stated) : shown;
}
