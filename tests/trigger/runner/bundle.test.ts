import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startProbeRunner } from "./probe-runner.js";

const config = (options = {}) => `import { defineConfig } from "@trigger.dev/sdk";
export default defineConfig(${JSON.stringify({ project: "proj_test", maxDuration: 60, ...options })});`;

const taskFile = (id, run = "async () => {}") => `import { task } from "@trigger.dev/sdk";
export const exported = task({ id: "${id}", run: ${run} });`;

async function startProject(files, { configFile = "trigger.config.ts", env } = {}) {
  const root = mkdtempSync(join(tmpdir(), "a user's [project] "));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  const probe = await startProbeRunner({ configFile: join(root, configFile), env, skipSchedules: false });
  onTestFinished(() => probe.stop());
  return probe;
}

const taskIds = (probe) => probe.runner.tasks.map(({ id }) => id).sort();

test("projects that start at once each get the files that the CLI would index", async () => {
  const files = {
    "src/trigger/a.ts": taskFile("a"),
    "src/trigger/deep/b.mjs": taskFile("b"),
    "src/trigger/a.test.ts": taskFile("test"),
    "dist/trigger/a.js": taskFile("built"),
    "jobs/c.ts": taskFile("c"),
  };
  const byDefault = startProject({ ...files, "trigger.config.ts": config() });
  const chosen = startProject({
    ...files,
    "trigger.config.ts": config({ dirs: ["./jobs", "./src/trigger"], ignorePatterns: ["**/deep/**"] }),
  });
  expect((await Promise.all([byDefault, chosen])).map(taskIds)).toEqual([
    ["a", "b"],
    ["a", "c", "test"],
  ]);
});

test("a package inside node_modules finds hoisted and nested externals, CommonJS works, and import() is lazy", async () => {
  const run = `async () => {
    const loadedEarly = globalThis.heavyLoaded ?? false;
    const { createRequire } = await import("node:module");
    const { readFileSync } = await import("node:fs");
    return {
      loadedEarly,
      heavy: (await import("../heavy.js")).separator,
      wasm: readFileSync(createRequire(import.meta.url).resolve("hoisted/file.wasm"), "utf8"),
      nested: (await import("twice")).default,
    };
  }`;
  const probe = await startProject(
    {
      "node_modules/hoisted/file.wasm": "bytes",
      "node_modules/common/index.js": `module.exports = require("path").posix.sep;`,
      "node_modules/twice/index.js": `module.exports = "the hoisted version";`,
      "node_modules/app/node_modules/twice/index.js": `module.exports = __dirname.split("/").slice(-3).join("/");`,
      "node_modules/app/trigger.config.ts": config({ dirs: ["trigger"], build: { external: ["hoisted", "twice"] } }),
      "node_modules/app/trigger/a.ts": taskFile("a", run),
      "node_modules/app/heavy.ts": `export { default as separator } from "common"; globalThis.heavyLoaded = true;`,
    },
    { configFile: "node_modules/app/trigger.config.ts" },
  );
  expect((await probe.run({}, { task: "a" })).output).toEqual({
    loadedEarly: false,
    heavy: "/",
    wasm: "bytes",
    nested: "app/node_modules/twice",
  });
});

test("the config sees the workers' environment, and global hooks apply to every run", async () => {
  const probe = await startProject(
    {
      "trigger.config.ts": `export default { dirs: [process.env.TASKS], init: () => ({ from: "config" }) };`,
      "jobs/a.ts": taskFile("a", "async (_, { init }) => [init.from, globalThis.starts]"),
      "jobs/init.ts": `import { tasks } from "@trigger.dev/sdk";
        tasks.onStartAttempt(() => { globalThis.starts = (globalThis.starts ?? 0) + 1; });`,
    },
    { env: { TASKS: "jobs" } },
  );
  expect((await probe.run({}, { task: "a" })).output).toEqual(["config", 1]);
  expect((await probe.run({}, { task: "a" })).output).toEqual(["config", 2]);
});

test("a project is built as Trigger.dev builds it: plugins, files, server-only, native code and its own folder", async () => {
  const run = `async () => ({
    edition: (await import("../edition.js")).default,
    native: (await import("native")).default,
    addon: typeof (await import("plain-addon")).default,
    here: (await import("node:fs")).readFileSync("note.txt", "utf8"),
    shipped: (await import("node:fs")).existsSync(__dirname + "/note.txt"),
  })`;
  const probe = await startProject({
    "trigger.config.ts": `import { esbuildPlugin } from "@trigger.dev/build/extensions";
      import { additionalFiles, ffmpeg } from "@trigger.dev/build/extensions/core";
      const replacing = (name) => ({
        name,
        setup: ({ onLoad }) => onLoad({ filter: /edition/ }, () => ({ contents: \`export default "\${name}"\` })),
      });
      const extensions = [
        esbuildPlugin(replacing("for-deploys"), { target: "deploy", placement: "first" }),
        esbuildPlugin(replacing("late"), { placement: "last" }),
        esbuildPlugin(replacing("plugin")),
        additionalFiles({ files: ["note.txt"] }),
        ffmpeg(),
      ];
      export default { dirs: ["trigger"], build: { extensions } };`,
    "trigger/a.ts": `import "server-only";\n${taskFile("a", run)}`,
    "edition.ts": `export default "source";`,
    "note.txt": "beside the config",
    "node_modules/native/package.json": JSON.stringify({ name: "native", files: ["index.js", "build/*.{node,map}"] }),
    "node_modules/native/index.js": `module.exports = require("path").basename(__dirname);`,
    "node_modules/plain-addon/index.js": `module.exports = () => require("./addon.node");`,
    "node_modules/plain-addon/addon.node": "machine code",
  });
  expect((await probe.run({}, { task: "a" })).output).toEqual({
    edition: "plugin",
    native: "native",
    addon: "function",
    here: "beside the config",
    shipped: true,
  });
  expect(probe.runner.bundle().warnings).toEqual([
    "Skipped build extensions that apply only to a deploy: for-deploys, ffmpeg.",
  ]);
});

test("a config may use more of the SDK than defineConfig", async () => {
  const probe = await startProject({
    "trigger.config.ts": `import { defineConfig, timeout } from "@trigger.dev/sdk";
      export default defineConfig({ dirs: ["trigger"], maxDuration: timeout.None });`,
    "trigger/a.ts": taskFile("a"),
  });
  expect(taskIds(probe)).toEqual(["a"]);
});

const badCron = `import { schedules } from "@trigger.dev/sdk";
schedules.task({ id: "nightly", cron: "at night", run: async () => {} });`;

test.each([
  ["a syntax error", { "trigger/b.ts": "const = 1;" }, /trigger\/b\.ts:1:6/],
  ["a missing import", { "trigger/b.ts": `import "nowhere";` }, /Could not resolve "nowhere"/],
  ["a throw in a task file", { "trigger/b.ts": `throw new Error("no key");` }, /trigger\/b\.ts threw.*no key/],
  ["an exit in a task file", { "trigger/b.ts": "process.exit(7);" }, /exited with code 7/],
  ["a duplicate id", { "trigger/b.ts": taskFile("a") }, /"a" is used more than once, in trigger\/a\.ts and trigger\/b/],
  ["a bad cron", { "trigger/b.ts": badCron }, /"nightly" has a bad schedule, "at night"/],
  ["a throw in the config", { "trigger.config.ts": `throw new Error("no ref");` }, /config threw.*no ref/],
  ["a config that exports nothing", { "trigger.config.ts": "export {};" }, /no default export/],
  ["dirs without tasks", { "trigger.config.ts": config({ dirs: ["./typo"] }) }, /no task files in \.\/typo/],
])("%s refuses the start", async (_name, files, message) => {
  const project = { "trigger.config.ts": config(), "trigger/a.ts": taskFile("a"), ...files };
  await expect(startProject(project)).rejects.toThrow(message);
});

test("a missing config refuses the start", async () => {
  await expect(startProject({})).rejects.toThrow(/trigger\.config\.ts\. There is no such file/);
});
