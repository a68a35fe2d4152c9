import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { runIntake } from "../app/cli/intake.js";
import { Product, until } from "../support/product.js";

test("the server indexes the items of a restored backup again by itself", async () => {
  const product = new Product({ DATABASE_URL: "", INTAKE_WORKERS: "1" });
  onTestFinished(() => product.remove());
  const backup = fileURLToPath(new URL("schema-1.backup.gz", import.meta.url));
  expect(await runIntake(["restore", backup], { cwd: product.folder, env: product.env })).toMatchObject({ code: 0 });
  await product.start();

  const count = async (q) => (await product.list({ q })).length;
  expect(await count('"Beekeepers in the"')).toBe(1);
  await until("a phrase needs its order", async () => (await count('"the in Beekeepers"')) === 0);
  expect([await count('"Beekeepers in the"'), await count("beekeeping")]).toEqual([1, 1]);
});
