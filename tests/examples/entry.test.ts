import { join } from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";

test("importing the package reaches no task, and no library for PDFs, images or OCR", async () => {
  // A bundler follows lazy imports too, as Trigger.dev's will in an application's deploy.
  const { metafile } = await build({
    entryPoints: ["dist/trigger/index.js"],
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
    metafile: true,
    write: false,
  });
  const packages = Object.values(metafile.inputs)
    .flatMap(({ imports }) => imports.filter(({ external, path }) => external && !path.startsWith("node:")))
    .map(({ path }) => /^(@[^/]+\/)?[^/]+/.exec(path)?.[0]);
  expect([...new Set(packages)].sort()).toEqual([
    "@trigger.dev/core",
    "@trigger.dev/sdk",
    "drizzle-orm",
    "pino",
    "postgres",
    "standardwebhooks",
    "zod",
  ]);
  const library = /^dist\/(db\/(?!content|embedded)|trigger\/(library\/|index|item-failure))/;
  expect(Object.keys(metafile.inputs).filter((path) => !library.test(path))).toEqual([]);
});

/** As the package `intake-library` declares of its files. */
const withoutSideEffects = {
  name: "no-side-effects",
  setup: ({ onResolve }) =>
    onResolve({ filter: /^\./ }, ({ path, resolveDir }) =>
      resolveDir.includes("node_modules") ? undefined : { path: join(resolveDir, path), sideEffects: false },
    ),
};

test("a task with the hooks and the reaper is bundled without drizzle's tables or any migration", async () => {
  const { metafile } = await build({
    stdin: {
      contents: `export { createReaperTask, itemFailureHooks } from "./dist/trigger/index.js";`,
      resolveDir: ".",
    },
    plugins: [withoutSideEffects],
    ...{ bundle: true, external: ["@trigger.dev/*"], platform: "node", format: "esm", metafile: true, write: false },
  });
  const kept = Object.keys(Object.values(metafile.outputs)[0].inputs);
  expect(kept).toContain("dist/trigger/library/run/attempt.js");
  expect(kept.filter((path) => /pg-core\/table|ledger\/schema|migrations\/\d/.test(path))).toEqual([]);
});
