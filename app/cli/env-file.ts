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
