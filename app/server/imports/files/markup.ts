// Other programs keep what they took from a page as they found it, with its tags and character references.
import { DomUtils, parseDocument } from "htmlparser2";
import { quotation } from "./values.js";

/** Far more than an item keeps of a title or a note. It bounds the work on one that is all markup. */
const MAX_LENGTH = 100_000;
const INLINE_TAG = /<\/?(?:a|b|cite|code|em|i|span|strong|u)(?:\s[^<>]*)?>/gi;
const BREAKING_TAG = /<\/?(?:blockquote|br|div|li|ol|p|ul)(?:\s[^<>]*)?\/?>/gi;
const LINK = /<a\s[^<>]*?href=["']([^"'<>]+)["'][^<>]*>([^<]*)<\/a>/gi;
const QUOTE = /<blockquote(?:\s[^<>]*)?>((?:(?!<\/?blockquote).)*)<\/blockquote>/gis;

/** "The keeper&#39;s year" reads "The keeper's year". Only whole references count, so "?a=1&copy=2" stays. */
export function withoutReferences(text: string): string {
  if (text.length > MAX_LENGTH) return text;
  return text.replace(/&#?\w{2,30};/g, (reference) => {
    const decoded = DomUtils.textContent(parseDocument(reference));
    return decoded.length > 2 ? reference : decoded;
  });
}

/**
 * A note as plain text, if it was written in HTML. It takes a closed quotation, paragraph or link to show that, because
 * a note may also be about tags. Even then, what only looks like a tag stays, as in List<String>.
 */
export function withoutMarkup(note: string): string {
  if (note.length > MAX_LENGTH || !/<\/(blockquote|p|a)>/i.test(note)) return note;
  const text = note
    .replace(LINK, (_, href, label) => (label.includes(href) ? label : `${label} (${href})`))
    .replace(INLINE_TAG, "")
    .replace(QUOTE, (_, passage) => `\n\n${quotation(passage.replace(BREAKING_TAG, "\n"))}\n\n`)
    .replace(BREAKING_TAG, "\n");
  const lines = text.split("\n").map((line) => line.trim());
  return withoutReferences(lines.join("\n").replace(/\n{3,}/g, "\n\n")).trim();
}
