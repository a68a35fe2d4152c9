import { defineConfig } from "@trigger.dev/sdk";

export default defineConfig({ project: "proj_test", dirs: ["./trigger"], maxDuration: 600 });
