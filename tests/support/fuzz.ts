import fc from "fast-check";

/** The same cases on every run. Set FUZZ_SEED and FUZZ_RUNS to look further. */
export const FUZZ = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 300) };

/** The text with up to four places cut out, or overwritten with one of the `pieces` that mean something in its format. */
export function damage(text: string, pieces: string[]): fc.Arbitrary<string> {
  const edit = fc.tuple(fc.nat(text.length), fc.nat(8), fc.constantFrom("", ...pieces));
  return fc
    .array(edit, { minLength: 1, maxLength: 4 })
    .map((edits) =>
      edits.reduce((was, [at, length, piece]) => was.slice(0, at) + piece + was.slice(at + length), text),
    );
}
