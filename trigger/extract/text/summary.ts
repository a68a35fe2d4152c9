import { shorten } from "./excerpts.js";
import type { Keyword } from "./keywords.js";
import type { Term } from "./terms.js";

export type Sentence = { text: string; terms: Term[] };

export const MAX_SUMMARY_LENGTH = 400;

const MAX_SENTENCES = 2;
const ENDS_LIKE_PROSE = /[.!?؟।。！？]["'”’»)」』]?$|\p{sc=Thai}$/u;

/** The sentences that best cover a text's keywords, in their own order. Null for a text with no prose in it. */
export function summarize(sentences: Sentence[], keywords: Keyword[]): string | null {
  const scores = new Map(keywords.slice(0, 20).map(({ key, score }) => [key, Math.sqrt(score)]));
  const ranked = sentences
    .filter(({ text }) => isProse(text))
    .map(({ text, terms }, position) => {
      const keys = new Set(terms.map(({ key }) => key).filter((key) => scores.has(key)));
      const coverage = [...keys].reduce((sum, key) => sum + (scores.get(key) ?? 0), 0);
      // Writers say early what a text is about, and a long sentence should not win by length alone.
      return { text, position, score: coverage / Math.sqrt(Math.max(text.length, 100)) / (1 + position / 5) };
    })
    .sort((a, b) => b.score - a.score);

  const chosen: typeof ranked = [];
  let room = MAX_SUMMARY_LENGTH;
  for (const sentence of ranked.slice(0, 5)) {
    const fits = sentence.text.length <= room && !chosen.some(({ text }) => text === sentence.text);
    if (chosen.length > 0 && !fits) continue;
    if (chosen.push(sentence) === MAX_SENTENCES) break;
    room -= sentence.text.length + 1;
  }
  const summary = chosen.sort((a, b) => a.position - b.position).map(({ text }) => text);
  return shorten(summary.join(" ").replace(/(?<=[。！？]) /g, ""), MAX_SUMMARY_LENGTH) || null;
}

/** Headings, captions, tables and code are short, end without a stop, or are mostly not letters. */
function isProse(text: string): boolean {
  if (Buffer.byteLength(text) < 30 || !ENDS_LIKE_PROSE.test(text.slice(-3))) return false;
  return text.replace(/[\p{L}\p{M} ]+/gu, "").length < text.length / 4;
}
