import { defineConfig } from "@trigger.dev/sdk";

export default defineConfig({ project: "proj_observed", dirs: ["trigger"], maxDuration: 300 });
