import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { startTestKit } from "../../../trigger/testing/index.js";

const kit = await startTestKit({ configFile: join(import.meta.dirname, "several-files/trigger.config.ts") });
afterAll(() => kit.stop());

test("a global hook applies only to the tasks whose file imports it, or to all if it is in init.ts", async () => {
  expect((await kit.trigger("hooked", {})).output).toEqual(["init", "hooked"]);
  expect((await kit.trigger("plain", {})).output).toEqual(["init"]);
});

test("a reaper whose file lacks an observer is reported, but not for one that init.ts registers", async () => {
  await expect(kit.sweep()).rejects.toThrow("these observers: pager. Trigger.dev imports only trigger/reaper.ts");
});
