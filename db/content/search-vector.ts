import { termsOf } from "./terms.js";

/** A tsvector holds 1 MB. The rest is left for the labels. */
const MAX_BYTES = 900_000;
/** Postgres's rank gains next to nothing from later occurrences. */
const MAX_OCCURRENCES = 4;
/** More than can fit, which bounds the memory spent on a text that is all noise. */
const MAX_TERMS = 250_000;

type Weight = "A" | "B" | "C" | "D";

/** A tsvector literal of the texts, each under its weight. Positions only count occurrences: no query reads them. */
export function searchVector(texts: Partial<Record<Weight, string>>): string {
  const occurrences = new Map<string, string[]>();
  for (const [weight, text] of Object.entries(texts)) {
    for (const { term } of termsOf(text)) {
      const seen = occurrences.get(term);
      if (!seen && occurrences.size < MAX_TERMS) occurrences.set(term, [`1${weight}`]);
      else if (seen && seen.length < MAX_OCCURRENCES) seen.push(`${seen.length + 1}${weight}`);
    }
  }

  const bytesWithPositions = [...occurrences].reduce(
    (sum, [term, seen]) => sum + Buffer.byteLength(term) + 3 + 2 * seen.length,
    0,
  );
  // Terms hold only letters, digits and marks, so they need no escaping.
  if (bytesWithPositions <= MAX_BYTES) return [...occurrences].map(([term, seen]) => `'${term}':${seen}`).join(" ");

  // A huge vocabulary gives up its counts, and only then its last words.
  let bytes = 0;
  const fitting = [...occurrences.keys()].filter((term) => {
    bytes += Buffer.byteLength(term);
    return bytes <= MAX_BYTES;
  });
  return fitting.map((term) => `'${term}'`).join(" ");
}
