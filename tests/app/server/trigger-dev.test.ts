import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { taskContext } from "@trigger.dev/core/v3";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { inspectLedger } from "../../../db/migrations/migrate.js";
import { EngineLink, identifyEngine } from "../../../trigger/library/engine/engine.js";
import config from "../../../trigger.config.js";
import { useLedger } from "../../db/ledger.js";
import { cleanEnv } from "../../support/product.js";

afterEach(() => {
  taskContext.disable();
  vi.unstubAllEnvs();
});

const ledger = useLedger();

async function isSameEngine(bound, own) {
  await ledger.sql("update intake.ledger set engine = $1::text::jsonb", [JSON.stringify(bound)]);
  return !(await inspectLedger(ledger.db, own)).hasOtherEngine;
}

function enterRun(ref = "proj_a") {
  taskContext.setGlobalTaskContext({ ctx: { project: { ref } }, worker: {} });
}

function serverWith(secretKey: string, env = {}) {
  for (const [name, value] of Object.entries({ TRIGGER_PROJECT_REF: "proj_a", ...env })) vi.stubEnv(name, value);
  const id = identifyEngine({ secretKey });
  vi.unstubAllEnvs();
  return id;
}

test.each(["prod", "stg", "dev"])(
  "a %s worker belongs with a server that has another key of its environment",
  async (type) => {
    const servers = [serverWith(`tr_${type}_sk_named`), serverWith(`tr_${type}_sk_named`, { TRIGGER_PROJECT_REF: "" })];
    // Made before the run, as when a task's file connects while it loads.
    const worker = new EngineLink({ secretKey: `tr_${type}_root` });
    enterRun();
    for (const server of servers) expect(await isSameEngine(server, worker.id)).toBe(true);
    taskContext.disable();
    for (const server of servers) expect(await isSameEngine(server, worker.id)).toBe(true);
  },
);

test("a worker of another project or environment does not", async () => {
  const server = serverWith("tr_prod_sk_named");
  enterRun();
  expect(await isSameEngine(server, identifyEngine({ secretKey: "tr_stg_root" }))).toBe(false);
  taskContext.disable();
  enterRun("proj_b");
  expect(await isSameEngine(server, identifyEngine({ secretKey: "tr_prod_root" }))).toBe(false);
});

test.each([
  ["tr_preview_sk_x", { TRIGGER_PREVIEW_BRANCH: "refs/heads/checkout" }, "preview/checkout"],
  ["tr_preview_sk_x", { VERCEL_GIT_COMMIT_REF: "checkout" }, "preview/checkout"],
  ["tr_dev_sk_x", { TRIGGER_DEV_BRANCH: "checkout" }, "dev/checkout"],
  ["tr_dev_sk_x", { TRIGGER_DEV_BRANCH: "default" }, "dev"],
  ["tr_prod_sk_x", { VERCEL_GIT_COMMIT_REF: "main" }, "prod"],
])("%s with %o is the environment %s, to which the SDK will send its runs", (key, env, environment) => {
  expect(serverWith(key, env).environment).toBe(environment);
});

test.each(["dev", "deploy"])("the CLI's %s is not started without a project ref", (command) => {
  const cwd = mkdtempSync(join(tmpdir(), "intake-test-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const script = resolve("scripts/trigger.js");
  const { status, stderr } = spawnSync(process.execPath, [script, command], { cwd, env: cleanEnv(), encoding: "utf8" });
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^Set TRIGGER_PROJECT_REF/)]);
});

test("a deploy with no languages chosen resets the deployed variable, which might name one that the image lacks", () => {
  vi.stubEnv("INTAKE_OCR_LANGUAGES", undefined);
  const layers = [];
  const addLayer = (layer) => layers.push(layer);
  for (const extension of config.build.extensions) extension.onBuildStart?.({ target: "deploy", addLayer });
  expect(layers).toMatchObject([{ deploy: { env: { INTAKE_OCR_LANGUAGES: "eng" }, override: true } }]);
});
