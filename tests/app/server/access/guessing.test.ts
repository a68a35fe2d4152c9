import { beforeEach, expect, test, vi } from "vitest";
import { Guessing } from "../../../../app/server/access/guessing.js";
import { log } from "../../../../trigger/index.js";

const [RIGHT, WRONG] = [true, false];
const stranger = { address: "127.0.0.1", userAgent: "stranger" };
const script = { address: "127.0.0.1", userAgent: "script" };
const warn = vi.spyOn(log, "warn").mockImplementation(() => {});

let guessing: Guessing;
beforeEach(() => {
  guessing = new Guessing();
  warn.mockClear();
});

const guess = (times: number, now = 0) => Array.from({ length: times }, () => guessing.waitFor(stranger, WRONG, now));

test("ten wrong tokens are answered at once, and then each waits longer, up to five seconds", () => {
  const waits = guess(300);
  expect(waits.slice(8, 13)).toEqual([0, 0, 1000, 1100, 1200]);
  expect(Math.max(...waits)).toBe(5000);
});

test("a new address for each guess gains nothing", () => {
  const waits = Array.from({ length: 50 }, (_, n) => guessing.waitFor({ address: `203.0.113.${n}` }, WRONG, 0));
  expect(waits.filter((wait) => wait === 0)).toHaveLength(10);
});

test("the right token waits as a wrong one does, and nothing gives it away until it has been answered", () => {
  guess(10);
  expect(guessing.waitFor(script, RIGHT, 0)).toBe(1000);
  expect(guessing.waitFor(script, WRONG, 999)).toBe(1100);
});

test("a sender that has shown the right token does not wait, and posing as it gains one guess", () => {
  guessing.waitFor(script, RIGHT, 0);
  guess(300);
  expect([RIGHT, RIGHT, WRONG, WRONG].map((isRight) => guessing.waitFor(script, isRight, 1))).toEqual([0, 0, 0, 5000]);
});

test("however long the flood, nobody waits six seconds after it, and a minute later it is forgotten", () => {
  guess(10_000);
  expect(guessing.waitFor(script, RIGHT, 6000)).toBe(0);
  expect(guess(10, 60_000)).toEqual(Array(10).fill(0));
});

test("a flood writes few lines, which count every wrong token", () => {
  for (let second = 0; second <= 120; second++) guess(100, second * 1000);
  guess(1, 600_000);
  expect(warn.mock.calls.length).toBeLessThan(40);
  expect(warn.mock.calls.reduce((sum, [{ wrongTokens }]) => sum + wrongTokens, 0)).toBe(12_101);
});
