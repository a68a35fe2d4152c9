// Items of a project's own tasks, on a real server. `Product` checks at every look that the status agrees with the steps.
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { findEmbeddedDatabase } from "../../../db/embedded/start.js";
import { connect, disconnect, startItem } from "../../../trigger/index.js";
import { Product, until } from "../../support/product.js";
import { isAlive } from "./probe-runner.js";
import { approve } from "./server-project/trigger/approve.js";
import { relay } from "./server-project/trigger/relay.js";

const product = await new Product({}, join(import.meta.dirname, "server-project")).start();
afterAll(() => product.remove());

async function waitOf(id: string) {
  const line = new RegExp(`${id} waits in (\\d+) for (\\S+)\\n`);
  const [, pid, url] = await until(`${id} to wait`, () => line.exec(product.output));
  return { pid: Number(pid), url };
}

async function start(id: string, step) {
  connect({ databaseUrl: product.env.DATABASE_URL ?? (await findEmbeddedDatabase(product.env.INTAKE_DATA_DIR)) });
  await startItem({ id, step }).finally(disconnect);
}

test("the server dispatches what its workers commit", async () => {
  await start("relayed", relay.with({ stepsLeft: 2 }));
  expect(await product.settled("relayed")).toMatchObject({ status: "completed", steps: [{}, {}, {}] });
  expect(await product.events("relayed", "warning")).toEqual([]);
});

async function startWaiting(id: string) {
  await start(id, approve.with({}));
  const wait = await waitOf(id);
  expect((await product.item(id)).status).toBe("processing");
  return wait;
}

test("a crash during the wait fails the item", async () => {
  process.kill((await startWaiting("crashes")).pid, "SIGKILL");
  expect(await product.settled("crashes")).toMatchObject({ status: "failed", failure: { reason: "crashed" } });
});

test("a cancel fails the item and ends its waiting process", async () => {
  const { pid } = await startWaiting("cancelled");
  await product.act("cancelled", "cancel");
  expect(await product.settled("cancelled")).toMatchObject({ status: "failed", failure: { reason: "cancelled" } });
  await expect.poll(() => isAlive(pid)).toBe(false);
});

test.each(["SIGTERM", "SIGKILL"])("after the server's %s the item waits again, and completes", async (signal) => {
  await startWaiting(signal);
  await product.kill(signal);
  await product.start();
  const { url } = await waitOf(signal);
  expect((await product.item(signal)).status).toBe("processing");
  await fetch(url, { method: "POST" });
  expect((await product.settled(signal)).status).toBe("completed");
});
