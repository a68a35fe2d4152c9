import { defineConfig } from "@trigger.dev/sdk";

export default defineConfig({
  project: "proj_plain",
  dirs: ["trigger"],
  maxDuration: 300,
  retries: { enabledInDev: true, default: { maxAttempts: 3 } },
});
