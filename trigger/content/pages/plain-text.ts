import { oneLine } from "./html.js";
import { type Page, storable } from "./page.js";
import { isoDate, line } from "./values.js";

const MAX_TITLE_LENGTH = 120;

/** Reads a text or Markdown file as a page. */
export function readPlainText(source: string, url: URL, contentType = ""): Page {
  const whole = storable(source.replace(/\r\n?|\f/g, "\n"));
  const isMarkdown =
    /markdown/i.test(contentType) || /\.(md|markdown|mdx)$/i.test(url.pathname) || /^\s*(# \S|---\ntitle:)/.test(whole);
  const frontMatter = (isMarkdown && /^---\n[\w-]+:.{0,4000}?\n---\n/s.exec(whole)?.[0]) || "";
  const field = (name: string) => new RegExp(`^${name}: *["']?(.+?)["']?$`, "m").exec(frontMatter)?.[1];
  const body = whole.slice(frontMatter.length);
  const heading = isMarkdown ? /^# +(.+)/m.exec(body.slice(0, 4000))?.[1] : undefined;
  const text = (isMarkdown ? withoutMarkdown(body) : body).trim();
  const firstLine = oneLine(text.slice(0, 1000).split("\n", 1)[0] ?? "");
  const readsAsTitle = firstLine.length <= MAX_TITLE_LENGTH && /\p{L}/u.test(firstLine) && !/^[[{]/.test(firstLine);

  return {
    kind: "webpage",
    title: line(field("title") ?? (heading ? withoutMarkdown(heading) : readsAsTitle ? firstLine : null)),
    text,
    author: line(field("author")),
    publishedAt: isoDate(field("date")),
    site: url.hostname.replace(/^www\./, ""),
    description: line(field("description")),
    imageUrl: null,
    declaredLanguage: null,
    price: null,
  };
}

/** Removes the marks that would spoil a summary or a search snippet. Fenced code is kept as it is. */
function withoutMarkdown(markdown: string): string {
  const prose = (text: string) =>
    text
      .replace(/!\[[^[\]\n]*\]\([^()\n]*\)|<\/?(?:a|p|br|div|img|h\d|details|summary|picture|source)\b[^<>\n]*>/g, "")
      .replace(/\[([^[\]\n]*)\]\([^()\n]*\)/g, "$1")
      .replace(/^(?:#{1,6} +|> ?|[=-]{3,}$)/gm, "")
      .replace(/`([^`\n]+)`|\*\*([^*\n]+)\*\*|(?<![\w*])\*(\w[^*\n]*)\*(?!\w)/g, "$1$2$3");
  return markdown
    .split(/^```.*$/m)
    .map((part, index) => (index % 2 ? part : prose(part)))
    .join("")
    .replace(/\n{3,}/g, "\n\n");
}
