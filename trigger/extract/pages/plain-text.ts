import { stripVTControlCharacters } from "node:util";
import { escapeHtml, oneLine, parseHtml } from "./html.js";
import { markdownAsHtml } from "./markdown.js";
import { BLANK_PAGE, type Page, storable } from "./page.js";
import { isoDate, line } from "./values.js";
import { readWholeDocument } from "./whole-document.js";

const MAX_TITLE_LENGTH = 120;
/** Tidying costs memory for each mark that it takes out, so a longer file is kept as it is. */
const MAX_TIDIED_LENGTH = 2_000_000;

/** Of lines and table cells, each of which takes some kilobytes of memory on its way to HTML. */
const MAX_MARKDOWN_PARTS = 100_000;
const countParts = (markdown: string) => markdown.match(/\n+|\|/g)?.length ?? 0;

/** As HTML a text can be five times its size, which past this would take most of a worker's memory. */
const MAX_READER_LENGTH = 4_000_000;

/** Reads a text or Markdown file as a page. */
export function readPlainText(source: string, url: URL, contentType = ""): Page {
  const lines = source.replace(/\r\n?|\f/g, "\n");
  const isTidied = lines.length <= MAX_TIDIED_LENGTH;
  const whole = storable(isTidied ? tidy(lines) : lines);
  const isMarkdown =
    /markdown/i.test(contentType) || /\.(md|markdown|mdx)$/i.test(url.pathname) || /^\s*(# \S|---\ntitle:)/.test(whole);
  const frontMatter = (isMarkdown && /^---\n[\w-]+:.{0,4000}?\n---\n/s.exec(whole)?.[0]) || "";
  const field = (name: string) => new RegExp(`^${name}: *["']?(.+?)["']?$`, "m").exec(frontMatter)?.[1];
  const body = whole.slice(frontMatter.length);
  const content =
    isMarkdown && isTidied && countParts(body) <= MAX_MARKDOWN_PARTS
      ? readWholeDocument(parseHtml(markdownAsHtml(body)), url)
      : null;
  const text = content?.text ?? body.trim();

  return {
    ...BLANK_PAGE,
    title: line(field("title") ?? content?.title ?? titleIn(text, url)),
    text,
    html: content?.html ?? startAsHtml(text) ?? textAsHtml(text),
    embedded: content?.embedded ?? BLANK_PAGE.embedded,
    author: line(field("author")),
    publishedAt: isoDate(field("date")),
    site: url.hostname.replace(/^www\./, ""),
    description: line(field("description")),
  };
}

/** The first line. An upload's name is a better title than the start of a sentence, so there the line must stand alone. */
function titleIn(text: string, url: URL): string | null {
  const opening = text.slice(0, 1000);
  if (!url.host && !/^[^\n]*[^\s.,:;!?]\n(\n|[=-]{3})/.test(opening)) return null;
  const firstLine = oneLine(opening.split("\n", 1)[0] ?? "");
  return firstLine.length <= MAX_TITLE_LENGTH && /\p{L}/u.test(firstLine) && !/^[[{]/.test(firstLine)
    ? firstLine
    : null;
}

/** Text with no markup of its own, for the reader. */
export function textAsHtml(text: string): string {
  const escaped = escapeHtml(text.trim());
  return escaped && `<p>${escaped.replace(/\n{2,}/g, "</p><p>").replaceAll("\n", "<br>")}</p>`;
}

/** What the reader shows of a text that is too long for it, or null if the text is not. */
export function startAsHtml(text: string): string | null {
  if (text.length <= MAX_READER_LENGTH) return null;
  return textAsHtml(
    `${text.slice(0, MAX_READER_LENGTH).toWellFormed()}\n\nThe rest is too long to show here. It is in the original.`,
  );
}

/** Removes what an editor or a terminal leaves unseen: colour codes, no-break spaces and spaces at a line's end. */
function tidy(text: string): string {
  return stripVTControlCharacters(text)
    .replaceAll("\u00a0", " ")
    .replace(/(?<![ \t])[ \t]+$/gm, "");
}
