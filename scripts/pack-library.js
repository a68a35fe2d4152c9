// Packs the library alone, as `intake-library`. Its arguments go to `npm pack`.
import { execFileSync } from "node:child_process";
import { copyFileSync, cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { bundle } from "./bundle.js";

const root = join(import.meta.dirname, "..");
const require = createRequire(import.meta.url);
const full = require("../package.json");
const ENTRIES = { ".": "library-entry", "./safe-fetch": "safe-fetch", "./testing": "testing/library-entry" };
/** The test kit's database runs as a process and two threads, which are found by their paths. */
const DATABASE_PROGRAMS = ["main", "initdb", "watchdog"].map((name) => `db/embedded/${name}.ts`);
const PGLITE = "@electric-sql/pglite";

// The SDK already asks for zod, and those of its versions all have `zod/v4`.
const peerDependencies = {
  ...full.peerDependencies,
  zod: "^3.25.56 || ^4.0.0",
  [PGLITE]: `^${full.dependencies[PGLITE]}`,
};
const dependencies = { postgres: full.dependencies.postgres };

/**
 * The licences of the packages that are inside the bundle.
 * @param {string[]} inputs
 */
function noticesFor(inputs) {
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  const notices = [...folders].sort().map((folder) => {
    const { name, version, license } = require(join(root, folder, "package.json"));
    const file = readdirSync(join(root, folder)).find((name) => /^licen[cs]e/i.test(name));
    return `${name} ${version} (${license})\n\n${file ? readFileSync(join(root, folder, file), "utf8") : ""}`;
  });
  return notices.join("\n\n");
}

const folder = mkdtempSync(join(tmpdir(), "intake-library-"));
try {
  const entryPoints = Object.values(ENTRIES).map((name) => `trigger/${name}.ts`);
  const external = Object.keys({ ...peerDependencies, ...dependencies });
  const bundles = await Promise.all([
    bundle({ format: "esm", entryPoints, outdir: folder, external }),
    bundle({ format: "cjs", entryPoints, outdir: folder, external }),
    bundle({ format: "esm", entryPoints: DATABASE_PROGRAMS, outdir: folder, external }),
  ]);
  const inputs = bundles.flatMap(({ metafile }) => Object.keys(metafile?.inputs ?? {}));
  const tsc = [require.resolve("typescript/bin/tsc"), "--project", "tsconfig.library.json", "--outDir", folder];
  execFileSync(process.execPath, tsc, { cwd: root, stdio: "inherit" });

  const exports = Object.entries(ENTRIES).map(([path, name]) => [
    path,
    {
      types: `./trigger/${name}.d.ts`,
      "module-sync": `./trigger/${name}.js`,
      require: `./trigger/${name}.cjs`,
      default: `./trigger/${name}.js`,
    },
  ]);
  const { version, license, type, engines } = full;
  const manifest = {
    name: "intake-library",
    description: "Failure hooks for Trigger.dev tasks, with which an item's status is always true.",
    ...{ version, license, private: true, type, engines },
    exports: Object.fromEntries(exports),
    imports: { "#dist/*": "./*" },
    dependencies,
    peerDependencies,
    // Only a test of items needs it.
    peerDependenciesMeta: { [PGLITE]: { optional: true } },
  };
  writeFileSync(join(folder, "package.json"), JSON.stringify(manifest, null, 2));
  writeFileSync(join(folder, "NOTICES"), noticesFor(inputs));
  copyFileSync(join(root, "LICENSE"), join(folder, "LICENSE"));
  // That index of the manual is the one written for the library's users.
  copyFileSync(join(root, "llms.txt"), join(folder, "README.md"));
  cpSync(join(root, "docs"), join(folder, "docs"), { recursive: true, filter: (path) => !path.endsWith(".png") });
  execFileSync("npm", ["pack", folder, "--loglevel=warn", ...process.argv.slice(2)], { stdio: "inherit" });
} finally {
  rmSync(folder, { recursive: true, force: true });
}
