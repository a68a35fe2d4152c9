import { defineConfig } from "vitest/config";

export default defineConfig(({ mode }) => ({
  test: {
    // System tests need more than Node: Chromium, nginx, pgbouncer or npm's registry.
    include: [mode === "system" ? "tests/system/**/*.test.ts" : "tests/**/*.test.ts"],
    exclude: ["**/node_modules/**", ...(mode === "system" ? [] : ["tests/system/**"])],
    globalSetup: ["tests/support/build.ts", ...(mode === "postgres" ? ["tests/support/postgres-mode.ts"] : [])],
    // Most tests start real processes. These bound a hang; no test passes or fails on speed.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 60_000, interval: 25 } },
    maxWorkers: 3,
    // The SDK defaults to the cloud. Anything that a test forgets to point at its own server meets a closed port.
    env: { TRIGGER_API_URL: "http://127.0.0.1:1", TRIGGER_SECRET_KEY: "", DATABASE_URL: "" },
  },
}));
