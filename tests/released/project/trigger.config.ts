import { defineConfig } from "@trigger.dev/sdk";

export default defineConfig({ project: "bench", dirs: ["trigger"], maxDuration: 60, retries: { enabledInDev: true } });
