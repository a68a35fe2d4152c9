import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { onPostgres } from "../support/database.js";

/** Runs the command, which must find no fault, and returns the counts that it prints. */
async function chaos(...options: string[]) {
  const command = spawn(process.execPath, ["scripts/run.js", "tests/chaos/main.ts", ...options]);
  onTestFinished(() => void command.kill());
  const [output, errors, [code]] = await Promise.all([
    text(command.stdout),
    text(command.stderr),
    once(command, "exit"),
  ]);
  expect(code, output + errors).toBe(0);
  return Object.fromEntries(
    [...output.matchAll(/^(\S.*?) {2,}(\d+)$/gm)].map(([, name, count]) => [name, Number(count)]),
  );
}

const NO_FAULTS = {
  "items lost": 0,
  "items stuck": 0,
  "shown failed with an attempt left": 0,
  "regressed from completed": 0,
  "steps that succeeded twice": 0,
  "attempts over budget": 0,
  "events never delivered": 0,
  "deliveries of uncommitted events": 0,
};

describe.runIf(onPostgres)("npm run chaos", { timeout: 400_000 }, () => {
  test("a small round of kills leaves the ledger true", async () => {
    const counts = await chaos("--seed", "1", "--items", "50");

    expect(counts).toMatchObject(NO_FAULTS);
    for (const name of [
      "workers killed",
      "servers killed",
      "connections killed",
      "processes frozen",
      "events delivered",
      "Retries won",
      "children",
    ])
      expect(counts[name], name).toBeGreaterThan(0);
  });

  test("a short outage costs nothing", async () => {
    const counts = await chaos("--outage", "3", "--items", "40");

    expect(counts).toMatchObject({ ...NO_FAULTS, "items completed": 40, "wrong answers in the outage": 0 });
    expect(counts["items open when it began"]).toBeGreaterThan(0);
  });
});
