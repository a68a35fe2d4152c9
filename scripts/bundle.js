// Bundles entries of the library, each at its own path below `outdir`.
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { build } from "esbuild";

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

/** @param {{ format: "esm" | "cjs", entryPoints: string[], outdir: string, external: string[], write?: boolean }} options */
export function bundle(options) {
  // postgres is only an ES module, and drizzle's own CommonJS would `require` it. So both go inside.
  const inside = options.format === "cjs" ? ["postgres", "drizzle-orm"] : [];
  return build({
    absWorkingDir: join(import.meta.dirname, ".."),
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
