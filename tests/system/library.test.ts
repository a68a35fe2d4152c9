// The light package as an application gets it, with the full one beside it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cp, mkdir, mkdtemp, readdir, readFile, realpath, rm, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import lockfile from "../../package-lock.json" with { type: "json" };
import { cancelItem, connect, database, disconnect } from "../../trigger/index.js";
import { npmInstall, run } from "../support/commands.js";
import { createTestDatabase } from "../support/database.js";
import { cleanEnv, until } from "../support/product.js";

vi.setConfig({ testTimeout: 600_000, hookTimeout: 900_000 });

const top = await realpath(await mkdtemp(join(tmpdir(), "intake-library-")));
const [library, full] = ["intake-library", "intake"].map((name) => join(top, `${name}-${manifest.version}.tgz`));
// Prisma's CLI would download its engines, which this client does not use, unless it is given paths to them.
const prismaOffline = {
  PRISMA_SCHEMA_ENGINE_BINARY: "/usr/bin/false",
  PRISMA_QUERY_ENGINE_LIBRARY: "/usr/bin/false",
  CHECKPOINT_DISABLE: "1",
};
const env = cleanEnv({ NO_COLOR: "1", NEXT_TELEMETRY_DISABLED: "1", ...prismaOffline });
const locked = (name) => `${name}@${lockfile.packages[`node_modules/${name}`].version}`;

const JEST = ["jest@30", "@babel/preset-env@7", "@babel/preset-typescript@7"];
const JEST_CONFIG = {
  testMatch: ["**/*.jest.ts"],
  moduleNameMapper: { "^(\\.\\.?/.*)\\.js$": "$1" },
  transform: {
    "\\.ts$": [
      "babel-jest",
      { presets: [["@babel/preset-env", { targets: { node: "current" } }], "@babel/preset-typescript"] },
    ],
  },
};

beforeAll(async () => {
  await run(".", ["npm", "run", "pack:library", "--", "--pack-destination", top]);
  await run(".", ["npm", "pack", "--pack-destination", top]);
});
afterAll(() => rm(top, { recursive: true, force: true }));

async function edit(path, from, to) {
  await writeFile(path, (await readFile(path, "utf8")).replaceAll(from, to));
}

async function bytesIn(folder) {
  const names = await readdir(folder, { recursive: true });
  return (await Promise.all(names.map((name) => stat(join(folder, name))))).reduce((sum, { size }) => sum + size, 0);
}

/** Makes an application that has `own` installed, and adds Intake. `added` is filled with what the library brought. */
function application(name, own) {
  const folder = join(top, name);
  const installed = async () =>
    Object.keys(JSON.parse(await readFile(join(folder, "package-lock.json"), "utf8")).packages);
  const added = [];
  beforeAll(async () => {
    await mkdir(folder);
    await writeFile(join(folder, "package.json"), JSON.stringify({ name, type: "module" }));
    await npmInstall(folder, "--ignore-scripts", "--save-exact", ...own, ...["drizzle-orm", "pg"].map(locked));
    const before = await installed();
    await npmInstall(folder, "--ignore-scripts", library);
    added.push(...(await installed()).filter((path) => !before.includes(path)));
    await npmInstall(
      folder,
      "--ignore-scripts",
      "--save-dev",
      full,
      ...["vitest", "typescript", "@types/node", "@types/pg"].map(locked),
    );
  });

  /** A copy of the example, whose code imports the library, and whose test takes the kit from the full package. */
  async function copyExample(as) {
    const example = join(folder, as);
    await cp("tests/examples/bookmarks", example, { recursive: true });
    for (const file of await readdir(example, { recursive: true }))
      if (file.endsWith(".ts")) await edit(join(example, file), 'from "intake";', 'from "intake-library";');
    return example;
  }
  const tool = (cwd, command, ...args) => run(cwd, [join(folder, "node_modules/.bin", command), ...args], env);
  return { folder, added, copyExample, tool };
}

/** A copy of the guide's first example, which takes the kit from `name`. */
async function copyShop(folder, name) {
  const example = join(folder, `shop-${name}`);
  await cp("tests/examples/shop", example, { recursive: true });
  for (const file of ["check-out.test.ts", "check-out.jest.ts"])
    await edit(join(example, file), '"intake/testing"', `"${name}/testing"`);
  return example;
}

describe("with the oldest SDK and zod", () => {
  const prisma = ["prisma@6.19", "@prisma/client@6.19", "@prisma/adapter-pg@6.19"];
  const { folder, copyExample, tool } = application("oldest", ["@trigger.dev/sdk@4.5.0", "zod@3.25", ...prisma]);

  test("the library's kit runs the guide's example", async () => {
    expect(await tool(await copyShop(folder, "intake-library"), "vitest", "run")).toMatch(/Tests {2}2 passed/);
  });

  test("the example passes on Prisma", async () => {
    const example = await copyExample("on-prisma");
    await cp(join(example, "prisma/db.ts"), join(example, "db.ts"));
    await tool(example, "prisma", "generate");
    expect(await tool(example, "vitest", "run")).toMatch(/Tests {2}\d+ passed/);
  });
});

describe("with the newest SDK and zod", () => {
  const own = [...["@trigger.dev/sdk", "zod", "react", "react-dom"].map(locked), "next@15", ...JEST];
  const { folder, added, copyExample, tool } = application("newest", own);

  test("the library adds under 5 MB, in at most five packages", async () => {
    expect(added).toEqual(["node_modules/intake-library", "node_modules/postgres"]);
    const sizes = await Promise.all(added.map((path) => bytesIn(join(folder, path))));
    expect(sizes[0] + sizes[1]).toBeLessThan(5_000_000);
  });

  test("the example type-checks, and passes on drizzle", async () => {
    const example = await copyExample("on-drizzle");
    const compilerOptions = { target: "ES2023", module: "NodeNext", strict: true, skipLibCheck: true, noEmit: true };
    await writeFile(join(example, "tsconfig.json"), JSON.stringify({ compilerOptions, exclude: ["prisma"] }));
    expect(await tool(example, "tsc")).toBe("");
    expect(await tool(example, "vitest", "run")).toMatch(/Tests {2}\d+ passed/);
  });

  test.each(["intake", "intake-library"])("the guide's example passes under Jest, on %s", async (name) => {
    const example = await copyShop(folder, name);
    await writeFile(join(example, "jest.config.json"), JSON.stringify(JEST_CONFIG));
    const jest = [process.execPath, "--experimental-vm-modules", join(folder, "node_modules/jest/bin/jest.js")];
    expect(await run(example, jest, env)).toMatch(/Tests: +1 passed/);
  });

  test.each(["intake", "intake-library"])("Jest with its default settings records the triggers of %s", async (name) => {
    const example = join(folder, `unit-${name}`);
    await mkdir(example);
    await writeFile(join(example, "package.json"), "{}");
    await writeFile(
      join(example, "save.test.js"),
      `const { itemFailureHooks, recordTriggers } = require("${name}");
      test("save", async () => {
        const triggers = recordTriggers();
        await itemFailureHooks.trigger("read-link", { itemId: "one", at: new Date(0) });
        expect(triggers).toMatchObject([{ task: "read-link", itemId: "one" }]);
      });`,
    );
    expect(await tool(example, "jest")).toMatch(/Tests: +1 passed/);
  });

  test("the library's kit starts its database for an item", async () => {
    const script = `import { startTestKit } from "intake-library/testing";
      import { task } from "@trigger.dev/sdk";
      import { itemFailureHooks } from "intake-library";
      const kit = await startTestKit({ tasks: [task({ id: "save", ...itemFailureHooks, run: async () => {} })] });
      await itemFailureHooks.trigger("save", { itemId: "one" });
      console.log((await kit.settle("one")).status);
      await kit.stop();`;
    expect(await run(folder, [process.execPath, "--input-type=module", "-e", script], env)).toBe("completed\n");
  });

  test.each(["intake", "intake-library"])("%s has safeFetch, whose errors say what they mean", async (name) => {
    const script = `import { safeFetch, StepError } from "${name}/safe-fetch";
      await safeFetch("ftp://127.0.0.1/").catch((error) => console.log(error instanceof StepError, error.reason));`;
    expect(await run(folder, [process.execPath, "--input-type=module", "-e", script], env)).toBe(
      "true fetch_refused\n",
    );
  });

  describe("in Next.js", () => {
    const app = join(folder, "web");
    let ledger: Awaited<ReturnType<typeof createTestDatabase>>;
    beforeAll(async () => {
      await cp("tests/examples/next-app", app, { recursive: true });
      ledger = await createTestDatabase();
      const script = 'await (await import("intake-library")).migrate()';
      await run(folder, [process.execPath, "--input-type=module", "-e", script], { ...env, DATABASE_URL: ledger.url });
      connect({ databaseUrl: ledger.url, engine: null });
    });
    afterAll(() => disconnect().then(ledger.drop));

    async function serve(command) {
      const args = [join(folder, "node_modules/.bin/next"), command, "--hostname", "127.0.0.1", "--port", "0"];
      const child = spawn(process.execPath, args, { cwd: app, env: { ...env, DATABASE_URL: ledger.url } });
      const exited = once(child, "exit");
      onTestFinished(() => child.kill() && exited);
      const server = { output: "" };
      for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (server.output += chunk));
      const url = await until("Next.js to start", () => {
        if (child.exitCode !== null) throw new Error(server.output);
        return /http:\/\/127\.0\.0\.1:\d+(?=\n)/.exec(server.output)?.[0];
      });
      const ask = async (method, id) => (await fetch(`${url}/items?id=${id}`, { method })).status;

      expect(await ask("POST", command), server.output).toBe(201);
      await cancelItem(command);
      expect([await ask("PUT", command), await ask("PUT", command), await ask("GET", "missing")]).toEqual([
        202, 409, 404,
      ]);
      await expect.poll(() => server.output).toContain(`Queued ${command}`);
      return Object.assign(server, { ask });
    }

    test("the library has made no content tables", async () => {
      expect(await database().$client`select to_regclass('intake.contents') as found`).toEqual([{ found: null }]);
    });

    test("a built route saves and retries", async () => {
      await run(app, [join(folder, "node_modules/.bin/next"), "build"], { ...env, DATABASE_URL: ledger.url });
      await serve("start");
    });

    test("in dev it does so too, and an edit of the observers takes effect", async () => {
      const server = await serve("dev");
      await edit(join(app, "observers.js"), "Queued", "Edited");
      await until("the edit to be loaded", async () => {
        expect(await server.ask("POST", crypto.randomUUID()), server.output).toBe(201);
        return server.output.includes("Edited");
      });
    });
  });
});
