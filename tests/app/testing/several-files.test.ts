import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { startTestKit } from "../../../app/testing/index.js";

const kit = await startTestKit({ configFile: join(import.meta.dirname, "several-files/trigger.config.ts") });
afterAll(() => kit.stop());

test("a global hook applies only to the tasks whose file imports it, or to all if it is in init.ts", async () => {
  expect((await kit.trigger("hooked", {})).output).toEqual(["init", "hooked"]);
  expect((await kit.trigger("plain", {})).output).toEqual(["init"]);
});
