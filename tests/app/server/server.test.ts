import { once } from "node:events";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { Product } from "../../support/product.js";
import { reply, startSite } from "../../support/site.js";

const product = new Product();
const site = await startSite();
beforeAll(() => product.start());
afterAll(() => {
  site.close();
  return product.remove();
});

function another(env) {
  const other = new Product(env);
  onTestFinished(() => other.remove());
  return other;
}

/** Saves a link whose first request hangs, and waits for that request. */
async function saveInFlight() {
  const { url, requests } = site.address(reply.never(), reply.article());
  const id = await product.save(url);
  await expect.poll(() => requests).toHaveLength(1);
  return id;
}

test("a port that is in use is named", async () => {
  const PORT = new URL(product.url).port;
  await expect(another({ PORT }).start()).rejects.toThrow(`code 1:\nPort ${PORT} is already in use`);
});

test("a database that cannot be reached is reported without its password", async () => {
  const other = another({ DATABASE_URL: "postgres://intake:hunter2@127.0.0.1:1/intake" });
  await expect(other.start()).rejects.toThrow(/Cannot use the database.*ECONNREFUSED/);
  expect(other.output).not.toContain("hunter2");
});

test("a second start on the same data is refused, and the first goes on", async () => {
  await expect(another(product.env).start()).rejects.toThrow(/Another Intake/i);
  expect((await product.settled(await product.save(site.address(reply.article()).url))).status).toBe("completed");
});

test("Ctrl-C stops every process, and gives back the attempt that was running", async () => {
  const id = await saveInFlight();
  expect(await product.kill("SIGINT")).toBe(0);
  expect(product.output).not.toMatch(/"level":"(warn|error)"/);

  await product.start();
  expect(await product.settled(id)).toMatchObject({ status: "completed", steps: [{ attempts: 1 }, {}] });
});

test("no child outlives a killed server, and the attempt that was running counts as crashed", async () => {
  const id = await saveInFlight();
  product.process.kill("SIGKILL");
  // Its workers and its database share its output, which closes only when the last of them has gone.
  await once(product.process, "close");

  await product.start();
  expect(await product.settled(id)).toMatchObject({ status: "completed", steps: [{ attempts: 2 }, {}] });
  expect(await product.events(id, "warning")).toMatchObject([{ reason: "crashed", attempt: 1 }]);
});
