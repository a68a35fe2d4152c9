import { expect, test } from "vitest";
import { findPages, passageOf, placeOnPage } from "../../../app/dashboard/item/pdf/align.js";

const hitsIn = (text, pattern) =>
  [...text.matchAll(pattern)].map(({ 0: hit, index }) => passageOf(text, { start: index, end: index + hit.length }));

test.each([
  ["a split word", "the lighthouse stood", /lighthouse/g, "the light-\nhouse stood", [[4, 16]]],
  [
    "a ligature and a loose accent",
    "die Fünf fließt",
    /Fünf|fließt/g,
    "die F¨unf ﬂießt",
    [
      [4, 9],
      [10, 15],
    ],
  ],
  ["a word that is also part of another", "oilskin and oil", /oil\b/g, "oilskin and oil", [[12, 15]]],
  [
    "the same line twice",
    "oil\noil",
    /oil/g,
    "oil\noil",
    [
      [0, 3],
      [4, 7],
    ],
  ],
  ["words that only OCR read", "Stamp\noil", /oil/g, "Stamp", [undefined]],
])("a hit is placed on a page's layer, with %s", (_, stored, pattern, layer, places) => {
  expect(placeOnPage(layer, hitsIn(stored, pattern)).map((place) => place && [place.start, place.end])).toEqual(places);
});

test("a hit in a scanned page is not given to a typed page that has the same word", () => {
  const stored = "Typed oil\n\nScanned oil\n\nMore oil";
  expect(findPages(["Typed oil", "", "More oil"], hitsIn(stored, /oil/g))).toEqual([1, null, 3]);
});
