// The bundles for Node: the library's entries, and the command line.
import { readdirSync, readFileSync } from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import { dirname, join, relative } from "node:path";
import { build } from "esbuild";

const root = join(import.meta.dirname, "..");
const require = createRequire(import.meta.url);

/**
 * Bundled CommonJS would need a `require` for Node's own modules, which an application's bundler cannot follow.
 * @type {import("esbuild").Plugin}
 */
const importBuiltins = {
  name: "import-builtins",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /./ }, ({ path, kind }) =>
      kind === "require-call" && isBuiltin(path) ? { path, namespace: "builtin" } : undefined,
    );
    onLoad({ filter: /./, namespace: "builtin" }, ({ path }) => ({
      contents: `import builtin from "${path}"; module.exports = builtin;`,
    }));
  },
};

/** @type {Record<"esm" | "cjs", import("esbuild").BuildOptions>} */
const BY_FORMAT = {
  esm: { splitting: true, chunkNames: "trigger/[name]-[hash]", plugins: [importBuiltins] },
  // For Jest, which cannot `require` an ES module. Node can, and takes the export "module-sync" in place of this.
  cjs: {
    outExtension: { ".js": ".cjs" },
    define: { "import.meta.url": "importMetaUrl" },
    banner: { js: '"use strict";\nconst importMetaUrl = require("node:url").pathToFileURL(__filename).href;' },
  },
};

/**
 * Bundles entries of the library, each at its own path below `outdir`.
 * @param {{ format: "esm" | "cjs", entryPoints: string[], outdir: string, external: string[], write?: boolean }} options
 */
export function bundle(options) {
  // postgres is only an ES module, and drizzle's own CommonJS would `require` it. So both go inside.
  const inside = options.format === "cjs" ? ["postgres", "drizzle-orm"] : [];
  return build({
    absWorkingDir: root,
    outbase: ".",
    bundle: true,
    platform: "node",
    target: "node20",
    metafile: true,
    ...BY_FORMAT[options.format],
    ...options,
    external: options.external.filter((name) => !inside.includes(name)),
  });
}

/**
 * In a bundle, `import.meta.url` would be the chunk's. This keeps it that of the file's own copy in dist/, beside which
 * it looks for the entries of threads and processes.
 * @type {import("esbuild").Plugin}
 */
const ownUrls = {
  name: "own-urls",
  setup: ({ onLoad }) =>
    onLoad({ filter: /\.ts$/ }, ({ path }) => {
      const source = readFileSync(path, "utf8");
      if (/import\.meta\.(?!url)/.test(source)) throw new Error("Of import.meta, the bundle keeps only `url` true.");
      const copy = `#dist/${relative(root, path).replace(/ts$/, "js")}`;
      const contents = source.replaceAll("import.meta.url", `import.meta.resolve(${JSON.stringify(copy)})`);
      return { contents, loader: "ts" };
    }),
};

/**
 * Bundles a program with the packages that it uses, since Node takes a second to load the server's 1,400 modules one by
 * one. What it imports lazily stays in chunks of its own.
 * @param {string} entry
 * @param {string[]} external The packages that read files beside them.
 */
export function bundleProgram(entry, external) {
  return build({
    absWorkingDir: root,
    entryPoints: [entry],
    outbase: ".",
    outdir: "dist",
    chunkNames: `${dirname(entry)}/chunks/[name]-[hash]`,
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20",
    external,
    plugins: [ownUrls],
    banner: {
      js: 'import { createRequire as createChunkRequire } from "node:module";\nconst require = createChunkRequire(import.meta.url);',
    },
    metafile: true,
    write: false,
  });
}

/**
 * The licences of the packages that are inside the bundle.
 * @param {string[]} inputs
 */
export function noticesFor(inputs) {
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  const notices = [...folders].sort().map((folder) => {
    const { name, version, license } = require(join(root, folder, "package.json"));
    const file = readdirSync(join(root, folder)).find((name) => /^licen[cs]e/i.test(name));
    return `${name} ${version} (${license})\n\n${file ? readFileSync(join(root, folder, file), "utf8") : ""}`;
  });
  return notices.join("\n\n");
}
