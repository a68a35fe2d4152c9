import { defineConfig } from "@trigger.dev/sdk";

export default defineConfig({
  project: "proj_bookmarks",
  dirs: ["trigger"],
  maxDuration: 300,
  // Without this, a run in dev skips `catchError` and fails on its first error.
  retries: { enabledInDev: true, default: { maxAttempts: 2 } },
});
