// Compiles the source into dist/, file for file. It runs before every start, so it is fast and checks no types.
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { build } from "esbuild";

const root = join(import.meta.dirname, "..");

/** @param {string} folder */
const filesIn = (folder) =>
  existsSync(join(root, folder))
    ? readdirSync(join(root, folder), { recursive: true, encoding: "utf8" }).map((name) => join(folder, name))
    : [];

/**
 * Another Intake may be running from dist/, so it must never see half a file.
 * @param {string} path
 * @param {Uint8Array} contents
 */
function replace(path, contents) {
  if (existsSync(path) && readFileSync(path).equals(contents)) return;
  const temporary = `${path}.${randomUUID()}`;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(temporary, contents, {
    mode: Buffer.from(contents.subarray(0, 2)).toString() === "#!" ? 0o755 : 0o644,
  });
  renameSync(temporary, path);
}

const server = await build({
  absWorkingDir: root,
  entryPoints: ["app", "trigger", "db"]
    .flatMap(filesIn)
    .filter((path) => /(?<!\.d)\.ts$/.test(path) && !path.startsWith(join("app", "dashboard") + sep)),
  outbase: ".",
  outdir: "dist",
  format: "esm",
  target: "node20",
  write: false,
});

for (const { path, contents } of server.outputFiles) replace(path, contents);
