// The parts of a text that a snippet may come from. A whole book is never sent for one.
import { inArray, sql } from "drizzle-orm";
import type { Queryable } from "../connection/connect.js";
import { isCurrentReading } from "./readings.js";
import { contents, readings } from "./schema/contents.js";
import type { SearchQuery } from "./search-query.js";
import { stemmedAs, stemOf } from "./stems.js";
import { fold, inPhrase } from "./terms.js";

/** How much of a text's opening is looked through for a snippet. Beyond it, Postgres looks for the place. */
const OPENING = 20_000;

export async function readOpenings(db: Queryable, ids: string[]) {
  const [{ itemId }, { text }] = [contents, readings];
  const rows = await db
    .select({
      itemId,
      opening: sql<string>`coalesce(left(${text}, ${OPENING}), '')`,
      hasMore: sql<boolean>`coalesce(octet_length(${text}) > ${OPENING}, false)`,
    })
    .from(contents)
    .leftJoin(readings, isCurrentReading)
    .where(inArray(itemId, ids));
  return new Map(rows.map((row) => [row.itemId, row]));
}

/** For each letter of a term, the letters of the main alphabets that fold to it. A database's locale may know no case. */
const SPELLINGS = new Map<string, string>();
for (let code = 0x30; code < 0x700; code++) {
  const letter = String.fromCodePoint(code);
  if (/[\p{L}\p{N}]/u.test(letter)) SPELLINGS.set(fold(letter), (SPELLINGS.get(fold(letter)) ?? "") + letter);
}

const patternOf = (term: string) => [...term].map((letter) => `[${SPELLINGS.get(letter) ?? letter}]`).join("\u00ad?");

/** A regular expression of Postgres for the first phrase, or else for the longest word or its stem. */
function landmarkOf({ words, phrases: [phrase] }: SearchQuery, itemLanguage: string | null): string {
  const [word] = words.toSorted((a, b) => b.term.length - a.term.length);
  const boundary = (phrase?.[0] ?? word)?.spelling === undefined ? "" : "(?:^|[^A-Za-z0-9])";
  if (phrase) return boundary + phrase.map(inPhrase).map(patternOf).join("[^A-Za-z0-9]{0,9}");
  if (!word) return "";
  const language = stemmedAs(itemLanguage);
  const starts = [word.term, ...(language && word.hasForms ? [stemOf(word, language)] : [])];
  return `${boundary}(?:${starts.map(patternOf).join("|")})${word.isPrefix ? "" : "(?:$|[^A-Za-z0-9])"}`;
}

/** By id, the passage after each item's opening in which the query seems to match. */
export async function readLaterPassages(
  db: Queryable,
  wanted: { id: string; language: string | null }[],
  query: SearchQuery,
): Promise<Map<string, string>> {
  const landmarks = wanted.map(({ id, language }) => ({ id, landmark: landmarkOf(query, language) }));
  const place = sql`nullif(regexp_instr(text, landmark, ${OPENING - 200}), 0)`;
  const rows = await db
    .select({ id: sql<string>`wanted.id`, passage: sql<string | null>`substr(text, ${place} - 100, 600)` })
    .from(sql`json_to_recordset(${JSON.stringify(landmarks)}::text::json) as wanted (id text, landmark text)
      join ${contents} on item_id = wanted.id join ${readings} on ${isCurrentReading}`);
  return new Map(rows.map(({ id, passage }) => [id, passage ?? ""]));
}
