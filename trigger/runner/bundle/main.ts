// Bundles a project into the entry of its workers: `node main.js <config file> <folder>`.
// It is a process of its own so that the config sees the workers' environment, and esbuild's memory is given back.
import { dirname, join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { inspect } from "node:util";
import type { TriggerConfig } from "@trigger.dev/core/v3";
import { type BuildOptions, build, type Plugin } from "esbuild";
import type { ConfigModule } from "../worker/project.js";
import { findTaskFiles } from "./task-files.js";

const [configFile = "", folder = ""] = process.argv.slice(2);
const root = dirname(configFile);

// esbuild is written in Go, and lives here for a second. Collecting less often saves it a quarter of its time.
process.env.GOGC ??= "400";

/** sharp is native. The others serve only a config's build extensions, which do not run here. */
const ALWAYS_EXTERNAL = ["sharp", "@trigger.dev/build", "esbuild"];

/** The tasks and the executor must share one SDK, and it must be the one whose internals the worker knows. */
const oneSdk: Plugin = {
  name: "one-sdk",
  setup: ({ onResolve }) =>
    onResolve({ filter: /^@trigger\.dev\/(core|sdk)(\/|$)/ }, ({ path }) => ({
      path: fileURLToPath(import.meta.resolve(path)),
    })),
};

const options = {
  absWorkingDir: root,
  outdir: folder,
  outExtension: { ".js": ".mjs" },
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node20",
  logLevel: "silent",
  plugins: [oneSdk],
  // CommonJS dependencies expect these, and Trigger.dev's bundles too provide them as globals.
  banner: {
    js: `import { createRequire as __createBundleRequire } from "node:module";
globalThis.require ??= __createBundleRequire(import.meta.url);
globalThis.__filename ??= import.meta.filename;
globalThis.__dirname ??= import.meta.dirname;`,
  },
} satisfies BuildOptions;

async function readConfig(): Promise<TriggerConfig> {
  await build({ ...options, entryPoints: { config: configFile }, packages: "external" });
  const module: ConfigModule = await import(pathToFileURL(join(folder, "config.mjs")).href).catch((error) => {
    throw new Error(`The config threw while loading: ${inspect(error)}`);
  });
  const config = module.default ?? module.config;
  if (!config) throw new Error("The config has no default export.");
  return config;
}

async function bundleWorker(config: TriggerConfig): Promise<void> {
  const quote = JSON.stringify;
  const lazily = (path: string) => `() => import(${quote(resolve(root, path))})`;
  const { files, init } = await findTaskFiles(root, config);
  const contents = `import { serve } from ${quote(join(import.meta.dirname, "../worker/main.js"))};
serve({ config: ${lazily(configFile)}, init: ${quote(init)}, taskFiles: { ${files.map((path) => `${quote(path)}: ${lazily(path)}`)} } });`;

  await build({
    ...options,
    stdin: { contents, resolveDir: root },
    entryNames: "worker",
    splitting: true,
    sourcemap: true,
    sourcesContent: false,
    external: [...ALWAYS_EXTERNAL, ...(config.build?.external ?? [])],
    conditions: [...(config.build?.conditions ?? []), "trigger.dev", "module", "node"],
    keepNames: config.build?.keepNames ?? true,
    tsconfig: config.tsconfig,
    jsx: config.build?.jsx?.automatic === false ? undefined : "automatic",
    loader: { ".wasm": "copy" },
  });
}

// An explicit exit, because the config may have left a timer or a connection open.
try {
  await bundleWorker(await readConfig());
  process.exit(0);
} catch (error) {
  process.stderr.write(error instanceof Error ? error.message : inspect(error), () => process.exit(1));
}
