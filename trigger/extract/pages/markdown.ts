import type MarkdownIt from "markdown-it";
import { requireExternal } from "../external-packages.js";
import { escapeHtml } from "./html.js";

/** The tags that writers mean as markup in a sentence. Any other is text, as in List<String> or "the <title> tag". */
const INLINE_MARKUP =
  /^<(!--|\/?(a|b|br|code|del|details|div|em|font|i|img|ins|kbd|li|mark|ol|p|picture|s|small|source|span|strong|sub|summary|sup|u|ul)[\s/>])/i;

/** CommonMark, with tables. The result is not yet safe to show. */
export function markdownAsHtml(source: string): string {
  const Markdown: typeof MarkdownIt = requireExternal("markdown-it");
  const markdown = new Markdown({ html: true, linkify: true });
  // Or a name such as notes.md would become a link to Moldova.
  markdown.linkify.set({ fuzzyLink: false });
  markdown.renderer.rules.html_inline = (tokens, index) => {
    const tag = tokens[index]?.content ?? "";
    return INLINE_MARKUP.test(tag) ? tag : escapeHtml(tag);
  };
  return markdown.render(source);
}
