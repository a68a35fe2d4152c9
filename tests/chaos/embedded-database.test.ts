import { expect, onTestFinished, test } from "vitest";
import { onPostgres } from "../support/database.js";
import { nodeChildrenOf } from "../support/processes.js";
import { Product, until } from "../support/product.js";
import { latch, reply, startSite } from "../support/site.js";

test.skipIf(onPostgres)(
  "the embedded database is started again when it dies, and items in flight complete",
  async () => {
    const [product, site, answers] = [new Product(), await startSite(), latch()];
    onTestFinished(() => product.remove().finally(site.close));
    await product.start();
    const database = async () =>
      (await nodeChildrenOf(product.process.pid)).find(({ command }) => command.includes("db/embedded/main.js"))?.pid;

    const links = Array.from({ length: 8 }, () => site.address(reply.after(answers.released, reply.article())));
    const ids = await Promise.all(links.map(({ url }) => product.save(url)));
    await until("a step to be running", () => links.some(({ requests }) => requests.length > 0));
    const killed = await database();
    process.kill(killed, "SIGKILL");
    answers.release();

    await expect.poll(() => product.get("/api/stats")).toMatchObject({ completed: ids.length });
    expect(await database()).not.toBe(killed);
    expect(product.output).toContain("Starting it again");
    expect(links.map(({ requests }) => requests.length)).toEqual(ids.map(() => 1));
  },
);
