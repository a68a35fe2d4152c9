import { z } from "zod";
import { hitsIn, type Range, REACH, rangesOf, type Sought } from "./hits.js";

/** Plain text in parts, so that no reader has to trust or parse markup. */
export const snippetSchema = z.array(z.object({ text: z.string(), match: z.boolean() }));

export type Snippet = z.infer<typeof snippetSchema>;

/** How much of the text is shown before the passage, and the least that is shown after it. */
const LEAD = 60;
const SHORTEST_TAIL = 20;

/** A passage of the text with the words around it, and every match in them marked. */
export function snippetOf(text: string, { start, end }: Range, sought: Sought): Snippet {
  const from = Math.max(0, start - LEAD);
  const to = Math.max(from + LEAD + REACH + (from === 0 ? LEAD : 0), end + SHORTEST_TAIL);
  const [before, after] = [text.slice(from, start), text.slice(end, to)];
  const shown = [
    from > 0 ? `…${before.replace(/^\S*\s+/, "")}` : before,
    text.slice(start, end),
    to < text.length ? `${after.replace(/\s+\S*$/, "")}…` : after,
  ].join("");

  const parts: Snippet = [];
  let at = 0;
  for (const range of rangesOf(hitsIn(shown, sought))) {
    parts.push({ text: shown.slice(at, range.start), match: false });
    parts.push({ text: shown.slice(range.start, range.end), match: true });
    at = range.end;
  }
  return [...parts, { text: shown.slice(at), match: false }]
    .filter((part) => part.text)
    .map(({ text, match }) => ({ text: text.replace(/\s+/g, " ").toWellFormed(), match }));
}
