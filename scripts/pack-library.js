// Packs the library alone, as `intake-library`. Its arguments go to `npm pack`.
import { execFileSync } from "node:child_process";
import { copyFileSync, cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { bundle, noticesFor } from "./bundle.js";

const root = join(import.meta.dirname, "..");
const require = createRequire(import.meta.url);
const full = require("../package.json");
const ENTRIES = { ".": "library-entry", "./safe-fetch": "safe-fetch", "./testing": "testing/library-entry" };
/** The test kit's database runs as a process and two threads, which are found by their paths. */
const DATABASE_PROGRAMS = ["main", "initdb", "watchdog"].map((name) => `db/embedded/${name}.ts`);
/**
 * An application's bundler leaves out the files that it has no use for, but not the unused tables and schemas within a
 * file. As entries, these modules each stay a file, so a task that has only the hooks gets no drizzle.
 */
const MODULES = ["db/connection", "db/ledger", "db/migrations", "trigger/library"].map((folder) => `${folder}/**/*.ts`);
const PGLITE = "@electric-sql/pglite";

// The SDK already asks for zod, and those of its versions all have `zod/v4`.
const peerDependencies = {
  ...full.peerDependencies,
  zod: "^3.25.56 || ^4.0.0",
  [PGLITE]: `^${full.dependencies[PGLITE]}`,
};
const dependencies = { postgres: full.dependencies.postgres };

const folder = mkdtempSync(join(tmpdir(), "intake-library-"));
try {
  const entryPoints = Object.values(ENTRIES).map((name) => `trigger/${name}.ts`);
  const modules = globSync(MODULES, { cwd: root, ignore: "**/*.d.ts" });
  const external = Object.keys({ ...peerDependencies, ...dependencies });
  const bundles = await Promise.all([
    bundle({ format: "esm", entryPoints: [...entryPoints, ...modules], outdir: folder, external }),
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
    sideEffects: false,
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
