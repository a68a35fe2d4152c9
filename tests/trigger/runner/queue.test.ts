import fc from "fast-check";
import { expect, test } from "vitest";
import { RunQueue } from "../../../trigger/runner/queue.js";

const perTenant = { name: "tenant", perKey: 1 };
const LIMITS = [[], [perTenant], [{ name: "api", total: 2 }], [{ name: "task", perKey: 2, total: 3 }, perTenant]];

const move = fc.record({
  verb: fc.constantFrom("add", "add", "take", "take", "release", "remove"),
  limits: fc.constantFrom(...LIMITS),
  key: fc.constantFrom(undefined, "a", "b"),
  priority: fc.constantFrom(0, 5, 3600),
  pick: fc.nat(),
});

test("the queue always offers the run that a walk through all waiting runs would find", () => {
  const property = fc.property(fc.array(move, { minLength: 50, maxLength: 200 }), (moves) => {
    const queue = new RunQueue();
    const waiting = [];
    const executing = [];
    const fits = (run) =>
      run.limits.every((limit) => {
        const holders = executing.filter((other) => other.limits.includes(limit));
        const ofKey = holders.filter((other) => other.options.concurrencyKey === run.options.concurrencyKey);
        return holders.length < (limit.total ?? Infinity) && ofKey.length < (limit.perKey ?? Infinity);
      });

    for (const [second, { verb, limits, key, priority, pick }] of moves.entries()) {
      const takeFrom = (runs) => runs.splice(pick % runs.length, 1)[0];
      if (verb === "add") {
        const run = {
          machine: "small-1x",
          priority,
          options: { concurrencyKey: key },
          limits,
          turn: (second - priority) * 1000,
        };
        waiting.push(run);
        queue.add(run, limits);
      }
      if (verb === "release" && executing.length > 0) queue.release(takeFrom(executing));
      if (verb === "remove" && waiting.length > 0) queue.remove(takeFrom(waiting));
      if (verb === "take") {
        const next = queue.next(() => true);
        expect(next?.run).toBe(waiting.toSorted((a, b) => a.turn - b.turn).find(fits));
        next?.take();
        if (next) executing.push(...waiting.splice(waiting.indexOf(next.run), 1));
      }
    }
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
