import { excerpts } from "./excerpts.js";

// Below this many bytes of letters the detector guesses: about five English words, or eight Chinese characters.
const MIN_BYTES = 24;

// The detector knows only the language on the right, and takes its close relatives for it.
const MISTAKEN_FOR: Record<string, string> = {
  af: "nl",
  bs: "hr",
  gl: "pt",
  id: "ms",
  mk: "bg",
  nb: "no",
  ne: "hi",
  nn: "no",
  sr: "hr",
};

const NAMES = new Intl.DisplayNames("en", { type: "language", fallback: "none" });

/**
 * A text's language as an ISO 639-1 code. The text counts for more than what its page declares, since templates say
 * "en" whatever is written in them.
 */
export async function detectLanguage(text: string, declaredLanguage?: string | null): Promise<string | null> {
  const { eld } = await import("eld/extrasmall");
  const declared = toIsoCode(declaredLanguage ?? "");
  const votes = new Map<string, number>();
  // The detector reads only the first few lines that it is given, which may be an abstract or a quotation.
  const samples = excerpts(text, 5, 400).map((excerpt) => excerpt.replace(/https?:\S+|[^\p{L}\p{M}'’]+/gu, " ").trim());
  const majority = samples.reduce((sum, { length }) => sum + length, 0) / 2;
  for (const letters of samples) {
    if (Buffer.byteLength(letters) < MIN_BYTES) continue;
    const result = eld.detect(letters);
    // A list of names or figures gives only a doubtful guess. For a long one, that is better than no language at all.
    const weight = result.isReliable() ? letters.length : Number(!declared && letters.length > 200);
    if (!weight) continue;
    const total = (votes.get(result.language) ?? 0) + weight;
    votes.set(result.language, total);
    // The remaining samples cannot outvote it.
    if (total > majority) break;
  }
  const [detected] = [...votes].sort(([, a], [, b]) => b - a)[0] ?? [];
  return !detected || (declared && MISTAKEN_FOR[declared] === detected) ? declared : detected;
}

function toIsoCode(tag: string): string | null {
  const [subtag] = /^[a-z]{2,3}(?![a-z])/i.exec(tag.trim()) ?? [];
  // Intl.Locale turns "deu" into "de" and "iw" into "he".
  const code = subtag && new Intl.Locale(subtag).language;
  return code?.length === 2 && NAMES.of(code) ? code : null;
}
