import { ABBREVIATION, HAS_SPACES_IN_PATH, parseLink, withoutPunctuation } from "../../contract/rules.js";

/** It ends before a space, a quotation mark, a dash, the punctuation of Chinese and Japanese, or the middle of a Markdown link. */
const LINK = /(?:https?:\/\/|\bwww\.)(?:(?!\]\()[^\s<>"“”—，。、；！？「」])+/gi;
const ONE_WORD = /^[^\s#]\S*[.:]\S*[^\s:]$/;
/** These endings are top-level domains too, but a bare name with one is more often a file's. */
const LIKELY_FILE = /^[^/]+\.(?:md|zip|mov|py|sh)$/i;

function linksInLine(line: string): string[] {
  const found = line.match(LINK)?.map(withoutPunctuation) ?? [];
  const whole = line.replace(/[.,;!…。]+$/, (marks) => (ABBREVIATION.test(line) ? marks : ""));
  if (HAS_SPACES_IN_PATH.test(whole)) return found.length === 1 ? [whole] : found;
  if (!ONE_WORD.test(whole)) return found;
  // Alone on its line, a link may hold any character. One of another kind is kept too, for the server to explain.
  const isLink = /^[a-z]+:\/\//i.test(whole) || (found.length === 0 && parseLink(whole).ok && !LIKELY_FILE.test(whole));
  return isLink ? [whole] : found;
}

/** The links in pasted or shared text. */
export const linksIn = (text: string): string[] => [
  ...new Set(text.split(/[\r\n]+/).flatMap((line) => linksInLine(line.trim()))),
];

/** An image, a PDF or a Word file, none of which an import reads. */
export const isBinaryDocument = ({ name, type }: File) =>
  /^image\/|\/pdf$/.test(type) || /\.(pdf|docx|jpe?g|png|webp|gif|avif|tiff?|hei[cf])$/i.test(name);
