import { HAS_SPACES_IN_PATH } from "../../../trigger/content/link.js";

/** It ends before a space, a quotation mark, the punctuation of Chinese and Japanese, or the middle of a Markdown link. */
const LINK = /(?:https?:\/\/|\bwww\.)(?:(?!\]\()[^\s<>"“”，。、；！？「」])+/gi;
const ONE_WORD = /^[^\s#]\S*[.:]\S*[^\s:]$/;

/** A sentence's punctuation is no part of its link, but a bracket that the link itself opened is. */
function withoutPunctuation(link: string): string {
  const isUnopened = link.endsWith(")") && link.split(")").length > link.split("(").length;
  return isUnopened || /[.,;:!?'\]]$/.test(link) ? withoutPunctuation(link.slice(0, -1)) : link;
}

/** The links in pasted or shared text. A line that may be a link by itself is kept whole, for the server to judge. */
export function linksIn(text: string): string[] {
  const links = text.split(/[\r\n]+/).flatMap((untrimmed) => {
    const line = untrimmed.trim().replace(/[,;]$/, "");
    const found = line.match(LINK)?.map(withoutPunctuation) ?? [];
    // Chinese and Japanese put no space before a link.
    const isSentence = /^(?!https?:).*[，。]/i.test(line);
    const isWhole = HAS_SPACES_IN_PATH.test(line) ? found.length === 1 : ONE_WORD.test(line) && !isSentence;
    return isWhole ? line : found;
  });
  return [...new Set(links)];
}

/** A file of links. As an item it could only fail, so it is offered to the import. */
export const isCollection = ({ name }: { name: string }) => /\.(html?|csv|tsv|json|txt|md)$/i.test(name);

export const isImageOrPdf = ({ name, type }: File) =>
  /^image\/|\/pdf$/.test(type) || /\.(pdf|jpe?g|png|webp|gif|avif|tiff?|hei[cf])$/i.test(name);
