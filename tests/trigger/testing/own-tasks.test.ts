// Intake's own tasks under `explore`. Only the model server is asked with `fetch`: pages go through `safeFetch`.
import { afterAll, expect, test, vi } from "vitest";
import { parseLink } from "../../../trigger/extract/link.js";
import { startTestKit } from "../../../trigger/testing/index.js";
import { reply, startSite } from "../../support/site.js";

// Tasks must load after the kit, and the sorted imports above would put them before it.
const { classifyUrlTask } = await import("../../../trigger/tasks/classify-url.js");
const { enrichItemTask } = await import("../../../trigger/tasks/enrich-item.js");
const { saveLink } = await import("../../../app/server/items/save.js");

vi.spyOn(console, "log").mockImplementation(() => {});
const site = await startSite();
const kit = await startTestKit({
  tasks: [classifyUrlTask, enrichItemTask],
  env: { INTAKE_FETCH_ALLOW: "127.0.0.0/8", INTAKE_MODEL_URL: "https://model.example/v1", INTAKE_MODEL: "small" },
});
afterAll(async () => {
  site.close();
  await kit.stop();
});
kit.fetch(() => Response.json({ choices: [{ message: { content: '{"tags": ["apiary"], "summary": "Bees."}' } }] }));

test("a saved link comes to rest whatever becomes of its question to the model", async () => {
  const save = () => saveLink(parseLink(site.address(reply.article()).url), {});
  // An answer that never arrived has to be asked for again.
  const exploration = await kit.explore(save, { mayRepeat: ["/chat/completions"] });
  expect(exploration).toEqual({
    requests: ["POST https://model.example/v1/chat/completions"],
    trials: 4,
    findings: [],
  });
});
