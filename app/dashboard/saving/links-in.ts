import { HAS_SPACES_IN_PATH, parseLink } from "../../../trigger/content/link.js";

/** It ends before a space, a quotation mark, the punctuation of Chinese and Japanese, or the middle of a Markdown link. */
const LINK = /(?:https?:\/\/|\bwww\.)(?:(?!\]\()[^\s<>"“”，。、；！？「」])+/gi;
const ONE_WORD = /^[^\s#]\S*[.:]\S*[^\s:]$/;
/** The full stop of an abbreviation, as in /wiki/Apple_Inc. or /wiki/Washington,_D.C., belongs to the link. */
const ABBREVIATION = /_(?:Inc|Ltd|Co|Corp|Jr|Sr|(?:[A-Z]\.)+[A-Z])\.$/;

/** A sentence's punctuation is no part of its link, but a bracket that the link itself opened is. */
function withoutPunctuation(link: string): string {
  const isUnopened = link.endsWith(")") && link.split(")").length > link.split("(").length;
  const isPunctuation = /[.,;:!?'’»…。\]]$/.test(link) && !ABBREVIATION.test(link);
  return isUnopened || isPunctuation ? withoutPunctuation(link.slice(0, -1)) : link;
}

function linksInLine(line: string): string[] {
  const found = line.match(LINK)?.map(withoutPunctuation) ?? [];
  const whole = line.replace(/[.,;!…。]+$/, (marks) => (ABBREVIATION.test(line) ? marks : ""));
  if (HAS_SPACES_IN_PATH.test(whole)) return found.length === 1 ? [whole] : found;
  if (!ONE_WORD.test(whole)) return found;
  // Alone on its line, a link may hold any character. One of another kind is kept too, for the server to explain.
  const isLink = /^[a-z]+:\/\//i.test(whole) || (found.length === 0 && parseLink(whole).ok);
  return isLink ? [whole] : found;
}

/** The links in pasted or shared text. */
export const linksIn = (text: string): string[] => [
  ...new Set(text.split(/[\r\n]+/).flatMap((line) => linksInLine(line.trim()))),
];

/** An image, a PDF or a Word file, none of which an import reads. */
export const isBinaryDocument = ({ name, type }: File) =>
  /^image\/|\/pdf$/.test(type) || /\.(pdf|docx|jpe?g|png|webp|gif|avif|tiff?|hei[cf])$/i.test(name);
