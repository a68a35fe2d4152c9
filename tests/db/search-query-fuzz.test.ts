// Seeded property tests of the search query's parser. FUZZ_SEED chooses other cases.
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseQuery } from "../../db/content/search-query.js";
import { FUZZ } from "../support/fuzz.js";

const SYNTAX = [
  ..."\"“”«「 -:/.,*\\'\0\n\ud800",
  "site:",
  "tag:",
  "before:",
  "after:",
  "2024",
  "-02",
  "-31",
  "https://",
  "港",
];
const anyText = fc
  .array(fc.oneof(fc.constantFrom(...SYNTAX), fc.string({ unit: "binary", maxLength: 4 }), fc.string()), {
    size: "medium",
  })
  .map((pieces) => pieces.join(""));

test("any text gives terms and values that a database accepts", () => {
  fc.assert(
    fc.property(anyText, (typed) => {
      const { operators, unwanted, ...wanted } = parseQuery(typed);
      const terms = [wanted, ...unwanted].flatMap(({ words }) => words.map(({ term }) => term));
      const values = operators.map(({ value }) => (value instanceof Date ? value.toISOString() : value));
      for (const text of [...terms, ...values]) expect(text).toMatch(/^[^\0\p{Cs}]+$/u);
      for (const { words } of unwanted) expect(words).not.toEqual([]);
    }),
    FUZZ,
  );
});

const word = fc.stringMatching(/^[bcdfg]{3,8}$/);
const day = fc.date({ min: new Date("1990-01-01"), max: new Date("2090-01-01"), noInvalidDate: true });

test("the clauses of a query mean the same in any order, with any space between them", () => {
  const queries = fc.tuple(
    fc.uniqueArray(word, { minLength: 7, maxLength: 7 }),
    day,
    fc.constantFrom(" ", "\t", " \u3000 "),
  );
  fc.assert(
    fc.property(queries, fc.shuffledSubarray([0, 1, 2, 3, 4, 5], { minLength: 6 }), ([words, date, gap], order) => {
      const [bare, first, second, without, site, ...tag] = words;
      const [written] = date.toISOString().split("T");
      const clauses = [
        bare,
        `"${first} ${second}"`,
        `-${without}`,
        `site:${site}.example`,
        `-tag:"${tag.join(" ")}"`,
        `after:${written}`,
      ];
      const query = parseQuery(order.map((at) => clauses[at]).join(gap));

      const termsIn = (terms) => terms.map(({ term }) => term);
      expect(termsIn(query.words).sort()).toEqual([bare, first, second].sort());
      expect(query.phrases.map(termsIn)).toEqual([[first, second]]);
      expect(query.unwanted.map(({ words }) => termsIn(words))).toEqual([[without]]);
      expect(query.operators.toSorted((a, b) => a.name.localeCompare(b.name))).toEqual([
        { name: "after", value: new Date(written), isNegated: false },
        { name: "site", value: `${site}.example`, isNegated: false },
        { name: "tag", value: tag.join(" "), isNegated: true },
      ]);
    }),
    FUZZ,
  );
});
