// The snippets of a page of hits.
import { setImmediate as letOthersRun } from "node:timers/promises";
import { inArray, type SQL, sql } from "drizzle-orm";
import type { Queryable } from "../connection/connect.js";
import { bestPassage, type Hit, hitsIn, type Sought, soughtBy, type Target } from "./hits.js";
import { hitsInLongText } from "./long-text.js";
import { isCurrentReading } from "./readings.js";
import { contents, readings } from "./schema/contents.js";
import type { Search } from "./search.js";
import { type Snippet, snippetOf } from "./snippet.js";
import { type Language, stemOf } from "./stems.js";
import { fold, inPhrase } from "./terms.js";

/** A text's opening often has all the words, and then the rest is not read. */
const OPENING = 20_000;
/** One turn reads about this much of whole texts, or one that is longer. */
const BYTES_A_TURN = 1_000_000;

function readTexts(db: Queryable, ids: string[], part: SQL) {
  return db
    .select({
      id: contents.itemId,
      language: sql<string | null>`${contents.facts} ->> 'language'`,
      text: sql<string>`coalesce(${part}, '')`,
      bytes: sql<number>`coalesce(octet_length(${readings.text}), 0)`,
    })
    .from(contents)
    .leftJoin(readings, isCurrentReading)
    .where(inArray(contents.itemId, ids));
}

/** For each letter of a term, the letters of the main alphabets that fold to it. */
const SPELLINGS = new Map<string, string>();
for (let code = 0x30; code < 0x700; code++) {
  const letter = String.fromCodePoint(code);
  if (/[\p{L}\p{N}]/u.test(letter)) SPELLINGS.set(fold(letter), (SPELLINGS.get(fold(letter)) ?? "") + letter);
}

const patternOf = (term: string) => [...term].map((letter) => `[${SPELLINGS.get(letter) ?? letter}]`).join("\u00ad?");

/** A regular expression for where a target may stand. It finds too much, and `hitsIn` has the last word. */
function landmarkOf(target: Target, language: Language | undefined): string {
  const [first] = "row" in target ? target.row : [target.word];
  const [before, after] = first?.spelling === undefined ? ["", ""] : ["(?:^|[^A-Za-z0-9])", "\\S*"];
  if ("row" in target) return before + target.row.map(inPhrase).map(patternOf).join("[^A-Za-z0-9]{0,9}") + after;
  const { word } = target;
  const stem = language && word.hasForms ? stemOf(word, language) : word.term;
  // The stem of "ferries" is "ferri", with which "ferry" does not begin.
  const starts = [word.term, stem.length > 3 && stem !== word.term ? stem.replace(/.$/u, "") : stem];
  return `${before}(?:${starts.map(patternOf).join("|")})${after}`;
}

/** Finds hits only at the targets' landmarks, which is many times faster than taking the whole text apart into terms. */
function hitsAtLandmarks(sought: Sought): (text: string) => Hit[] {
  const landmark = new RegExp(sought.targets.map((target) => landmarkOf(target, sought.language)).join("|"), "gu");
  const known = new Map<string, Hit[]>();
  return (text) =>
    [...text.matchAll(landmark)].flatMap(({ 0: found, index }) => {
      const hits = known.get(found) ?? [...hitsIn(found, sought)];
      known.set(found, hits);
      return hits.map((hit) => ({ ...hit, start: index + hit.start, end: index + hit.end }));
    });
}

/** By id, the best passage of each item whose text has a hit. */
export async function readSnippets({ query, inTurn }: Search, ids: string[]): Promise<Map<string, Snippet>> {
  const snippets = new Map<string, Snippet>();
  if (ids.length === 0 || query.words.length === 0) return snippets;
  const takeFrom = (id: string, text: string, hits: Iterable<Hit>, sought: Sought) => {
    const best = bestPassage(hits, sought, text.length);
    if (best) snippets.set(id, snippetOf(text, best, sought));
    return best;
  };

  const turns: { ids: string[]; bytes: number }[] = [];
  const openings = await inTurn((db) => readTexts(db, ids, sql`left(${readings.text}, ${OPENING})`));
  for (const { id, language, text, bytes } of openings) {
    const sought = soughtBy(query, language);
    if (!takeFrom(id, text, hitsIn(text, sought), sought)?.isComplete && bytes > Buffer.byteLength(text)) {
      const turn = turns.find((turn) => turn.bytes + bytes <= BYTES_A_TURN);
      if (turn) Object.assign(turn, { ids: [...turn.ids, id], bytes: turn.bytes + bytes });
      else turns.push({ ids: [id], bytes });
    }
    await letOthersRun();
  }

  // Postgres could look through a text itself, but not in pieces, and the embedded one serves nobody else meanwhile.
  for (const turn of turns) {
    for (const { id, language, text } of await inTurn((db) => readTexts(db, turn.ids, sql`${readings.text}`))) {
      const sought = soughtBy(query, language);
      takeFrom(id, text, await hitsInLongText(text, sought, { find: hitsAtLandmarks(sought), wanted: 0 }), sought);
    }
  }
  return snippets;
}
