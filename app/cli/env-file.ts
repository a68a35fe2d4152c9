import { readFileSync, statSync } from "node:fs";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import dotenv from "dotenv";

/** Adds the variables of ./.env, where the environment does not have them already. */
export function loadEnvFile(): void {
  // Python's virtual environments are often folders of this name.
  if (statSync(".env", { throwIfNoEntry: false })?.isDirectory() !== false) return;
  // Node's own parser loses the variable after a line of spaces.
  for (const [name, value] of Object.entries(dotenv.parse(legacyHookDecode(readFileSync(".env"))))) {
    process.env[name] ??= value;
  }
}

/** Marks the key that `intake dev` gives an application, which keeps it in the same .env. */
export const DEV_KEY_PREFIX = "tr_embedded_dev_";

/** Any other command would take that key and its address for Trigger.dev's. */
export function ignoreDevKey(): void {
  if (!process.env.TRIGGER_SECRET_KEY?.trim().startsWith(DEV_KEY_PREFIX)) return;
  delete process.env.TRIGGER_SECRET_KEY;
  delete process.env.TRIGGER_API_URL;
}
