import { defineConfig } from "@trigger.dev/sdk";

export default defineConfig({ project: "proj_agent", dirs: ["trigger"], maxDuration: 300 });
