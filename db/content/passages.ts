// The snippets of a page of hits. A whole book is never sent for one.
import { setImmediate as letOthersRun } from "node:timers/promises";
import { inArray, sql } from "drizzle-orm";
import type { Queryable } from "../connection/connect.js";
import { bestPassage, hitsIn, REACH, type Sought, soughtBy, type Target } from "./hits.js";
import { isCurrentReading } from "./readings.js";
import { rowsOf } from "./rows.js";
import { contents, readings } from "./schema/contents.js";
import type { Search } from "./search.js";
import { type Snippet, snippetOf } from "./snippet.js";
import { type Language, stemOf } from "./stems.js";
import { fold, inPhrase } from "./terms.js";

/** How much of a text's opening is looked through for a snippet. Beyond it, Postgres looks for the place. */
const OPENING = 20_000;
/** Looking through a whole book takes a while, so one turn has only a few. */
const LONG_TEXTS_A_TURN = 5;
/** Of one spelling in one text. */
const MOST_PLACES = 2000;

async function readOpenings(db: Queryable, ids: string[]) {
  const [{ itemId }, { text }] = [contents, readings];
  return db
    .select({
      id: itemId,
      language: sql<string | null>`${contents.facts} ->> 'language'`,
      opening: sql<string>`coalesce(left(${text}, ${OPENING}), '')`,
      hasMore: sql<boolean>`coalesce(octet_length(${text}) > ${OPENING}, false)`,
    })
    .from(contents)
    .leftJoin(readings, isCurrentReading)
    .where(inArray(itemId, ids));
}

/** For each letter of a term, the letters of the main alphabets that fold to it. A database's locale may know no case. */
const SPELLINGS = new Map<string, string>();
for (let code = 0x30; code < 0x700; code++) {
  const letter = String.fromCodePoint(code);
  if (/[\p{L}\p{N}]/u.test(letter)) SPELLINGS.set(fold(letter), (SPELLINGS.get(fold(letter)) ?? "") + letter);
}

const patternOf = (term: string) => [...term].map((letter) => `[${SPELLINGS.get(letter) ?? letter}]`).join("\u00ad?");

/** A regular expression of Postgres for where a target may stand. It finds too much, and `hitsIn` has the last word. */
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

type Searched = { id: string; sought: Sought };
type Landmark = { id: string; found: string; places: number[]; length: number };

/**
 * What stands at the texts' landmarks, and at which characters. `regexp_instr` would pass over a text again for each
 * place. So the text is cut before and after every landmark, and the lengths of its pieces are added up.
 */
function readLandmarks(db: Queryable, texts: Searched[]): Promise<Landmark[]> {
  const wanted = texts.map(({ id, sought: { targets, language } }) => ({
    id,
    pattern: targets.map((target) => landmarkOf(target, language)).join("|"),
  }));
  const cut = sql`chr(1)`;
  return rowsOf<Landmark>(
    db,
    sql`
    select wanted.id, found, places, length
    from json_to_recordset(${JSON.stringify(wanted)}::text::json) as wanted (id text, pattern text)
      join ${contents} on item_id = wanted.id join ${readings} on ${isCurrentReading}, lateral (
        select found, to_json((array_agg(place))[:${MOST_PLACES}::int]) as places, max(length) as length
        from (
          select n, case when n % 2 = 0 then left(piece, ${2 * REACH}) end as found,
            (sum(length(piece)) over (order by n))::int - length(piece) as place, (sum(length(piece)) over ())::int as length
          from string_to_table(regexp_replace(replace(text, ${cut}, ' '), pattern, ${cut} || ${"\\&"} || ${cut}, 'g'), ${cut})
            with ordinality as pieces (piece, n)) placed
        where found is not null group by found) landmarks`,
  );
}

/** How much of a long text is read on each side of its best passage, which is more than a snippet shows. */
const MARGIN = 2 * REACH;

/** By id, a part of each text that has its best passage. */
async function readBestParts(db: Queryable, texts: Searched[]): Promise<Map<string, string>> {
  const landmarks = await readLandmarks(db, texts);
  const parts = texts.flatMap(({ id, sought }) => {
    const own = landmarks.filter((landmark) => landmark.id === id);
    const hits = own.flatMap(({ found, places }) =>
      [...hitsIn(found, sought)].flatMap((hit) =>
        places.map((place) => ({ ...hit, start: place + hit.start, end: place + hit.end })),
      ),
    );
    hits.sort((a, b) => a.end - b.end);
    const best = bestPassage(hits, sought, own[0]?.length ?? 0);
    return best ? { id, first: best.start - MARGIN, count: best.end - best.start + 2 * MARGIN } : [];
  });
  if (parts.length === 0) return new Map();
  const rows = await db
    .select({ id: sql<string>`part.id`, text: sql<string>`substr(text, first, count)` })
    .from(sql`json_to_recordset(${JSON.stringify(parts)}::text::json) as part (id text, first int, count int)
      join ${contents} on item_id = part.id join ${readings} on ${isCurrentReading}`);
  return new Map(rows.map(({ id, text }) => [id, text]));
}

/** By id, the best passage of each item whose text has a hit. */
export async function readSnippets({ query, inTurn }: Search, ids: string[]): Promise<Map<string, Snippet>> {
  const snippets = new Map<string, Snippet>();
  if (ids.length === 0 || query.words.length === 0) return snippets;
  const takeFrom = (text: string, { id, sought }: Searched) => {
    const best = bestPassage(hitsIn(text, sought), sought, text.length);
    if (best) snippets.set(id, snippetOf(text, best, sought));
    return best;
  };

  const long: Searched[] = [];
  for (const { id, language, opening, hasMore } of await inTurn((db) => readOpenings(db, ids))) {
    const item = { id, sought: soughtBy(query, language) };
    if (!takeFrom(opening, item)?.isComplete && hasMore) long.push(item);
    await letOthersRun();
  }
  while (long.length > 0) {
    const some = long.splice(0, LONG_TEXTS_A_TURN);
    const parts = await inTurn((db) => readBestParts(db, some));
    for (const item of some) takeFrom(parts.get(item.id) ?? "", item);
  }
  return snippets;
}
