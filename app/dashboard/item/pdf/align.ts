// The server finds hits in an item's stored text. That differs from a page's text layer in its spaces, hyphens and
// accents, so a hit is placed on the layer by its letters alone.
import type { Range } from "../../../contract/types.js";

/** A hit with some of its line on either side, which tells it from the same word elsewhere. */
export type Passage = { before: string; hit: string; after: string };

const CONTEXT = 60;

export function passageOf(text: string, { start, end }: Range): Passage {
  return {
    before: text.slice(Math.max(0, start - CONTEXT), start).replace(/^.*\n/s, ""),
    hit: text.slice(start, end),
    after: text.slice(end, end + CONTEXT).replace(/\n.*/s, ""),
  };
}

const lettersOf = (text: string) => text.normalize("NFKD").replace(/[^\p{Ll}\p{Lu}\p{Lo}\p{N}]+/gu, "");

/** Where each passage's hit begins among the letters. They are in order, so the search only moves on. */
function findInOrder(letters: string, passages: Passage[], { mayLackContext }: { mayLackContext: boolean }) {
  let from = 0;
  return passages.map((passage) => {
    const [before, hit, after] = [lettersOf(passage.before), lettersOf(passage.hit), lettersOf(passage.after)];
    const inContext = letters.indexOf(before + hit + after, from - before.length);
    const start = inContext >= 0 ? inContext + before.length : mayLackContext ? letters.indexOf(hit, from) : -1;
    if (start < 0 || !hit) return undefined;
    from = start + hit.length;
    return { start, end: from };
  });
}

/** The range of each of a page's hits in its layer. A hit that OCR read from a picture has none. */
export function placeOnPage(layer: string, passages: Passage[]): (Range | undefined)[] {
  const characters = [...layer.matchAll(/./gsu)].map(({ 0: character, index }) => ({
    letters: lettersOf(character),
    range: { start: index, end: index + character.length },
  }));
  const ranges = characters.flatMap(({ letters, range }) => Array<Range>(letters.length).fill(range));
  return findInOrder(characters.map(({ letters }) => letters).join(""), passages, { mayLackContext: true }).map(
    (found) => {
      const [first, last] = found ? [ranges[found.start], ranges[found.end - 1]] : [];
      return first && last && { start: first.start, end: last.end };
    },
  );
}

/** Each hit's page, counted from 1, for a PDF whose text was stored without its pages. */
export function findPages(layers: string[], passages: Passage[]): (number | null)[] {
  const pages = layers.map(lettersOf);
  let length = 0;
  const ends = pages.map((page) => {
    length += page.length;
    return length;
  });
  return findInOrder(pages.join(""), passages, { mayLackContext: false }).map((found) =>
    found ? ends.findIndex((end) => found.start < end) + 1 : null,
  );
}
