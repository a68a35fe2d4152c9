// Bundles a project into the entry of its workers: `node main.js <config file> <folder>`.
// It is a process of its own so that the config sees the workers' environment, and esbuild's memory is given back.
import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { dirname, join, relative, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { inspect } from "node:util";
import type { BuildManifest, TriggerConfig } from "@trigger.dev/core/v3";
import type { ResolvedConfig } from "@trigger.dev/core/v3/build";
import { type BuildOptions, build, type Plugin } from "esbuild";
import type { ConfigModule } from "../worker/project.js";
import { type BuildReport, REPORT_FILE } from "./bundle.js";
import { Extensions } from "./extensions.js";
import { externalPackages, linkPackages } from "./externals.js";
import { type Build, buildUnlessKept } from "./last-build.js";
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

/** Most configs take only `defineConfig` from the SDK, whose other 500 modules would take half a second to load. */
async function narrowSdkImport(file: string): Promise<void> {
  const sdk = import.meta.resolve("@trigger.dev/sdk");
  const own = new URL("config.js", sdk);
  const importFrom = (url: unknown) => `import { defineConfig } from ${JSON.stringify(url)};`;
  const code = await readFile(file, "utf8");
  if (existsSync(own)) await writeFile(file, code.split(importFrom(sdk)).join(importFrom(own)));
}

/** Returns the config, and the packages that it imports. */
async function readConfig(): Promise<{ config: TriggerConfig; packages: string[] }> {
  const { metafile } = await build({
    ...options,
    entryPoints: { config: configFile },
    packages: "external",
    plugins: [sdkInPlace, serverOnly],
  });
  const file = join(folder, "config.mjs");
  await narrowSdkImport(file);
  const module: ConfigModule = await import(pathToFileURL(file).href).catch((error) => {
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

/** The entry of a worker, which loads the project's modules when it is ready for them. */
function workerEntry(files: string[], init: string | undefined): string {
  const quote = JSON.stringify;
  const lazily = (path: string) => `() => import(${quote(resolve(root, path))})`;
  return `import { serve } from ${quote(join(import.meta.dirname, "../worker/main.js"))};
serve({ config: ${lazily(configFile)}, init: ${quote(init)}, taskFiles: { ${files.map((path) => `${quote(path)}: ${lazily(path)}`)} } });`;
}

/** All that a config decides about the build, other than through plugins. */
type Recipe = Pick<NonNullable<TriggerConfig["build"]>, "conditions" | "keepNames" | "autoDetectExternal" | "jsx"> & {
  entry: string;
  named: string[];
  tools: string[];
  tsconfig?: string;
};

async function compile(recipe: Recipe, plugins: Plugin[]): Promise<Build> {
  const { entry, named, tools, tsconfig, conditions = [], keepNames = true, autoDetectExternal = true, jsx } = recipe;
  const externals = new Map<string, string>();
  const { metafile } = await build({
    ...options,
    stdin: { contents: entry, resolveDir: root },
    entryNames: "worker",
    splitting: true,
    sourcemap: true,
    sourcesContent: false,
    external: named,
    plugins: [
      oneSdk,
      serverOnly,
      toolsOfConfig(tools),
      externalPackages({ found: externals, named, detectsNative: autoDetectExternal }),
      ...plugins,
    ],
    conditions: [...conditions, "trigger.dev", "module", "node"],
    keepNames,
    tsconfig,
    jsx: jsx?.automatic === false ? undefined : "automatic",
    jsxFactory: jsx?.factory,
    jsxFragment: jsx?.fragment,
    loader: { ".js": "jsx", ".mjs": "jsx", ".cjs": "jsx", ".wasm": "copy" },
  });
  const fromRoot = (paths: string[]) => paths.map((path) => resolve(root, path));
  const outputs = fromRoot(Object.keys(metafile.outputs)).map((path) => relative(folder, path));
  // A plugin's modules are no files.
  const inputs = fromRoot([...Object.keys(metafile.inputs), ...(tsconfig ? [tsconfig] : [])]).filter(existsSync);
  return { outputs, externals, inputs };
}

async function bundleWorker(): Promise<BuildReport> {
  const { config, packages } = await readConfig();
  const { files, init, dirs } = await findTaskFiles(root, config);
  const resolved = resolveConfig(config, dirs);
  const extensions = new Extensions(resolved);

  const { external = [], conditions, keepNames, autoDetectExternal, jsx } = config.build ?? {};
  const recipe: Recipe = {
    entry: workerEntry(files, init),
    named: [...ALWAYS_EXTERNAL, ...external, ...extensions.externals()],
    tools: config.build?.extensions?.length ? packages : [],
    tsconfig: config.tsconfig,
    ...{ conditions, keepNames, autoDetectExternal, jsx },
  };
  const plugins = await extensions.start();
  const make = () => compile(recipe, plugins);
  // Nothing tells what a plugin depends on.
  const { externals, inputs } = await (plugins.length > 0 ? make() : buildUnlessKept(configFile, folder, recipe, make));
  linkPackages(folder, externals);
  await extensions.complete(describeBuild(resolved, files));
  return {
    cwd: config.legacyDevProcessCwdBehaviour === false ? folder : process.cwd(),
    sources: inputs.filter((path) => !relative(root, path).includes("node_modules/")),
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
