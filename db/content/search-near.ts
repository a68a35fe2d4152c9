// Near matches need no extension and no list of the library's words: every word that is one slip away from the typed
// one is looked up, among the items that the caller may see.
import { sql } from "drizzle-orm";
import { contents } from "./schema/contents.js";
import type { Search } from "./search.js";
import { byIndex, lookUp, selectCandidates } from "./search-candidates.js";
import { allOf, anyOf, has, hasPhrase, isMatch, lexeme, tsqueryOf, wholeTerms } from "./search-conditions.js";
import { hasAllOf } from "./search-plan.js";
import type { Word } from "./search-query.js";
import { stemLexeme } from "./search-vector.js";
import { type Language, stemOf } from "./stems.js";
import { isStopWord } from "./stop-words.js";
import { termsOf } from "./terms.js";

/** A shorter word is one slip away from too many others. */
const CORRECTABLE = /^[\p{L}\p{M}]{4,24}$/u;
/** From this length, a corrected word may be the start of the one that was meant, such as its plural. */
const LONG_WORD = 6;
/** The slips of a shorter word have the stems of unrelated ones: "duke" would become "dure", and find "during". */
const SHORTEST_WITH_FORMS = 5;
const MAX_CORRECTED = 4;
/** Each adds about as many lexemes to look up as a word has slips. */
const MAX_LANGUAGES = 3;
const CANDIDATES = 250;
const VOTERS = 20;

/** As `fold` leaves them. In another script, only a letter too many or two in the wrong order are corrected. */
const ALPHABETS = [
  "abcdefghijklmnopqrstuvwxyz",
  "абвгдежзиклмнопрстуфхцчшщъыьэюяієђјљњћџ",
  "αβγδεζηθικλμνξοπρστυφχψω",
  "ابپتثجچحخدذرزژسشصضطظعغفقکگلمنوهی",
  "אבגדהוזחטיךכלםמןנסעףפץצקרשת",
];

/** The words with a letter more, less or other, or with two neighbours swapped. */
function slipsOf(term: string): string[] {
  const letters = [...term];
  const alphabet = [...(ALPHABETS.find((known) => letters.some((letter) => known.includes(letter))) ?? "")];
  const slips = [...letters, ""].flatMap((letter, at) => {
    const around = (middle: string, replaced: number) => letters.toSpliced(at, replaced, middle).join("");
    const changes = alphabet.flatMap((other) => [around(other, 0), around(other, 1)]);
    return [around("", 1), around((letters[at + 1] ?? "") + letter, 2), ...changes];
  });
  return [...new Set(slips)].filter((slip) => slip !== term);
}

/** The pairs that give the word when a hyphen, a dot or a space is left out, as "wifi" is typed for Wi-Fi. */
function splitsOf(term: string): string[][] {
  const letters = [...term];
  return letters.slice(2, -1).map((_, at) => [letters.slice(0, at + 2).join(""), letters.slice(at + 2).join("")]);
}

/** The slips by the lexemes of their other forms. "reciepts" was meant as "receipts", which an item has as "receipt". */
function formsOf(slips: string[], languages: Language[]): Map<string, string> {
  const forms = new Map<string, string>();
  for (const language of languages) {
    for (const slip of slips) {
      const stem = stemOf({ term: slip, spelling: slip }, language);
      for (const form of [stemLexeme(stem, language), stem]) if (!forms.has(form)) forms.set(form, slip);
    }
  }
  return forms;
}

function suspectOf(word: Word, mainLanguage: Language | undefined, languages: Language[]) {
  // Every item has the stop words, so they would be offered for any wrong word that is like one.
  const slips = slipsOf(word.term).filter((spelling) => !isStopWord({ spelling }, mainLanguage));
  const forms = formsOf(slips, word.term.length >= SHORTEST_WITH_FORMS ? languages : []);
  const splits = splitsOf(word.term);
  const asPhrases = splits
    .map((pair) => `"${pair.join(" ")}"`)
    .map((phrase) => sql`when ${hasPhrase([...termsOf(phrase)])} then ${phrase}`);
  const length = [...word.term].length;
  const lengths = length >= LONG_WORD ? [length - 1, length, length + 1] : [];
  const starts = [sql`lexeme`, ...lengths.map((count) => sql`left(lexeme, ${count})`)];
  const isSlip = starts.map((start) => sql`${start} = any (${`{${slips.map((slip) => `"${slip}"`)}}`}::text[])`);
  return {
    word,
    tsquery: anyOf([
      tsqueryOf(word),
      ...slips.map((slip) => lexeme(slip, lengths.length > 0)),
      ...[...forms].flatMap(([form, slip]) => (form === slip ? [] : lexeme(form))),
      ...splits.map((pair) => allOf(pair.map((part) => lexeme(part)))),
    ]),
    /** The word itself if an item has it, and otherwise the item's nearest. Null if its two halves only stand apart. */
    meant: sql`case when ${has(sql`terms`, tsqueryOf(word))} then ${word.term} ${sql.join(asPhrases, sql` `)} else coalesce((
      select lexeme from unnest(tsvector_to_array(terms)) lexeme where ${sql.join(isSlip, sql` or `)}
      order by lexeme ~ '^[~.@]', abs(length(lexeme) - ${length}), lexeme limit 1), (
      select min(slip) from unnest(tsvector_to_array(terms)) lexeme,
        jsonb_extract_path_text(${JSON.stringify(Object.fromEntries(forms))}::text::jsonb, lexeme) slip)) end`,
  };
}

/**
 * For a search that found nothing: by term, what to replace its words with so that it finds the most. In the
 * `languages` that are given, an item may also have another form of the word that was meant.
 */
export async function findCorrections({ query, scope, plan, inTurn }: Search, languages: Language[]) {
  const suspects = query.words
    .filter(({ term }) => plan.shares.get(term) === 0)
    .filter(({ term, spelling, isLoose, isDotted }) => isLoose && spelling && !isDotted && CORRECTABLE.test(term))
    .slice(0, MAX_CORRECTED)
    .map((word) => suspectOf(word, plan.languages[0], languages.slice(0, MAX_LANGUAGES)));
  if (suspects.length === 0) return new Map<string, string>();
  const rest = { ...query, words: query.words.filter((word) => !suspects.some((suspect) => suspect.word === word)) };
  const near = suspects.map(({ tsquery }) => tsquery);
  const others = plan.lookedUp.filter((word) => rest.words.includes(word)).map(tsqueryOf);
  const candidates = plan.isExhaustive ? selectCandidates(scope) : lookUp(hasAllOf([...near, ...others], plan), scope);
  const meant = suspects.map(({ meant }) => meant);

  const [best] = await inTurn((db) =>
    byIndex(db, (tx) =>
      tx.select({ words: sql<string[]>`words` }).from(sql`(
        select words from (
          select jsonb_build_array(${sql.join(meant, sql`, `)}) as words
          from (${candidates} limit ${CANDIDATES}) candidate join ${contents} on ${contents.itemId} = candidate.id, ${wholeTerms}
          where ${has(sql`terms`, allOf(near))} and ${isMatch(sql`terms`, rest)} offset 0) readings
        where not words @> '[null]' limit ${VOTERS}) votes
        group by words order by count(*) desc, words limit 1`),
    ),
  );
  const corrections = suspects.map(({ word }, at) => [word.term, best?.words[at] ?? word.term] as const);
  return new Map(corrections.filter(([typed, meant]) => typed !== meant));
}
