// Runs Trigger.dev's CLI with the variables of .env, which by itself it reads only in part: not TRIGGER_API_URL.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { register } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

// The server's own readers, from their source, so that both see the same variables.
register("./run.js", import.meta.url);
const { loadEnvFile } = await import("../app/cli/env-file.js");
const { readPrivateAuthorities } = await import("../trigger/library/engine/private-authority.js");

/** The CLI is a process of its own, which takes authorities only from a file. */
function passOnAuthorities() {
  const authorities = readPrivateAuthorities();
  if (authorities.length === 0) return;
  const folder = mkdtempSync(join(tmpdir(), "intake-ca-"));
  process.on("exit", () => rmSync(folder, { recursive: true }));
  const { NODE_EXTRA_CA_CERTS: others } = process.env;
  const file = join(folder, "ca.pem");
  writeFileSync(file, [...authorities, others ? readFileSync(others, "utf8") : ""].join(""));
  process.env.NODE_EXTRA_CA_CERTS = file;
}

try {
  loadEnvFile();
  passOnAuthorities();
  if (!process.env.TRIGGER_PROJECT_REF?.startsWith("proj_")) {
    throw new Error(
      "Set TRIGGER_PROJECT_REF, in the environment or in .env, to the ref of your Trigger.dev project. " +
        "It begins with proj_, and is in the project's settings.",
    );
  }
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exit(1);
}

const cli = fileURLToPath(import.meta.resolve("trigger.dev"));
// Ctrl-C reaches the CLI too, which needs a moment to cancel its runs.
process.on("SIGINT", () => {});
// The SDK's version is pinned, so the CLI's offer to update it would only do harm.
const args = [cli, ...process.argv.slice(2), "--skip-update-check"];
process.exitCode = spawnSync(process.execPath, args, { stdio: "inherit" }).status ?? 1;
