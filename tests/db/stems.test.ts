import { expect, test } from "vitest";
import { stemOf } from "../../db/content/stems.js";

test("a word that two languages share keeps its own stem in each", () => {
  const word = { term: "parties", spelling: "parties" };
  const stems = (["en", "fr", "en", "fr"] as const).map((language) => stemOf(word, language));
  expect(stems).toEqual(["parti", "part", "parti", "part"]);
});
