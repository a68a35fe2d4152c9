import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

/** These need more than Node: Chromium, nginx, pgbouncer or npm's registry. */
const SYSTEM_TESTS: Record<string, string> = { system: "tests/system", "browser-postgres": "tests/system/dashboard" };

/** Each test file loads these anew, and they are 700 modules unless they are bundled first. */
const MANY_MODULES = [
  ...["@trigger.dev/sdk", "@trigger.dev/core/v3", "@trigger.dev/core/v3/{errors,isomorphic,tracer,workers}"],
  ...["drizzle-orm", "drizzle-orm/{pg-core,postgres-js}", "zod", "zod/v4", "@hono/zod-openapi"],
];

/** With no earlier run to go by, vitest starts the largest files first, and a short one that runs a server for a minute last. */
class ServersFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const sorted = await super.sort(files);
    const servers = sorted.filter(({ moduleId }) => readFileSync(moduleId, "utf8").includes("support/product.js"));
    return [...new Set([...servers, ...sorted])];
  }
}

export default defineConfig(({ mode }) => ({
  test: {
    include: [`${SYSTEM_TESTS[mode] ?? "tests"}/**/*.test.ts`],
    exclude: ["**/node_modules/**", ...(SYSTEM_TESTS[mode] ? [] : ["tests/system/**"])],
    globalSetup: [
      "tests/support/build.ts",
      // The system tests install packages among their temporary files, which memory may neither hold nor run.
      ...(mode === "system" ? [] : ["tests/support/temporary-files.ts"]),
      ...(mode.endsWith("postgres") ? ["tests/support/postgres-mode.ts"] : []),
    ],
    // Most tests start real processes. These bound a hang; no test passes or fails on speed.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 60_000, interval: 25 } },
    // A test often waits, for a timer or for another process, so one file a core would leave them idle.
    maxWorkers: Math.min(2 * availableParallelism(), 8),
    sequence: { sequencer: ServersFirst },
    deps: { optimizer: { ssr: { enabled: true, include: MANY_MODULES } } },
    env: {
      // The SDK defaults to the cloud. Anything that a test forgets to point at its own server meets a closed port.
      TRIGGER_API_URL: "http://127.0.0.1:1",
      TRIGGER_SECRET_KEY: "",
      DATABASE_URL: "",
      NODE_OPTIONS: `--require=${JSON.stringify(join(import.meta.dirname, "tests/support/optimize-late.cjs"))}`,
    },
  },
}));
