import { expect, onTestFinished, test } from "vitest";
import { Crowding } from "../../../trigger/runner/crowding.js";

/** Two cores, with an attempt on each, on a machine that is idle for this share of its time. */
function crowded(idleShare: number) {
  const seen = { rooms: [] as number[], all: 0 };
  const crowding = new Crowding(
    2,
    () => seen.rooms.push(crowding.room()),
    () => {
      seen.all += 200;
      return { idle: idleShare * seen.all, all: seen.all };
    },
  );
  onTestFinished(() => crowding.stop());
  const workers = [{}, {}];
  for (const worker of workers) crowding.began(worker, "read");
  return { crowding, workers, rooms: seen.rooms };
}

test("on a busy machine, a short attempt begins only in place of another", () => {
  const { crowding, workers } = crowded(0.05);
  expect(crowding.room()).toBe(0);
  crowding.ended(workers[0], 10);
  expect(crowding.room()).toBe(1);
});

test("attempts that wait, and so leave the machine idle, keep no other from beginning", async () => {
  const { crowding, rooms } = crowded(0.9);
  expect(crowding.room()).toBe(0);
  await expect.poll(() => rooms[0]).toBe(Infinity);
});

test("nor do attempts that compute for a long time, and the pool is told without asking again", async () => {
  const { crowding, rooms } = crowded(0);
  expect(crowding.room()).toBe(0);
  await expect.poll(() => rooms.at(-1)).toBeGreaterThan(0);
  expect(rooms).not.toContain(Infinity);
});

test("nor do those of a task that waits for long, on a machine that other programs keep busy, until it stops waiting", () => {
  const { crowding, workers } = crowded(0);
  crowding.ended(workers[0], 400);
  crowding.began(workers[0], "read");
  expect(crowding.room()).toBe(2);

  crowding.began({}, "index");
  expect(crowding.room()).toBe(1);
  crowding.ended(workers[0], 10);
  expect(crowding.room()).toBe(0);
});
