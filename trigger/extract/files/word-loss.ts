// Notices text that a Word file holds and that was not read, whatever element it stood in. Letters are counted, not
// words, because a word may be cut into several runs and some scripts have no spaces.
import { attributeOf, nameOf, shownIn, textIn, type Xml } from "./word-xml.js";

/** More than this is missing only if a passage is: a share of a short document's letters, or a number of a long one's. */
const TOLERATED = { share: 0.05, letters: 200 };
/** Headers, footers and comments are left out on purpose. They are worth a word only if they are past both of these. */
const IN_MARGINS = { share: 1 / 3, letters: 50 };

const lettersIn = (text: string) => text.match(/[\p{L}\p{N}]/gu) ?? [];

export class LetterCount {
  readonly #counts = new Map<string, number>();
  #total = 0;

  get total(): number {
    return this.#total;
  }

  /** Counts the text within an element, but for the readings above words and the lines above footnotes. */
  add(element: Xml): void {
    const name = nameOf(element);
    if (
      name === "rt" ||
      (name.endsWith("note") && /^(separator|continuation)/.test(attributeOf(element, "type") ?? ""))
    )
      return;
    if (name !== "t") {
      for (const child of shownIn(element)) this.add(child);
      return;
    }
    for (const letter of lettersIn(textIn(element))) {
      this.#counts.set(letter, (this.#counts.get(letter) ?? 0) + 1);
      this.#total++;
    }
  }

  missingFrom(text: string): number {
    const left = new Map(this.#counts);
    let found = 0;
    for (const letter of text) {
      const count = left.get(letter);
      if (!count) continue;
      left.set(letter, count - 1);
      found++;
    }
    return this.#total - found;
  }
}

/** What users are told if `text` lacks much of what the file holds. */
export function lossWarning(body: LetterCount, margins: LetterCount, text: string): string | null {
  const missing = body.missingFrom(text);
  if (missing > Math.min(TOLERATED.share * body.total, TOLERATED.letters)) {
    const percent = Math.ceil((100 * missing) / body.total);
    return `About ${percent}% of this Word file's text could not be read. Save it as a PDF, and add that.`;
  }
  return margins.total > IN_MARGINS.letters && margins.total > IN_MARGINS.share * (body.total + margins.total)
    ? "Much of this Word file's text is in its headers, footers or comments, which are not read."
    : null;
}
