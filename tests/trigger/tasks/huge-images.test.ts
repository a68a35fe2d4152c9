import { resolve } from "node:path";
import { afterAll, expect, test } from "vitest";
import { analyzeImage, analyzeMediaCover } from "../../../trigger/tasks/steps.js";
import { startTestKit } from "../../../trigger/testing/index.js";
import { createTestDatabase } from "../../support/database.js";
import { photo } from "../../support/files.js";
import { reply, startSite } from "../../support/site.js";

const [site, { url: databaseUrl, drop }] = await Promise.all([startSite(), createTestDatabase()]);
const env = { INTAKE_FETCH_ALLOW: "127.0.0.0/8", INTAKE_LOG_LEVEL: "silent" };
const kit = await startTestKit({ configFile: resolve("trigger.config.ts"), databaseUrl, env });
afterAll(async () => {
  site.close();
  await kit.stop().then(drop);
});

// The engine takes a SIGKILL for a lack of memory.
test.each([analyzeImage, analyzeMediaCover])(
  "$id is tried once more after its worker is killed",
  async (definition) => {
    const { url } = site.address(reply.body(await photo(), "image/jpeg"));
    kit.crashNext(definition);
    const { steps, events } = await kit.run(definition.with({ url, illustrates: true }));
    expect(steps[0]).toMatchObject({ state: "succeeded", attempts: 2 });
    expect(events).toContainEqual(expect.objectContaining({ type: "warning", reason: "crashed" }));
  },
);
