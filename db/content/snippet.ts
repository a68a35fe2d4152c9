import { z } from "zod";
import { parseQuery, type SearchQuery } from "./search-query.js";
import { termsOf } from "./terms.js";

/** Plain text in parts, so that no reader has to trust or parse markup. */
export const snippetSchema = z.array(z.object({ text: z.string(), match: z.boolean() }));

export type Snippet = z.infer<typeof snippetSchema>;

const LEAD = 60;
const LENGTH = 220;

/** A part of a text, in UTF-16 offsets as `slice` takes them. */
export type Range = { start: number; end: number };

/** The parts of the text that a query matches, in order and apart. `language` is the item's, as in its facts. */
export function matchesIn(text: string, typedQuery: string, _language?: string | null): Range[] {
  const query = parseQuery(typedQuery);
  const matches: Range[] = [];
  for (const { term, start, end } of termsOf(text)) {
    if (!query.some((wanted) => (wanted.isPrefix ? term.startsWith(wanted.term) : term === wanted.term))) continue;
    const last = matches.at(-1);
    if (last && start <= last.end) last.end = end;
    else matches.push({ start, end });
  }
  return matches;
}

/** The passage around the first match, with every match in it marked. Null if the text has none. */
export function snippetOf(text: string, query: SearchQuery): Snippet | null {
  const matches: { start: number; end: number }[] = [];
  for (const { term, start, end } of termsOf(text)) {
    if (matches[0] && end > matches[0].start + LENGTH - LEAD) break;
    if (!query.some((wanted) => (wanted.isPrefix ? term.startsWith(wanted.term) : term === wanted.term))) continue;
    const last = matches.at(-1);
    if (last && start <= last.end) last.end = end;
    else matches.push({ start, end });
  }
  if (!matches[0]) return null;

  const from = Math.max(0, matches[0].start - LEAD);
  const to = from + LENGTH + (from === 0 ? LEAD : 0);
  const parts: Snippet = [];
  let at = from;
  for (const { start, end } of matches) {
    const before = text.slice(at, start);
    parts.push({ text: at === from && from > 0 ? `…${before.replace(/^\S*\s+/, "")}` : before, match: false });
    parts.push({ text: text.slice(start, end), match: true });
    at = end;
  }
  const after = text.slice(at, to);
  parts.push({ text: to < text.length ? `${after.replace(/\s+\S*$/, "")}…` : after, match: false });
  return parts
    .filter((part) => part.text)
    .map(({ text, match }) => ({ text: text.replace(/\s+/g, " ").toWellFormed(), match }));
}
