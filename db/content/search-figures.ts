// A figure is an amount, a date or a reference, such as 7,45 or 3 May 2024. It is several terms, each of which many
// items have somewhere, so those that have them in a row come first.
import { LANGUAGES } from "./stems.js";
import { fold, type Term, termsOf } from "./terms.js";

export type Figure = { terms: Term[]; written: string };

/** Each is looked for in the texts, which costs as much as a phrase. */
const MAX_FIGURES = 4;
const MAX_TERMS = 12;

let months: Set<string> | undefined;

/** Some languages spell a month differently beside a day. */
function namesOfMonths(locale: string): string[] {
  const styles = [{ month: "long" }, { month: "long", day: "numeric" }, { month: "short" }] as const;
  return styles.flatMap((style) => {
    const format = new Intl.DateTimeFormat(locale, { ...style, calendar: "gregory" });
    const parts = Array.from({ length: 12 }, (_, month) => format.formatToParts(new Date(2000, month, 15))).flat();
    return parts.flatMap(({ type, value }) => (type === "month" ? fold(value) : []));
  });
}

function isMonth(word: string): boolean {
  months ??= new Set(LANGUAGES.flatMap(namesOfMonths));
  return months.has(fold(word));
}

const hasDigit = (text: string) => /\p{Nd}/u.test(text);

/** The runs of numbers and months. A word of two letters may join them, as in "3rd of May" and "3 de mayo de 2024". */
function spacedFiguresIn(clauses: string[]): string[] {
  const kindOf = (clause: string) => {
    const [first, second] = termsOf(clause);
    if (!first || second) return "-";
    return hasDigit(clause) || isMonth(clause) ? "n" : first.term.length <= 2 ? "j" : "-";
  };
  const runs = [
    ...clauses
      .map(kindOf)
      .join("")
      .matchAll(/n(?:j?n)+/g),
  ];
  return runs.map(({ 0: run, index }) => clauses.slice(index, index + run.length).join(" "));
}

/** The figures among the clauses of a query. */
export function figuresIn(clauses: string[]): Figure[] {
  if (!clauses.some(hasDigit)) return [];
  return [...new Set([...clauses, ...spacedFiguresIn(clauses)])]
    .filter(hasDigit)
    .map((text) => {
      const terms = [...termsOf(text)];
      return { terms, written: text.slice(terms[0]?.start, terms.at(-1)?.end) };
    })
    .filter(({ terms }) => terms.length > 1 && terms.length <= MAX_TERMS)
    .slice(0, MAX_FIGURES);
}
