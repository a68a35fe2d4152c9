import { expect, test } from "vitest";
import { runsAtOnce } from "../../../trigger/tasks/shared/machines.js";

test.each([
  [undefined, 5, 1],
  ["4", 1, 1],
  ["16", 11, 2],
  ["64", 43, 10],
])("workers with %s GB take %i small runs and %i medium ones", (INTAKE_WORKER_MEMORY_GB, small, medium) => {
  expect(runsAtOnce({ INTAKE_WORKER_MEMORY_GB })).toEqual({ small, medium });
});

test.each(["3", "16GB", "8.5"])("%s is refused", (INTAKE_WORKER_MEMORY_GB) => {
  expect(() => runsAtOnce({ INTAKE_WORKER_MEMORY_GB })).toThrow("INTAKE_WORKER_MEMORY_GB must be");
});
