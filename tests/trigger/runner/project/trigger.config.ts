import { defineConfig } from "@trigger.dev/sdk";

export default defineConfig({
  project: "proj_test",
  dirs: ["./trigger"],
  maxDuration: 600,
  retries: { enabledInDev: false, default: { maxAttempts: 3, minTimeoutInMs: 1, maxTimeoutInMs: 1 } },
});
