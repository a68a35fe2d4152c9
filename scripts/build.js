// Compiles the source into dist/, file for file, and bundles the command line and the dashboard. It runs before every
// start, so it is fast and checks no types.
import { createHash, randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, extname, join, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { bundle, bundleProgram, noticesFor } from "./bundle.js";

const root = join(import.meta.dirname, "..");
/** The command line, and with it the server. */
const PROGRAM = "app/cli/main";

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

/** Android installs a site, and so lists it in the share sheet, only if its manifest has icons that are not SVG. */
async function drawIcons() {
  // Loaded only here, so that a start with nothing to build does not wait for it.
  const { default: sharp } = await import("sharp");
  for (const size of [192, 512]) {
    const icon = await sharp(join(root, "app/dashboard/icon.svg")).resize(size).png().toBuffer();
    replace(join(root, `dist/app/dashboard/assets/icon-${size}.png`), icon);
  }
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

const programFile = join(root, "dist", `${PROGRAM}.js`);
for (const { path, contents } of server.outputFiles) if (path !== programFile) replace(path, contents);

// Bundling takes longer than all the rest, so it is skipped while nothing that could go into a bundle has changed.
const sources = [...filesIn("app/dashboard"), ...filesIn("scripts"), "package.json", "node_modules/.package-lock.json"];
const hash = createHash("sha256");
for (const path of sources.filter((path) => extname(path) && existsSync(join(root, path))))
  hash.update(readFileSync(join(root, path)));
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
  await drawIcons();

  const commonJs = await bundle({
    format: "cjs",
    entryPoints: ["trigger/index.ts", "trigger/safe-fetch.ts", "trigger/testing/index.ts"],
    outdir: join(root, "dist"),
    external: ["@trigger.dev/*", "pino", "zod"],
    write: false,
  });
  for (const { path, contents } of commonJs.outputFiles ?? []) replace(path, contents);

  const { EXTERNAL_PACKAGES } = await import(
    pathToFileURL(join(root, "dist/trigger/extract/external-packages.js")).href
  );
  const program = await bundleProgram(`${PROGRAM}.ts`, [...EXTERNAL_PACKAGES, "esbuild", "@electric-sql/pglite"]);
  // The entry comes last, once all that it imports is there.
  const outputs = program.outputFiles.toSorted(
    (a, b) => Number(a.path === programFile) - Number(b.path === programFile),
  );
  for (const { path, contents } of outputs) replace(path, contents);
  replace(join(root, "dist/NOTICES"), Buffer.from(noticesFor(Object.keys(program.metafile.inputs))));
  removeOldChunks(outputs.map(({ path }) => path));
  replace(fingerprintFile, fingerprint);
}

/**
 * A chunk's name changes with its contents. A server that is running may yet import one of the last build's, so those stay.
 * @param {string[]} paths This build's files.
 */
function removeOldChunks(paths) {
  const folder = join(root, "dist/app/cli/chunks");
  const list = join(folder, "list");
  const current = paths.map((path) => basename(path));
  const wanted = [...current, ...(existsSync(list) ? readFileSync(list, "utf8").split("\n") : [])];
  const isOld = (/** @type {string} */ name) => name.endsWith(".js") && !wanted.includes(name);
  for (const name of readdirSync(folder).filter(isOld)) rmSync(join(folder, name), { force: true });
  replace(list, Buffer.from(current.join("\n")));
}
