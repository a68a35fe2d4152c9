// Tagging with only the tags that the library's owner has given. Each is looked for in the text, since it need not be
// anything that would pass for a keyword: "tax 2024", or "letters from the bank".
import { type Candidate, STATES } from "./tags.js";
import { singular, termFinder, UNSPACED_RUN } from "./terms.js";

/** A mention in the title counts as this many. */
const TITLE_WEIGHT = 3;
/** One mention is enough in a letter. A text needs another for each so many characters. */
const CHARACTERS_A_MENTION = 4000;
/** With the document, this much still fits the context of a local model. */
const OFFERED_BYTES = 1500;

/** The words between spaces, so that a phrase is found as whole words. Unspaced scripts have none to go by. */
function spaced(text: string, language: string | null): string {
  const words =
    text
      .normalize("NFC")
      .toLowerCase()
      .match(/[\p{L}\p{M}\p{N}]+[+#]*/gu) ?? [];
  return ` ${(language === "en" ? words.map(singular) : words).join("  ")} `;
}

const canBeGiven = (tag: string) => /\p{L}/u.test(tag) && !STATES.includes(tag.toLowerCase());

/** Those of `tags` that the text is about, the most mentioned first. */
export function candidatesOfOwn(
  tags: string[],
  { title, text }: { title: string; text: string },
  language: string | null,
): Candidate[] {
  const [inTitle, inText] = [spaced(title, language), spaced(text, language)];
  const findTerms = termFinder(language);
  const candidates = tags.filter(canBeGiven).flatMap((tag) => {
    const phrase = UNSPACED_RUN.test(tag) ? spaced(tag, language).trim() : spaced(tag, language);
    // A tag such as "later" is in most texts, and tells what one is about only in its title.
    const mentions = findTerms(tag).length > 0 ? inText.split(phrase).length - 1 : 0;
    const score = mentions + (inTitle.includes(phrase) ? TITLE_WEIGHT : 0);
    const isAbout = inTitle.includes(phrase) || mentions > text.length / CHARACTERS_A_MENTION;
    return isAbout ? { spellings: [tag], wordKeys: [phrase], score } : [];
  });
  return candidates.sort((a, b) => b.score - a.score);
}

/** The tags that a model may choose from. If there is no room for all, those that the text mentions come first. */
export function tagsToOffer(tags: string[], mentioned: Candidate[]): string[] {
  let bytes = 0;
  const likeliestFirst = new Set([...mentioned.flatMap(({ spellings }) => spellings), ...tags.filter(canBeGiven)]);
  return [...likeliestFirst].filter((tag) => {
    bytes += Buffer.byteLength(tag) + 3;
    return bytes <= OFFERED_BYTES;
  });
}
