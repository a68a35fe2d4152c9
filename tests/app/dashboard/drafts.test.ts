import { expect, test } from "vitest";
import { draftOf, readDraft } from "../../../app/dashboard/settings/drafts.js";

const SECONDS = { type: "number", unit: "s" } as const;

test.each([
  ["90", 90],
  ["10m", 600],
  [" 1 H 30 min ", 5400],
  ["1.1h", 3960],
  ["2 days", 172_800],
  ["", null],
])("the time %j is %j seconds", (text, value) => expect(readDraft(SECONDS, text)).toEqual({ value }));

test.each(["10x", "1h 30", "-5", "1e3", "1,5m", "m", "1500ms"])("the time %j is refused", (text) =>
  expect(readDraft(SECONDS, text, { min: 0, max: 9999 })).toEqual({ problem: expect.stringMatching(/^Give/) }),
);

test.each([0, 5, 150, 600, 3601, 1_209_600])("%i seconds are shown without rounding", (value) =>
  expect(readDraft(SECONDS, draftOf(SECONDS, value))).toEqual({ value }),
);
