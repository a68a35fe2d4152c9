// What is stored so that an item can be found. Beside its terms, a vector has three kinds of lexeme, each with a first
// character that no term has: `.net` for a term after a dot, `~en~run` for a stem, and `@en` for the item's language.
import { type Language, stemmedAs, stemOf } from "./stems.js";
import { inPhrase, type Term, termsOf } from "./terms.js";

export const dottedLexeme = (term: string) => `.${term}`;
export const stemLexeme = (stem: string, language: Language) => `~${language}~${stem}`;
export const languageLexeme = (language: Language) => `@${language}`;

/** A tsvector holds 1 MB, and a search joins these two. */
const MAX_TEXT_BYTES = 900_000;
const MAX_LABEL_BYTES = 140_000;
/** The positions of a term, by how often it occurs. Postgres's rank gains next to nothing from later occurrences. */
const POSITIONS = [[], ["1"], ["1", "2"], ["1", "2", "3"], ["1", "2", "3", "4"]];
/** More than can fit, which bounds the memory spent on a text that is all noise. */
const MAX_TERMS = 250_000;

/** Lexemes with their positions. */
type Vector = Map<string, string[]>;

function lexemesOf({ term, parts, isDotted }: Term): string[] {
  const lexemes = parts ? [term, ...parts] : [term];
  if (isDotted) lexemes.push(dottedLexeme(term));
  return lexemes;
}

/** A tsvector literal. A huge vocabulary gives up its positions, and only then its last lexemes. */
function literalOf(vector: Vector, maxBytes: number): string {
  let bytes = 0;
  let literal = "";
  vector.forEach((positions, lexeme) => {
    bytes += 3 + 2 * positions.length;
    literal += positions.length > 0 ? `'${lexeme}':${positions.join()} ` : `'${lexeme}' `;
  });
  bytes += Buffer.byteLength([...vector.keys()].join(""));
  if (bytes <= maxBytes) return literal;

  bytes = 0;
  const fitting = [...vector.keys()].filter((lexeme) => {
    bytes += Buffer.byteLength(lexeme);
    return bytes <= maxBytes;
  });
  return fitting.map((lexeme) => `'${lexeme}'`).join(" ");
}

/** The columns by which a text is found. Positions end at 16,383, so here they only count, and phrases use `textWords`. */
export function indexText(text: string | null, itemLanguage?: string | null): { textTerms: string; textWords: string } {
  const language = stemmedAs(itemLanguage);
  const vector: Vector = new Map();
  const stems: string[] = [];
  const stemmed = new Set<string | undefined>();
  const words: string[] = [];
  for (const found of termsOf(text ?? "")) {
    words.push(inPhrase(found));
    if (vector.size >= MAX_TERMS) continue;
    for (const lexeme of lexemesOf(found)) {
      const positions = POSITIONS[(vector.get(lexeme)?.length ?? 0) + 1];
      if (positions) vector.set(lexeme, positions);
    }
    if (!language || stemmed.has(found.spelling)) continue;
    stemmed.add(found.spelling);
    // Each lexeme costs a write to the index, so a word that is its own stem is found as itself.
    const stem = stemOf(found, language);
    if (stem !== found.term) stems.push(stemLexeme(stem, language));
  }
  for (const stem of stems) vector.set(stem, []);
  return { textTerms: literalOf(vector, MAX_TEXT_BYTES), textWords: ` ${words.join(" ")} ` };
}

/** A tsvector literal of the labels, each under its weight. Its positions are true, and no phrase spans two labels. */
export function labelVector(labels: Record<"A" | "B" | "C", string[]>, itemLanguage?: string | null): string {
  const language = stemmedAs(itemLanguage);
  const vector: Vector = new Map(language && [[languageLexeme(language), ["1A"]]]);
  let position = 0;
  for (const [weight, texts] of Object.entries(labels)) {
    for (const text of texts) {
      position++;
      for (const found of termsOf(text)) {
        const lexemes = lexemesOf(found);
        const stem = language && stemOf(found, language);
        // A rank counts stems only in this form, and a title must rank as one for the plurals of its words too.
        if (stem && (stem !== found.term || weight !== "C")) lexemes.push(stemLexeme(stem, language));
        position++;
        for (const lexeme of lexemes) {
          if (!vector.get(lexeme)?.push(position + weight)) vector.set(lexeme, [position + weight]);
        }
      }
    }
  }
  return literalOf(vector, MAX_LABEL_BYTES);
}
