// Looks through a text of any length for hits, without keeping the process from its other work.
import { setImmediate as letOthersRun } from "node:timers/promises";
import { bestPassage, type Hit, REACH, rangesOf, type Sought } from "./hits.js";

/** A piece is about this long, which takes a few milliseconds. */
const PIECE_LENGTH = 30_000;
/** A target with so many hits is common. More of them alone would not change which passage is best. */
const COMMON = 3000;

/** A piece ends with a paragraph if it can, or else with a word, so that few phrases are cut. */
function endOfPiece(text: string, from: number): number {
  const further = text.slice(from + PIECE_LENGTH, from + 2 * PIECE_LENGTH);
  return from + PIECE_LENGTH + Math.max(0, further.includes("\n\n") ? further.indexOf("\n\n") : further.search(/\s/));
}

/**
 * The hits that `find` gives in each piece, in order. It stops once it has a perfect passage and more than `wanted`
 * matches, and it passes over pieces that have only common targets.
 */
export async function hitsInLongText(
  text: string,
  sought: Sought,
  { find, wanted }: { find: (piece: string, sought: Sought) => Iterable<Hit>; wanted: number },
): Promise<Hit[]> {
  const hits: Hit[] = [];
  const counts = sought.targets.map(() => 0);
  let hasPerfect = false;
  for (let from = 0, to = 0; from < text.length; from = to, await letOthersRun()) {
    to = endOfPiece(text, from);
    const found = [...find(text.slice(from, to), sought)];
    const isPerfect = Boolean(bestPassage(found, sought, to - from)?.isPerfect);
    const isDull = !isPerfect && found.every(({ target }) => (counts[target] ?? 0) >= COMMON);
    for (const hit of found) {
      // Near a cut, it may be part of a passage with a hit of the neighbouring piece.
      if (isDull && hit.start > REACH && hit.end < to - from - REACH) continue;
      hits.push({ ...hit, start: from + hit.start, end: from + hit.end });
      counts[hit.target] = (counts[hit.target] ?? 0) + 1;
    }
    hasPerfect ||= isPerfect;
    if (hasPerfect && rangesOf(hits).length > wanted) break;
  }
  return hits;
}
