import { defineConfig } from "@trigger.dev/sdk";
import { EXTERNAL_PACKAGES } from "./trigger/content/external-packages.js";

export default defineConfig({
  // The embedded runner needs no project.
  project: process.env.TRIGGER_PROJECT_REF ?? "",
  dirs: ["trigger"],
  // Only the files directly in trigger/ can hold tasks.
  ignorePatterns: ["**/trigger/content/**", "**/trigger/lifecycle/**", "**/trigger/pipeline/**"],
  // Each task states its own limit, which the settings may override.
  maxDuration: 300,
  // Without this, a run in dev skips `catchError` and fails on its first error.
  retries: { enabledInDev: true },
  build: { external: EXTERNAL_PACKAGES },
});
