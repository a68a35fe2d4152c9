// Compiles the server into dist/, file for file, and bundles the dashboard. It runs before every start, so it is fast
// and checks no types.
import { createHash, randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, extname, join, sep } from "node:path";
import { build } from "esbuild";
import { bundle } from "./bundle.js";

const root = join(import.meta.dirname, "..");

/** @param {string} folder */
const filesIn = (folder) =>
  existsSync(join(root, folder))
    ? readdirSync(join(root, folder), { recursive: true, encoding: "utf8" }).map((name) => join(folder, name))
    : [];

/** @type {(path: string, contents: Uint8Array) => boolean} */
const holds = (path, contents) => existsSync(path) && readFileSync(path).equals(contents);

/**
 * Another Intake may be running from dist/, so it must never see half a file.
 * @param {string} path
 * @param {Uint8Array} contents
 */
function replace(path, contents) {
  if (holds(path, contents)) return;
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

// Bundling takes longer than all the rest, so it is skipped while nothing that could go into a bundle has changed.
const sources = [...filesIn("app/dashboard"), "package.json", "scripts/build.js"].filter((path) => extname(path));
const hash = createHash("sha256");
for (const path of sources) hash.update(readFileSync(join(root, path)));
for (const { contents } of server.outputFiles) hash.update(contents);
const fingerprint = hash.digest();
const fingerprintFile = join(root, "dist/app/dashboard/fingerprint");

if (!holds(fingerprintFile, fingerprint)) {
  const dashboard = await build({
    absWorkingDir: join(root, "app/dashboard"),
    entryPoints: {
      index: "index.html",
      "assets/main": "main.tsx",
      "assets/pdf-worker": "item/pdf/worker.ts",
      "assets/pdfium": "@embedpdf/pdfium/pdfium.wasm",
      "assets/icon": "icon.svg",
      "assets/manifest": "manifest.webmanifest",
    },
    outdir: join(root, "dist/app/dashboard"),
    assetNames: "assets/[name]",
    loader: { ".html": "copy", ".svg": "copy", ".webmanifest": "copy", ".wasm": "copy", ".woff2": "file" },
    bundle: true,
    minify: true,
    format: "esm",
    target: ["chrome123", "firefox124", "safari17.5"],
    write: false,
  });
  for (const { path, contents } of dashboard.outputFiles) replace(path, contents);
  const pdfium = join(dirname(createRequire(import.meta.url).resolve("@embedpdf/pdfium")), "..");
  const licences = ["LICENSE", "LICENSE.pdfium"].map((name) => readFileSync(join(pdfium, name)));
  replace(join(root, "dist/app/dashboard/assets/pdfium-licences.txt"), Buffer.concat(licences));

  const commonJs = await bundle({
    format: "cjs",
    entryPoints: ["trigger/index.ts", "trigger/safe-fetch.ts", "trigger/testing/index.ts"],
    outdir: join(root, "dist"),
    external: ["@trigger.dev/*", "pino", "zod"],
    write: false,
  });
  for (const { path, contents } of commonJs.outputFiles ?? []) replace(path, contents);
  replace(fingerprintFile, fingerprint);
}
