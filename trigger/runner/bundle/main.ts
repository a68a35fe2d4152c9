// Bundles a project into the entry of its workers: `node main.js <config file> <folder>`.
// It is a process of its own so that the config sees the workers' environment, and esbuild's memory is given back.
import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { inspect } from "node:util";
import type { BuildManifest, TriggerConfig } from "@trigger.dev/core/v3";
import type { ResolvedConfig } from "@trigger.dev/core/v3/build";
import { type BuildOptions, build, type Metafile, type Plugin } from "esbuild";
import type { ConfigModule } from "../worker/project.js";
import { type BuildReport, REPORT_FILE } from "./bundle.js";
import { Extensions } from "./extensions.js";
import { externalPackages } from "./externals.js";
import { findTaskFiles } from "./task-files.js";

const [configFile = "", folder = ""] = process.argv.slice(2);
const root = dirname(configFile);

// esbuild is written in Go, and lives here for a second. Collecting less often saves it a quarter of its time.
process.env.GOGC ??= "400";

/** sharp is native, and the CLI never bundles the next two. The last serve only a config's build extensions. */
const ALWAYS_EXTERNAL = ["sharp", "import-in-the-middle", "header-generator", "@trigger.dev/build", "esbuild"];

const SDK = /^@trigger\.dev\/(core|sdk)(\/|$)/;

/** The tasks and the executor must share one SDK, and it must be the one whose internals the worker knows. */
const oneSdk: Plugin = {
  name: "one-sdk",
  setup: ({ onResolve }) =>
    onResolve({ filter: SDK }, ({ path }) => ({ path: fileURLToPath(import.meta.resolve(path)) })),
};

/** The config is read with the SDK left where it lies, since only there does it find what npm has nested below it. */
const sdkInPlace: Plugin = {
  name: "sdk-in-place",
  setup: ({ onResolve }) =>
    onResolve({ filter: SDK }, ({ path }) => ({ path: import.meta.resolve(path), external: true })),
};

/** The real package throws unless it is loaded as a React server component. Trigger.dev replaces it too. */
const serverOnly: Plugin = {
  name: "server-only",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^server-only$/ }, ({ path }) => ({ path, namespace: "server-only" }));
    onLoad({ filter: /./, namespace: "server-only" }, () => ({ contents: "export default true;" }));
  },
};

/**
 * Trigger.dev cuts `build` out of the config that its workers load. Here it stays, so the packages that the config
 * imports for it, such as a plugin with a compiler inside, are loaded as they were when the config was read.
 */
const toolsOfConfig = (imported: string[]): Plugin => ({
  name: "tools-of-config",
  setup: ({ onResolve }) =>
    onResolve({ filter: /^[^./]/ }, ({ path, importer }) =>
      importer === configFile && imported.includes(path) ? { path, external: true } : undefined,
    ),
});

const options = {
  absWorkingDir: root,
  outdir: folder,
  outExtension: { ".js": ".mjs" },
  bundle: true,
  metafile: true,
  format: "esm",
  platform: "node",
  target: "node20",
  logLevel: "silent",
  // CommonJS dependencies expect these, and Trigger.dev's bundles too provide them as globals.
  banner: {
    js: `import { createRequire as __createBundleRequire } from "node:module";
globalThis.require ??= __createBundleRequire(import.meta.url);
globalThis.__filename ??= import.meta.filename;
globalThis.__dirname ??= import.meta.dirname;`,
  },
} satisfies BuildOptions;

/** Returns the config, and the packages that it imports. */
async function readConfig(): Promise<{ config: TriggerConfig; packages: string[] }> {
  const { metafile } = await build({
    ...options,
    entryPoints: { config: configFile },
    packages: "external",
    plugins: [sdkInPlace, serverOnly],
  });
  const module: ConfigModule = await import(pathToFileURL(join(folder, "config.mjs")).href).catch((error) => {
    throw new Error(`The config threw while loading: ${inspect(error)}`);
  });
  const config = module.default ?? module.config;
  if (!config) throw new Error("The config has no default export.");
  const imports = Object.values(metafile.outputs).flatMap((output) => output.imports);
  return { config, packages: imports.map(({ path }) => path) };
}

/** The config as the CLI shows it to extensions. */
function resolveConfig(config: TriggerConfig, dirs: string[]): ResolvedConfig {
  const tsconfigPath = resolve(root, config.tsconfig ?? "tsconfig.json");
  return {
    runtime: "node",
    ...config,
    build: { ...config.build },
    dirs: dirs.map((dir) => resolve(root, dir)),
    configFile,
    workingDir: root,
    workspaceDir: root,
    packageJsonPath: join(root, "package.json"),
    tsconfigPath: existsSync(tsconfigPath) ? tsconfigPath : undefined,
  } as ResolvedConfig;
}

/** As much of the CLI's record of a build as there is here. Extensions mostly want its `outputPath`. */
function describeBuild(config: ResolvedConfig, files: string[]): BuildManifest {
  const entry = join(folder, "worker.mjs");
  return {
    target: "dev",
    environment: "dev",
    packageVersion: "embedded",
    cliPackageVersion: "embedded",
    contentHash: "embedded",
    runtime: config.runtime,
    config: { project: config.project, dirs: config.dirs },
    configPath: configFile,
    files: files.map((file) => ({ entry: file, out: entry })),
    sources: {},
    outputPath: folder,
    runWorkerEntryPoint: entry,
    indexWorkerEntryPoint: entry,
    build: {},
    deploy: {},
  };
}

/** The project's own files among those that went into the bundle. */
const sourcesIn = ({ inputs }: Metafile) =>
  Object.keys(inputs)
    .filter((path) => !path.includes("node_modules/"))
    .map((path) => resolve(root, path))
    .filter(existsSync);

async function bundleWorker(): Promise<BuildReport> {
  const { config, packages } = await readConfig();
  const { files, init, dirs } = await findTaskFiles(root, config);
  const resolved = resolveConfig(config, dirs);
  const extensions = new Extensions(resolved);

  const quote = JSON.stringify;
  const lazily = (path: string) => `() => import(${quote(resolve(root, path))})`;
  const contents = `import { serve } from ${quote(join(import.meta.dirname, "../worker/main.js"))};
serve({ config: ${lazily(configFile)}, init: ${quote(init)}, taskFiles: { ${files.map((path) => `${quote(path)}: ${lazily(path)}`)} } });`;

  const { external = [], conditions = [], keepNames = true, autoDetectExternal = true, jsx } = config.build ?? {};
  const named = [...ALWAYS_EXTERNAL, ...external, ...extensions.externals()];
  const { metafile } = await build({
    ...options,
    stdin: { contents, resolveDir: root },
    entryNames: "worker",
    splitting: true,
    sourcemap: true,
    sourcesContent: false,
    external: named,
    plugins: [
      oneSdk,
      serverOnly,
      toolsOfConfig(config.build?.extensions?.length ? packages : []),
      externalPackages({ folder, named, detectsNative: autoDetectExternal }),
      ...(await extensions.start()),
    ],
    conditions: [...conditions, "trigger.dev", "module", "node"],
    keepNames,
    tsconfig: config.tsconfig,
    jsx: jsx?.automatic === false ? undefined : "automatic",
    jsxFactory: jsx?.factory,
    jsxFragment: jsx?.fragment,
    loader: { ".js": "jsx", ".mjs": "jsx", ".cjs": "jsx", ".wasm": "copy" },
  });
  await extensions.complete(describeBuild(resolved, files));
  return {
    cwd: config.legacyDevProcessCwdBehaviour === false ? folder : process.cwd(),
    sources: sourcesIn(metafile),
    taskFolders: resolved.dirs,
    warnings: extensions.warnings,
  };
}

// An explicit exit, because the config may have left a timer or a connection open.
try {
  await writeFile(join(folder, REPORT_FILE), JSON.stringify(await bundleWorker()));
  process.exit(0);
} catch (error) {
  process.stderr.write(error instanceof Error ? error.message : inspect(error), () => process.exit(1));
}
