const UNSPACED = "[\\p{scx=Han}\\p{scx=Hira}\\p{scx=Kana}，]";

// PDFs and scans break lines inside sentences: before a small letter, or after a full line with no closing mark.
// Each pattern starts at the line break, so that the look behind is not tried at every character.
const UNSPACED_WRAP = new RegExp(`\\n(?<=[^\\n]{20}${UNSPACED}\\n)(?=${UNSPACED})`, "gu");
const WRAP = /\n(?<!\n\n)(?=\p{Ll})|\n(?<=[^\n]{55}[^\n.!?:"”。！？]\n)(?!\n)/gu;

// Intl.Segmenter would end a sentence at every "Dr." and initial, and is many times slower.
const BOUNDARY =
  /\n+| (?<=[.!?؟।]["'”’»)]? )(?<!(?:^|[\s.(])(?:\p{L}|\p{Lu}\p{Ll}|Mrs|Prof|Sen|Rep|Gov|Gen|Fig|vs|\d\d?)\. )(?!\p{Ll})|(?<=[。！？])(?![」』”）])/u;

/** Splits a text into its sentences. A heading or a list entry counts as one. */
export function splitSentences(text: string): string[] {
  return text
    .replace(/[^\S\n]+/g, " ")
    .replace(/ \n ?|\n /g, "\n")
    .replace(UNSPACED_WRAP, "")
    .replace(WRAP, " ")
    .split(BOUNDARY)
    .map((sentence) => sentence.trim())
    .filter(Boolean);
}
