/** About what is in view under the summary. */
const OPENING_LENGTH = 600;

const lettersOf = (text: string) => text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "");

/** A short text is its own summary, and so is one whose opening has every sentence of the summary. */
export function isWorthShowing(summary: string, text: string): boolean {
  if (summary.length * 3 >= text.length) return false;
  const opening = lettersOf(text.slice(0, OPENING_LENGTH + summary.length));
  return !summary.split(/\p{Sentence_Terminal}/u).every((sentence) => opening.includes(lettersOf(sentence)));
}
