const LINK = /https?:\/\/[^\s<>"“”]+/gi;

/** A sentence's punctuation is no part of its link, but a bracket that the link itself opened is. */
function withoutPunctuation(link: string): string {
  const isUnopened = link.endsWith(")") && link.split(")").length > link.split("(").length;
  return isUnopened || /[.,;:!?'\]]$/.test(link) ? withoutPunctuation(link.slice(0, -1)) : link;
}

/** The links in pasted or shared text. A line that may be a link by itself is kept whole, for the server to judge. */
export function linksIn(text: string): string[] {
  const links = text.split(/[\r\n]+/).flatMap((untrimmed) => {
    const line = untrimmed.trim();
    if (/^[^\s#]\S*[.:]\S*[^\s:]$/.test(line)) return line;
    return line.match(LINK)?.map(withoutPunctuation) ?? [];
  });
  return [...new Set(links)];
}

/** A file of links. As an item it could only fail, so it is offered to the import. */
export const isCollection = ({ name }: { name: string }) => /\.(html?|csv|tsv|json|txt)$/i.test(name);
