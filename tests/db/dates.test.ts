import { expect, test } from "vitest";
import { parsePeriod, typedDay } from "../../db/content/dates.js";

test.each([
  ...["2024-03-25", " 2024/3/25 ", "20240325", "25.3.2024", "25. 3. 24", "25/03/2024", "3/25/24", "25 Mar 2024"],
  ...["25th of March 2024", "March 25, 2024", "Monday, 25 March 2024", "25. März 2024", "25 de marzo de 2024"],
  ...["2024年3月25日", "2024-03-25T23:30:00-08:00", "2024-03-25 00:30 +11:00"],
])("the typed day %s is read as it is written", (typed) => {
  expect(typedDay(typed)).toEqual({ day: "2024-03-25" });
});

test("a typed day that could be two is not guessed", () => {
  expect(typedDay("3/4/2024").why).toContain("Write 2024-04-03 or 2024-03-04.");
  expect(["3.4.2024", "4/4/1923"].map(typedDay)).toEqual([{ day: "2024-04-03" }, { day: "1923-04-04" }]);
});

test.each(["2023-02-29", "2024", "March 2024", "45000", "1700000000", "25.3.65", "0024-03-25", "soon"])(
  "%s is no day",
  (typed) => expect(typedDay(typed).why).toContain(`"${typed}" is not a day`),
);

test.each([
  ["2024", "2024-01-01", "2024-12-31"],
  ...["2024-02", "2/2024", "02.2024", "February 2024", "feb. 2024"].map((typed) => [typed, "2024-02-01", "2024-02-29"]),
  ["5.3.2024", "2024-03-05", "2024-03-05"],
  ["2023-11 .. 2024", "2023-11-01", "2024-12-31"],
  ["2024..", "2024-01-01", undefined],
  ["..1999-12", undefined, "1999-12-31"],
])("the period %s", (typed, from, to) => expect(parsePeriod(typed)).toEqual({ from, to }));

test.each(["", "..", "2024-13", "2024-00", "2024..2023", "2022..2023..2024", "Smarch 2024", "3/4/2024"])(
  "%j is no period",
  (typed) => expect(parsePeriod(typed)).toBeUndefined(),
);
