import { expect, test } from "vitest";
import { afterAwake } from "../../../trigger/extract/awake-timer.js";

test("time in which the process could not run is not counted", async () => {
  const order: string[] = [];
  const timedOut = new Promise((resolve) => afterAwake(1500, () => resolve(order.push("timeout"))));
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1600);
  setTimeout(() => order.push("reply"), 10);
  await timedOut;
  expect(order).toEqual(["reply", "timeout"]);
});
