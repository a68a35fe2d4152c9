// A query as SQL, on a query of `items` joined with `contents`. `hitsIn` is the same matching, for a text in hand.
import { and, gte, lt, not, or, type SQL, type SQLWrapper, sql } from "drizzle-orm";
import type { Queryable } from "../connection/connect.js";
import { items } from "../ledger/schema/items.js";
import { type Filter, matching } from "./filter.js";
import { isCurrentReading } from "./readings.js";
import { contents, isOutdated, readings } from "./schema/contents.js";
import type { Figure } from "./search-figures.js";
import { type Operator, type SearchQuery, spelledOut, type Wanted, type Word } from "./search-query.js";
import { dottedLexeme, languageLexeme, stemLexeme } from "./search-vector.js";
import { LANGUAGES, stemOf } from "./stems.js";
import { hasTag } from "./taggings.js";
import { ARCHIVED, STARRED } from "./tags.js";
import { inPhrase, type Term } from "./terms.js";

/** The expressions of the two indexes. */
export const allTerms = sql`(${contents.labelTerms} || ${contents.textTerms})`;
export const titleTerms = sql`ts_filter(${contents.labelTerms}, '{a,b}')`;
/** Gives a row of `contents` the column `terms`, which is fetched once however often it is tested. */
export const wholeTerms = sql`lateral (select ${allTerms} as terms offset 0) whole`;

export const lexeme = (text: string, isPrefix = false) => `'${text}'${isPrefix ? ":*" : ""}`;

/** Postgres walks a tsquery by recursion, so a long list is given to it in halves. */
function joined(parts: string[], operator: string): string {
  if (parts.length === 0) return "";
  if (parts.length <= 8) return `(${parts.join(operator)})`;
  const half = parts.length >> 1;
  return `(${joined(parts.slice(0, half), operator)}${operator}${joined(parts.slice(half), operator)})`;
}

export const anyOf = (parts: string[]) => joined(parts, "|");
export const allOf = (parts: string[]) => joined(parts, "&");

export const has = (terms: SQLWrapper, tsquery: string) => sql`${terms} @@ ${tsquery}::tsquery`;

const stemsOf = (word: Word) =>
  word.hasForms && !word.isDotted ? LANGUAGES.map((language) => ({ language, stem: stemOf(word, language) })) : [];

/** Which language the user means is not known, so the word is stemmed in each, and an item answers to its own. */
export function tsqueryOf(word: Word): string {
  const { term, parts, isPrefix, isDotted } = word;
  if (isDotted) return lexeme(dottedLexeme(term), isPrefix);
  const stems = stemsOf(word);
  const asBareWords = [...new Set(stems.map(({ stem }) => stem))]
    .filter((bare) => bare !== term)
    .map((bare) => {
      const languages = stems.filter(({ stem }) => stem === bare).map(({ language }) => languageLexeme(language));
      return allOf([lexeme(bare), anyOf(languages.map((language) => lexeme(language)))]);
    });
  return anyOf([
    lexeme(term, isPrefix),
    ...(parts ? [allOf(parts.map((part) => lexeme(part)))] : []),
    ...stems.map(({ stem, language }) => lexeme(stemLexeme(stem, language))),
    ...asBareWords,
  ]);
}

/** For an item that has yet to be indexed again. */
export function formerTsqueryOf(word: Word): string {
  const former = word.formerTerms.map((term) => lexeme(term, word.isPrefix && term.length > 1));
  return anyOf([tsqueryOf(word), ...(former.length > 0 ? [allOf(former)] : [])]);
}

const lexemesOf = (row: Term[]) => row.map((term) => lexeme(inPhrase(term), term.spelling === undefined));

export function hasPhrase(phrase: Term[]): SQL {
  const inRow = lexemesOf(phrase).join("<->");
  return sql`(${has(contents.labelTerms, inRow)} or strpos(${contents.textWords}, ${spelledOut(phrase)}) > 0)`;
}

/** What an item must have, for its text to be worth reading for the figure. */
export const tsqueryOfFigure = ({ terms }: Figure) => allOf(lexemesOf(terms));

/** It is a CASE so that the text is read last. */
export const hasFigure = (terms: SQLWrapper, figure: Figure) =>
  sql`case when ${has(terms, tsqueryOfFigure(figure))} then ${hasPhrase(figure.terms)} else false end`;

/** For each figure, 1 if an item has its terms in a row, and 2 if also with the same punctuation: 7,45 and not 7:45. */
export function rankOfFigures(terms: SQLWrapper, figures: Figure[]): SQL {
  const asRead = sql`concat_ws(' ', ${contents.ownTitle}, ${contents.facts} ->> 'title', ${contents.fileName}, ${contents.note},
    (select text from ${readings} where ${isCurrentReading}))`;
  const ranks = figures.map((figure) => {
    const literal = figure.written.replace(/[!-/:-@[-`{-~]/g, "\\$&").replace(/\s+/g, "\\s+");
    const isAsWritten = sql`${asRead} ~* ${`(?:^|[^0-9])${literal}(?:$|[^0-9])`}`;
    return sql`case when not ${hasFigure(terms, figure)} then 0 when ${isAsWritten} then 2 else 1 end`;
  });
  return sql`(${sql.join(ranks, sql` + `)})`;
}

function hasAll(terms: SQLWrapper, { words, phrases }: Wanted): SQL | undefined {
  return and(words.length > 0 ? has(terms, allOf(words.map(tsqueryOf))) : undefined, ...phrases.map(hasPhrase));
}

/** Whether an item with these terms matches. An outdated one has no phrases, so their words must do. */
export function isMatch(terms: SQLWrapper, query: SearchQuery): SQL {
  const isWanted =
    query.words.length > 0
      ? sql`case when ${isOutdated} then ${has(terms, allOf(query.words.map(formerTsqueryOf)))} else ${hasAll(terms, query)} end`
      : sql`true`;
  return sql`${and(isWanted, ...query.unwanted.map((unwanted) => sql`not (${hasAll(terms, unwanted)})`))}`;
}

/** The more often and the higher up an item has the words, the better. Postgres averages over the lexemes, which is undone. */
function sumOfRanks(terms: SQLWrapper, lexemes: string[]): SQL {
  const distinct = [...new Set(lexemes)];
  if (distinct.length === 0) return sql`0::real`;
  return sql`ts_rank(${terms}, ${anyOf(distinct)}::tsquery) * ${distinct.length}::int`;
}

/** A whole word counts twice, and the start of one or another form of it once. */
export function rankOf(terms: SQLWrapper, words: Word[]): SQL {
  const whole = words.map(({ term }) => lexeme(term));
  const starts = words.map(({ term, isPrefix }) => lexeme(term, isPrefix));
  const stems = words.flatMap(stemsOf).map(({ stem, language }) => lexeme(stemLexeme(stem, language)));
  return sql`(${sumOfRanks(terms, whole)} + greatest(${sumOfRanks(terms, starts)}, ${sumOfRanks(terms, stems)}))`;
}

/** The host, or any under it. Reversed, those are one stretch of an index. */
function isOnSite(site: string): SQL {
  const reversed = `${[...site].reverse().join("")}.`;
  return sql`reverse('.' || ${items.host}) like ${`${reversed.replace(/[\\%_]/g, "\\$&")}%`}`;
}

/** The filter, narrowed by the query's operators. An item may be on any of the sites, and must meet all else. */
export function scopeOf(db: Queryable, filter: Filter, operators: Operator[]): SQL | undefined {
  const conditionOf = ({ name, value }: Operator) => {
    if (typeof value !== "string") return (name === "before" ? lt : gte)(items.createdAt, value);
    return name === "site" ? isOnSite(value) : hasTag(value);
  };
  const isChoice = ({ name, isNegated }: Operator) => name === "site" && !isNegated;
  return and(
    matching(db, filter),
    or(...operators.filter(isChoice).map(conditionOf)),
    ...operators
      .filter((operator) => !isChoice(operator))
      .map((operator) =>
        operator.isNegated ? not(sql`coalesce(${conditionOf(operator)}, false)`) : conditionOf(operator),
      ),
  );
}

/** The tags that every item of that scope has. */
export function tagsOfScope({ tag, starred, archived }: Filter, operators: Operator[]): string[] {
  const typed = operators.flatMap((operator) => (operator.name === "tag" && !operator.isNegated ? operator.value : []));
  return [tag, starred && STARRED, archived && ARCHIVED, ...typed].flatMap((tag) => tag || []);
}
