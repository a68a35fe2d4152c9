// `npm run demo`: Intake on throwaway data, beside a site that fails in every way.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { catchSignals } from "../cli/signals.js";

const { ended, end } = catchSignals();
const folder = mkdtempSync(join(tmpdir(), "intake-demo-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
// Here there is no trigger.config.ts, so the tasks are Intake's own.
process.chdir(folder);

// Nothing of the user's may be reached: no database, engine, webhook or model.
for (const name of Object.keys(process.env))
  if (/^(INTAKE_|TRIGGER_|DATABASE_URL$)/.test(name)) delete process.env[name];
Object.assign(process.env, {
  PORT: "0",
  INTAKE_DATA_DIR: join(folder, "data"),
  INTAKE_FETCH_ALLOW: "127.0.0.1/32",
  // The failures are on purpose, and their log would bury the guide.
  INTAKE_LOG_LEVEL: "silent",
  NODE_OPTIONS: `${process.env.NODE_OPTIONS ?? ""} --import=${new URL("crash.js", import.meta.url)}`,
});

try {
  console.log(`\n  Starting the demo in ${folder}`);
  // Only now, because these modules act on the variables as they load.
  await (await import("./demo.js")).runDemo(ended, end);
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
process.exit();
