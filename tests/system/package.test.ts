import { spawn } from "node:child_process";
import { cp, mkdir, mkdtemp, readFile, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { npmInstall, run } from "../support/commands.js";
import { scannedPdf } from "../support/files.js";
import { startMockPlatform } from "../support/mock-platform.js";
import { cleanEnv, Product, until } from "../support/product.js";

const top = await realpath(await mkdtemp(join(tmpdir(), "intake-package-")));
const application = join(top, "application");
const example = join(application, "invoices");
const env = cleanEnv({ NO_COLOR: "1" });

beforeAll(async () => {
  await run(".", ["npm", "pack", "--pack-destination", top]);
  await mkdir(application);
  const tools = ["vitest", "typescript", "@types/node"].map((name) => `${name}@${manifest.devDependencies[name]}`);
  await npmInstall(application, join(top, `intake-${manifest.version}.tgz`), ...tools);

  await cp("tests/examples/invoices", example, { recursive: true });
  await writeFile(join(example, "package.json"), JSON.stringify({ name: "invoices", type: "module" }));
}, 600_000);

afterAll(() => rm(top, { recursive: true, force: true }));

test("`npx intake start` processes an item and serves the dashboard", async () => {
  const product = new Product();
  onTestFinished(() => product.remove());
  const options = { cwd: application, env: { ...env, ...product.env }, detached: true };
  product.process = spawn("npx", ["--no-install", "intake", "start"], options);
  let output = "";
  for (const stream of [product.process.stdout, product.process.stderr])
    stream.on("data", (chunk) => (output += chunk));
  product.url = await until("Intake to start", () => {
    if (product.process.exitCode !== null) throw new Error(output);
    return /http:\/\/127\.0\.0\.1:\d+(?=\n)/.exec(output)?.[0];
  });

  const item = await product.settled(await product.upload("scan.pdf", await scannedPdf(["orchard"])));
  expect(item).toMatchObject({ status: "completed", text: expect.stringContaining("orchard") });

  const [, script] = /<script[^>]* src="([^"]+)"/.exec(await product.get("/"));
  const { status, headers } = await product.call("GET", new URL(script, product.url).pathname);
  expect([status, headers.get("content-type")]).toEqual([200, expect.stringContaining("javascript")]);
});

test("there is one copy of each package that the application shares with Intake", async () => {
  const { packages } = JSON.parse(await readFile(join(application, "package-lock.json"), "utf8"));
  for (const name of ["@trigger.dev/sdk", "@trigger.dev/core", "drizzle-orm", "zod"]) {
    expect(Object.keys(packages).filter((path) => path.endsWith(`node_modules/${name}`))).toEqual([
      `node_modules/${name}`,
    ]);
  }
});

test("the example type-checks against the shipped declarations, which catch mistakes", async () => {
  const mistakes = `
    import { getItem } from "intake";
    import { deliverInvoice } from "./billing.js";
    // @ts-expect-error
    deliverInvoice.with({ id: "one" });
    // @ts-expect-error
    (await getItem("one"))?.status === "done";`;
  await writeFile(join(example, "mistakes.ts"), mistakes);
  const compilerOptions = { target: "ES2023", module: "NodeNext", strict: true, skipLibCheck: true, noEmit: true };
  await writeFile(join(example, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  expect(await run(example, [join(application, "node_modules/.bin/tsc")], env)).toBe("");
});

test("the example's test passes", async () => {
  expect(await run(example, [join(application, "node_modules/.bin/vitest"), "run"], env)).toMatch(
    /Tests {2}\d+ passed/,
  );
});

test("Trigger.dev's CLI bundles Intake into the example's deploy, and installs nothing of it by name", async () => {
  const platform = await startMockPlatform();
  onTestFinished(platform.close);
  const login = { ...platform.env, HOME: top, XDG_CONFIG_HOME: top, CI: "1", TRIGGER_ACCESS_TOKEN: "tr_prod_sk_ci" };
  const command = [resolve("node_modules/.bin/trigger"), "deploy", "--dry-run", "--skip-update-check"];
  const [, built] = /View the built project at (\S+)/.exec(await run(example, command, { ...env, ...login }));
  const { dependencies } = JSON.parse(await readFile(join(built, "package.json"), "utf8"));
  expect(Object.keys(dependencies).filter((name) => /intake|sharp|tesseract|pdfium|pglite/.test(name))).toEqual([]);
});

test("the lockfile names no registry", async () => {
  expect(await readFile("package-lock.json", "utf8")).not.toContain('"resolved"');
});
