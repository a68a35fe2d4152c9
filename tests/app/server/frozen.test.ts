// A database or a whole server that is frozen, as by a laptop's sleep.
import { once } from "node:events";
import { createServer } from "node:net";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { DatabaseWatch, pingPostgres } from "../../../app/server/database-watch.js";
import { onPostgres } from "../../support/database.js";
import { nodeChildrenOf } from "../../support/processes.js";
import { Product } from "../../support/product.js";
import { intakeOf } from "../cli/intake.js";

const product = new Product();
beforeAll(() => product.start());
afterAll(() => product.remove());

test.skipIf(onPostgres)("a frozen database gives 503 and metrics, and serves again once it goes on", async () => {
  const { pid } = (await nodeChildrenOf(product.process.pid)).find(({ command }) => command.includes("embedded"));
  process.kill(pid, "SIGSTOP");
  onTestFinished(() => void process.kill(pid, "SIGCONT"));

  const [health, items, metrics] = await Promise.all(
    ["/healthz", "/api/items", "/metrics"].map((path) =>
      fetch(product.url + path, { signal: AbortSignal.timeout(45_000) }),
    ),
  );
  expect([health.status, items.status, metrics.status]).toEqual([503, 503, 200]);
  expect((await items.json()).error.code).toBe("database_unavailable");
  expect(await metrics.text()).toContain("intake_database_up 0");

  process.kill(pid, "SIGCONT");
  await expect.poll(async () => (await product.call("GET", "/healthz")).status).toBe(200);
});

test("a PostgreSQL that accepts connections and says nothing counts as frozen", async () => {
  const silent = createServer().listen(0, "127.0.0.1");
  await once(silent, "listening");
  onTestFinished(() => void silent.close());
  const watch = new DatabaseWatch(() => pingPostgres(`postgres://127.0.0.1:${silent.address().port}/intake`));
  await expect(watch.during(() => new Promise(() => {}))).rejects.toMatchObject({ status: 503 });
});

test("a request that waits behind a long statement is not cut off", async () => {
  let isOver = false;
  const statement = product
    .sql(`do $$ begin
      lock table intake.items;
      while clock_timestamp() < now() + interval '6 seconds' loop perform pg_sleep(0.1); end loop;
    end $$`)
    .finally(() => {
      isOver = true;
    });
  while (!isOver) await product.list();
  await statement;
});

test("doctor leaves out a server that has another database, and examines its own", async () => {
  const intake = intakeOf(product);
  const env = { INTAKE_DATA_DIR: "elsewhere", DATABASE_URL: "" };
  const { code, out } = await intake(["doctor"], { env });
  expect(code).toBe(1);
  expect(out).toMatch(/server +The Intake at \S+ has another database.*There is no database in \S+elsewhere/s);
  expect((await intake(["doctor", "--url", product.url], { env })).out).toMatch(/ok +database +It has 0 items/);
});
