/** At most `count` stretches of `length` characters, spread evenly over a text. The first is its opening. */
export function excerpts(text: string, count: number, length: number): string[] {
  const stride = Math.max(length, Math.floor(text.length / count));
  const starts = Array.from({ length: count }, (_, index) => index * stride);
  return starts.filter((start) => start < text.length).map((start) => text.slice(start, start + length));
}

/** Cuts a text to at most `length` characters, at a space if one is near, and marks the cut. */
export function shorten(text: string, length: number): string {
  if (text.length <= length) return text;
  return `${text.slice(0, length - 1).replace(/\s+\S{0,30}$|\p{Surrogate}$/u, "")}…`;
}
