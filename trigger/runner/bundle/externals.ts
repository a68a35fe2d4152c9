// Decides which packages stay out of the bundle, by the rules of Trigger.dev's CLI, and sees that Node finds them.
import { existsSync, mkdirSync, readFileSync, realpathSync, symlinkSync } from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import { dirname, join } from "node:path";
import type { Plugin } from "esbuild";

/** Such a name in a package's `files` or entries, also within braces, as in "src/*.{cc,h}". */
const NATIVE_FILE = /(\.|\.\{|\.\{[^}]*,)(wasm|node|gyp|c|cc|cpp|cxx|h|hpp|hxx)($|[,}])/;

/** The folder of the package that an import in `from` would get. */
function findPackage(name: string, from: string): string | undefined {
  const folders = createRequire(join(from, "importer.js")).resolve.paths(name) ?? [];
  const found = folders.map((folder) => join(folder, name)).find(existsSync);
  return found && realpathSync(found);
}

function isNative(folder: string): boolean {
  const manifestFile = join(folder, "package.json");
  if (!existsSync(manifestFile)) return false;
  const { files, main, module, browser } = JSON.parse(readFileSync(manifestFile, "utf8"));
  const names = [files, main, module, browser].flat();
  return (
    names.some((name) => typeof name === "string" && NATIVE_FILE.test(name)) || existsSync(join(folder, "binding.gyp"))
  );
}

type ExternalsOptions = {
  /** Receives the folder of each package that stays out, by its name. */
  found: Map<string, string>;
  named: string[];
  detectsNative: boolean;
};

/** Links packages into the bundle's folder, because their importer may see a node_modules that the project does not. */
export function linkPackages(folder: string, packages: Map<string, string>): void {
  for (const [name, target] of packages) {
    const link = join(folder, "node_modules", name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(target, link);
  }
}

/** Leaves out the `named` packages, and those with native code, which cannot be bundled. */
export function externalPackages({ found, named, detectsNative }: ExternalsOptions): Plugin {
  const verdicts = new Map<string, boolean>();

  function isExternal(name: string, from: string): boolean {
    const target = findPackage(name, from);
    if (!target || !(named.includes(name) || (detectsNative && isNative(target)))) return false;
    if (!found.has(name)) found.set(name, target);
    return true;
  }

  return {
    name: "external-packages",
    setup({ onResolve }) {
      onResolve({ filter: /^[^./#]/, namespace: "file" }, ({ path, resolveDir }) => {
        const name = /^(@[^/]+\/)?[^/]+/.exec(path)?.[0];
        if (!name || isBuiltin(path)) return undefined;
        const key = join(resolveDir, name);
        if (!verdicts.has(key)) verdicts.set(key, isExternal(name, resolveDir));
        return verdicts.get(key) ? { path, external: true } : undefined;
      });
      // An addon whose package gives no sign of it is loaded from where it lies.
      onResolve({ filter: /^[./].*\.node$/ }, ({ path, resolveDir, kind }) => {
        const file = path.startsWith("/") ? path : join(resolveDir, path);
        return kind === "require-call" && existsSync(file) ? { path: file, external: true } : undefined;
      });
    },
  };
}
