import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { buildUnlessKept } from "../../../trigger/runner/bundle/last-build.js";

afterEach(() => vi.useRealTimers());

const INPUTS = ["app/trigger/a.ts", "app/lib/mail/index.ts", "node_modules/@scope/used/index.js"];

/** A project below a workspace. Its files seem to have been written `ageMs` ago. */
function project({ files = {}, ageMs = 60_000 } = {}) {
  const top = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "last-build-")));
  onTestFinished(() => fs.rmSync(top, { recursive: true }));
  function write(path, text = "") {
    fs.mkdirSync(dirname(join(top, "work", path)), { recursive: true });
    fs.writeFileSync(join(top, "work", path), text);
  }
  for (const path of [...INPUTS, "node_modules/native/package.json"]) write(path);
  for (const [path, text] of Object.entries(files)) write(path, text);
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + ageMs });

  let builds = 0;
  /** Resolves to the number of the build that the new folder holds. */
  async function build(recipe = {}) {
    const folder = fs.mkdtempSync(join(top, "bundle-"));
    const externals = new Map([["native", join(top, "work/node_modules/native")]]);
    const result = await buildUnlessKept(join(top, "work/app/trigger.config.ts"), folder, recipe, async () => {
      fs.writeFileSync(join(folder, "worker.mjs"), String(++builds));
      return { outputs: ["worker.mjs"], externals, inputs: INPUTS.map((path) => join(top, "work", path)) };
    });
    expect(result.externals).toEqual(externals);
    return Number(fs.readFileSync(join(folder, "worker.mjs"), "utf8"));
  }
  return { write, build, cache: join(top, "work/node_modules/.cache/intake") };
}

/** A file's times move in steps of some milliseconds, so a change at once could leave them as they were. */
async function afterClockStep({ write, cache }) {
  const probe = join(cache, "../../../probe");
  const now = () => {
    write("probe", "x");
    return fs.statSync(probe).ctimeMs;
  };
  await expect.poll(now, { interval: 2 }).toBeGreaterThan(now());
}

test("a build is used again until its recipe changes, whatever happens above the project", async () => {
  const { build, write } = project();
  expect(await build()).toBe(1);
  write("notes.txt");
  expect([await build(), await build({ keepNames: false }), await build({ keepNames: false })]).toEqual([1, 2, 2]);
});

test.each([
  ["a task file", "app/trigger/a.ts"],
  ["a file of a package", "node_modules/@scope/used/index.js"],
  ["a package's manifest", "node_modules/@scope/used/package.json"],
  ["the manifest of a package that stays out", "node_modules/native/package.json"],
  ["a file that hides a folder", "app/lib/mail.ts"],
  ["a package nearer to its importer", "app/node_modules/@scope/used/index.js"],
  ["a tsconfig above the project", "tsconfig.json"],
])("writing %s makes a new build", async (_what, path) => {
  const made = project();
  await made.build();
  await afterClockStep(made);
  made.write(path);
  expect(await made.build()).toBe(2);
});

test.each([
  ["its files could still change unnoticed", { ageMs: 0 }],
  ["a tsconfig extends another", { files: { "app/tsconfig.json": '{ "extends": "../base.json" }' } }],
  ["the cache cannot be written", { files: { "node_modules/.cache": "a file" } }],
])("no build is kept if %s", async (_why, options) => {
  const { build } = project(options);
  expect([await build(), await build()]).toEqual([1, 2]);
});

test("a damaged one is replaced", async () => {
  const { build, cache } = project();
  await build();
  fs.truncateSync(join(cache, fs.readdirSync(cache)[0]), 100);
  expect([await build(), await build()]).toEqual([2, 2]);
});
