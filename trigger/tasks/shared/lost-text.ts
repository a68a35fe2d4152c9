// A link that is fetched again may give a parking page or a notice, in any words and any language. What gives it away
// is how it compares with the text that the item has.
import { termsOf } from "../../../db/content/terms.js";
import { StepError } from "../../index.js";

/** Two unrelated texts in one language share many words, but hardly any run of this many. */
const RUN_LENGTH = 3;

/** In a script without spaces, each character counts as a word. */
const wordsOf = (text: string) => Array.from(termsOf(text), ({ term }) => term);

function* runsOf(words: string[], length: number): Generator<string> {
  for (let at = 0; at + length <= words.length; at++) yield words.slice(at, at + length).join(" ");
}

/** How much of `words` stands in `earlier` too, from 0 to 1. */
function sharedPart(words: string[], earlier: string[]): number {
  if (words.length === 0) return 0;
  const length = Math.min(RUN_LENGTH, words.length);
  const unseen = new Set(runsOf(words, length));
  const count = unseen.size;
  for (const run of runsOf(earlier, length)) unseen.delete(run);
  return 1 - unseen.size / count;
}

/**
 * The failure for a fetched text that is under half as long as the current one, and mostly not taken from it.
 * A rewrite of a similar length passes, and so does a text that was only cut short.
 */
export function lossOfText(current: string | null, fetched: string): StepError | undefined {
  if (!current) return undefined;
  const [before, after] = [wordsOf(current), wordsOf(fetched)];
  if (after.length >= before.length / 2 || sharedPart(after, before) >= 0.5) return undefined;
  const percent = Math.floor((100 * after.length) / before.length);
  const what = after.length === 0 ? "no text" : `a different text, ${percent || "under 1"}% as long as the saved one`;
  return new StepError("source_not_found", `The link now gives ${what}, so the content has probably gone.`, {
    permanent: true,
  });
}
