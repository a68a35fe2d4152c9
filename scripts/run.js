// Runs a TypeScript file where it lies, with no build: node scripts/run.js FILE [ARGUMENTS]
// Node loads this file a second time, on another thread, for the two hooks.
import { readFile } from "node:fs/promises";
import { register } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";
import { isMainThread } from "node:worker_threads";
import { transform } from "esbuild";

/** @type {import("node:module").ResolveHook} */
export async function resolve(specifier, context, next) {
  try {
    return await next(specifier, context);
  } catch (error) {
    // TypeScript imports a file by the name that it would have once compiled.
    if (!/^\..*\.js$/.test(specifier)) throw error;
    return next(specifier.replace(/js$/, "ts"), context);
  }
}

/** @type {import("node:module").LoadHook} */
export async function load(url, context, next) {
  if (!url.endsWith(".ts")) return next(url, context);
  const sourcefile = fileURLToPath(url);
  const source = await readFile(sourcefile);
  const { code } = await transform(source, { loader: "ts", target: "node20", sourcemap: "inline", sourcefile });
  return { format: "module", source: code, shortCircuit: true };
}

if (isMainThread) {
  process.argv.splice(1, 1);
  const [, file] = process.argv;
  if (!file) throw new Error("Name the file to run: node scripts/run.js FILE [ARGUMENTS]");
  process.setSourceMapsEnabled(true);
  register(import.meta.url);
  await import(pathToFileURL(file).href);
}
