import { domainToASCII } from "node:url";
import { cleanText } from "../text.js";
import { type Figure, figuresIn } from "./search-figures.js";
import { formerTermsOf, inPhrase, type Term, termsOf, withAffixesJoined, withReadableLinks } from "./terms.js";

/** Words after this many are ignored. Operators and exclusions are counted apart, so that a pasted passage drops no filter. */
const MOST = { words: 32, filters: 100 };

export type Word = Pick<Term, "term" | "spelling" | "parts" | "isDotted"> & {
  /** It also matches the words that begin with it. */
  isPrefix: boolean;
  /** It also matches its plurals and tenses. */
  hasForms: boolean;
  /** It stands bare in the query, so a near match may replace it. */
  isLoose: boolean;
  formerTerms: string[];
};

/** An item must have all of the words, and the terms of each phrase in a row. A phrase's terms are among the words. */
export type Wanted = { words: Word[]; phrases: Term[][] };

export type Operator = { isNegated: boolean } & (
  | { name: "site" | "tag"; value: string }
  | { name: "before" | "after"; value: Date }
);

export type SearchQuery = Wanted & {
  unwanted: Wanted[];
  operators: Operator[];
  figures: Figure[];
  /** The terms of the loose words in the order typed, with their repeats. */
  looseTerms: Term[];
};

const QUOTES = '"“”„«»「」';
const NAMES = "site|tag|before|after";
/** Phones put a space after a colon. It is skipped, unless what follows is plainly no value. */
const SPACE_BEFORE_VALUE = `(?:(?<=site:|tag:)\\s+(?!-|(?:${NAMES}):)|\\s+(?=\\d{4}))`;
/** A quotation mark that is never closed is only punctuation, and so are the dashes of `--force`. */
const CLAUSE = new RegExp(
  `(-(?!-))?(?:(${NAMES}):${SPACE_BEFORE_VALUE}?)?(?:[${QUOTES}]([^${QUOTES}]*)[${QUOTES}]|(\\S+))`,
  "giu",
);

/** Any text is a query: what cannot be read as an operator is searched for as words. */
export function parseQuery(typed: string): SearchQuery {
  const query: SearchQuery = { words: [], phrases: [], unwanted: [], operators: [], figures: [], looseTerms: [] };
  const wantedTexts: string[] = [];
  const room = { ...MOST };
  for (const [, minus, name, quoted, bare] of withAffixesJoined(cleanText(typed)).matchAll(CLAUSE)) {
    const value = quoted ?? bare ?? "";
    const operator = name && operatorOf(name.toLowerCase(), value, Boolean(minus));
    if (operator) {
      if (room.filters-- > 0) query.operators.push(operator);
      continue;
    }

    const left = minus ? room.filters : room.words;
    if (left <= 0) continue;
    const text = withReadableLinks(name ? `${name} ${value}` : value);
    const terms = [...termsOf(text)].slice(0, Math.min(left, MOST.words));
    const isQuoted = quoted !== undefined;
    const words = wordsOf(text, terms, { isQuoted, isLoose: !isQuoted && !minus });
    const phrases = (isQuoted || minus) && words.length > 1 ? [terms] : [];
    if (minus && words.length > 0) {
      query.unwanted.push({ words, phrases });
      room.filters -= terms.length;
      continue;
    }
    const fresh = words.filter(
      ({ term }, at) => isQuoted || ![...query.words, ...words.slice(0, at)].some((word) => word.term === term),
    );
    query.words.push(...fresh);
    query.phrases.push(...phrases);
    if (!isQuoted) query.looseTerms.push(...terms);
    wantedTexts.push(text);
    room.words -= fresh.length;
  }
  return { ...query, figures: figuresIn(wantedTexts) };
}

function wordsOf(text: string, terms: Term[], { isQuoted, isLoose }: { isQuoted: boolean; isLoose: boolean }): Word[] {
  // The last character of an unspaced run is already part of the piece before it.
  return terms
    .filter(({ end }, at) => end !== terms[at - 1]?.end)
    .map(({ term, spelling, parts, start, end }) => ({
      ...{ term, spelling, parts, isLoose },
      isDotted: start === 1 && text.startsWith(".") && spelling !== undefined && !/^\d/.test(term),
      // A single letter matches only itself, or "C" would find most things.
      isPrefix: spelling === undefined || (isLoose && term.length > 1),
      hasForms: spelling !== undefined && !isQuoted,
      formerTerms: spelling === undefined ? [term] : formerTermsOf(text.slice(start, end)),
    }));
}

function operatorOf(name: string, value: string, isNegated: boolean): Operator | undefined {
  if (name === "before" || name === "after") {
    const day = dayOf(value);
    return day && { name, value: day, isNegated };
  }
  const given = name === "site" ? siteOf(value) : value.trim();
  return given ? { name: name === "site" ? "site" : "tag", value: given, isNegated } : undefined;
}

/** The start of a year, a month or a day, in UTC. */
function dayOf(value: string): Date | undefined {
  const [, year, month = "1", day = "1"] = /^([1-9]\d{3})(?:[-/](\d\d?)(?:[-/](\d\d?))?)?$/.exec(value) ?? [];
  const date = new Date(Date.UTC(Number(year), Number(month) - 1, Number(day)));
  return date.getUTCMonth() === Number(month) - 1 ? date : undefined;
}

/** People paste whole links, and a site is the same with and without `www`. */
function siteOf(value: string): string {
  const [, host = ""] = /^(?:https?:\/\/)?(?:www\.|\*?\.)?(\[.*?\]|[^/:?#]*)/i.exec(value.trim()) ?? [];
  return domainToASCII(host) || host.toLowerCase();
}

/** A phrase as it stands in `textWords`. */
export const spelledOut = (phrase: Term[]) => ` ${phrase.map(inPhrase).join(" ")} `;

/** The query with each of its loose clauses changed. Those are what stands bare between two spaces. */
export function rewrite(typed: string, change: (clause: string) => string): string {
  return [...withAffixesJoined(cleanText(typed)).matchAll(CLAUSE)]
    .map(([clause, minus, name, quoted]) => (minus || name || quoted !== undefined ? clause : change(clause)))
    .filter(Boolean)
    .join(" ");
}

/** A clause with some of its words, given by their terms, replaced. */
export function respell(clause: string, replacements: Map<string, string>): string {
  return [...termsOf(clause)].reduceRight(
    (text, { term, start, end }) =>
      replacements.has(term) ? text.slice(0, start) + replacements.get(term) + text.slice(end) : text,
    clause,
  );
}

/** The query with each operator that has a space after its colon read as words, as in "price tag: too high". */
export const withoutSpacedOperators = (typed: string) =>
  typed.replace(CLAUSE, (clause, minus?: string, name?: string) =>
    name && !minus ? clause.replace(/^(\w+):(?=\s)/, "$1") : clause,
  );
