import { expect, test } from "vitest";
import { hasRoom } from "../../../trigger/runner/machines.js";

const large = { machine: "medium-1x", priority: 1800 };
const bulk = { machine: "small-1x", priority: 0 };
const urgent = { machine: "small-1x", priority: 3600 };

test.each([
  ["urgent runs take every worker", urgent, { workers: 4 }, 4],
  ["bulk runs leave one of three workers", bulk, { workers: 3 }, 2],
  ["bulk runs take both of two workers", bulk, { workers: 2 }, 2],
  ["large runs leave one worker", large, { workers: 4 }, 3],
  ["a large run takes the only worker", large, { workers: 1 }, 1],
  ["large runs get a core each", large, { cores: 2 }, 2],
  ["large runs fit the memory", large, { memoryGb: 8 }, 3],
  ["one large run is tried however little memory there is", large, { memoryGb: 1 }, 1],
])("%s", (_name, run, scarce, most) => {
  const capacity = { workers: 16, cores: 16, memoryGb: 64, ...scarce };
  const executing = [];
  while (hasRoom(capacity, executing, run)) executing.push(run);
  expect(executing).toHaveLength(most);
});
