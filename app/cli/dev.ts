import { randomBytes } from "node:crypto";
import { chmodSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createJsonErrorObject } from "@trigger.dev/core/v3";
import type { Runner } from "../../trigger/runner/runner.js";
import { readConfig } from "../server/config.js";
import type { Development } from "../server/start-engine.js";
import { DEV_KEY_PREFIX } from "./env-file.js";
import { serve } from "./start.js";
import { print, styled, warn } from "./terminal.js";

/** The application's .env names Trigger.dev, or this very runner. The server here must take neither for its engine. */
const IGNORED_VARIABLES = ["TRIGGER_SECRET_KEY", "TRIGGER_API_URL", "INTAKE_HOST", "INTAKE_PUBLIC_URL"];

/** It is kept, so that the application's variables stay right from one day to the next. */
function keptSecretKey(dataDir: string): string {
  const newKey = DEV_KEY_PREFIX + randomBytes(24).toString("hex");
  const file = join(dataDir, "dev-secret-key");
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  // This creates the file if it is missing.
  const kept = readFileSync(file, { encoding: "utf8", flag: "a+" }).trim();
  if (!kept) writeFileSync(file, newKey);
  chmodSync(file, 0o600);
  return kept || newKey;
}

/** A line for each run that ends, since there is no dashboard of runs to look at. */
function printRuns({ engine }: Runner): void {
  const printed = new WeakSet<object>();
  engine.changes.on("change", (run) => {
    const isUnknown = run.status === "PENDING_VERSION" && !engine.findTask(run.taskId);
    if (isUnknown) warn(`There is no task "${run.taskId}". Its run ${run.id} waits until there is one.`);
    if (run.finishedAt === undefined || printed.has(run)) return;
    printed.add(run);
    const status = styled(run.status === "COMPLETED" ? "green" : "red", run.status);
    const { message, stackTrace } = run.error ? createJsonErrorObject(run.error) : {};
    const details = (stackTrace || message)?.split("\n") ?? [];
    void print([[status, ` ${run.taskId} `, styled("dim", `${run.id}, ${run.durationMs} ms`)], ...details]);
  });
}

/** `intake start` on loopback, with the runner at a fixed address and a watch on the tasks' files. */
export async function dev(options: { port?: number }): Promise<void> {
  for (const name of IGNORED_VARIABLES) delete process.env[name];
  const config = readConfig();
  const { reloadOnChange } = await import("../../trigger/runner/watch.js");
  const port = options.port ?? (config.port && config.port + 1);
  const address = { port, secretKey: keptSecretKey(config.dataDir) };

  let variables = "";
  const development: Development = {
    address,
    attach(runner, configFile) {
      variables = `TRIGGER_API_URL=${runner.url}\n  TRIGGER_SECRET_KEY=${runner.secretKey}`;
      printRuns(runner);
      return reloadOnChange(runner, configFile, (error) => {
        if (error)
          return warn("The tasks were not reloaded, so their last version still runs.", ...error.message.split("\n"));
        warn(...runner.bundle().warnings);
        void print([`Reloaded the tasks: ${runner.tasks.map(({ id }) => id).join(", ")}`]);
      });
    },
  };
  await serve(
    config,
    development,
    () => `  With these, your application's own tasks.trigger reaches it:\n\n  ${variables}\n`,
  );
}
