import { once } from "node:events";
import { createServer } from "node:http";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { form, Product } from "../../../support/product.js";
import { latch, reply } from "../../../support/site.js";

const product = new Product({ INTAKE_WORKERS: "4" });
const sites = [];

/** A host of its own that counts the requests it has open, and that can be unplugged. */
async function startHost(answer = reply.article()) {
  const address = `127.0.0.${sites.length + 2}`;
  const server = createServer((request, response) => {
    site.requests.push({ path: request.url, at: Date.now() });
    site.most = Math.max(site.most, ++site.open);
    response.once("close", () => site.open--);
    answer(response, request);
  });
  const site = {
    ...{ requests: [], open: 0, most: 0, port: 0 },
    url: (path) => `http://${address}:${site.port}/${path}`,
    urls: (count: number) => Array.from({ length: count }, (_, n) => site.url(n)),
    plugIn: () => once(server.listen(site.port, address), "listening"),
    unplug: () => server.close().closeAllConnections(),
  };
  sites.push(site);
  await site.plugIn();
  site.port = server.address().port;
  return site;
}

const startHosts = (count: number) => Promise.all(Array.from({ length: count }, () => startHost()));
const slowly = (answer) => (response, request) => setTimeout(answer, 150, response, request);
const send = async (urls: string[]) =>
  (await product.ok("POST", "/api/imports", form("links.txt", urls.join("\n")))).id;
const progress = (id: string) =>
  expect.poll(async () => (await product.get(`/api/imports/${id}`)).items, { interval: 100 });
const count = async (rows: string) => (await product.sql(`select count(*)::int from intake.${rows}`))[0].count;

beforeAll(async () => {
  await product.start();
  await product.set("all", { backoffMs: 100 });
});
afterEach(async () => {
  await product.sql("delete from intake.items; delete from intake.breakers");
  for (const site of sites) site.unplug();
});
afterAll(() => product.remove());

test("a host gets two bulk requests at a time, covers included", async () => {
  const site = await startHost(
    slowly((response, request) => {
      const head = `<meta property="og:image" content="${request.url}.png">`;
      return (request.url.endsWith(".png") ? reply.status(404) : reply.article({ head }))(response, request);
    }),
  );
  await progress(await send(site.urls(6))).toMatchObject({ completed: 6 });
  await expect.poll(() => site.requests.length).toBe(12);
  expect(site.most).toBeLessThanOrEqual(2);
});

test("a slow host holds up neither the other hosts nor a user's own save", async () => {
  const { released, release } = latch();
  const slow = await startHost((response, request) =>
    (request.url === "/mine" || request.url === "/150" ? reply.article() : reply.after(released, reply.status(404)))(
      response,
      request,
    ),
  );
  const quick = await startHost();
  const id = await send([...slow.urls(200), ...quick.urls(5)]);
  await progress(id).toEqual({ processing: 200, completed: 5, failed: 0 });
  await expect.poll(() => slow.open).toBe(2);

  // The second is one that waits in the import.
  for (const path of ["mine", 150]) {
    expect(await product.settled(await product.save(slow.url(path)))).toMatchObject({ status: "completed" });
  }
  expect(slow.requests).toHaveLength(4);
  await product.ok("POST", `/api/imports/${id}/cancel`);
  release();
});

test("Retry-After holds back a host's other links, and spends none of their attempts", async () => {
  let throttledAt = 0;
  const { released, release } = latch();
  const site = await startHost((response, request) => {
    if (throttledAt) return reply.after(released, reply.article())(response, request);
    throttledAt = Date.now();
    return reply.status(429, { "retry-after": "3" })(response, request);
  });
  const id = await send(site.urls(6));
  // The second request may have left before the first was answered. It ends once the wait is on record.
  await expect.poll(() => count("breakers where state = 'open'")).toBe(1);
  release();
  await progress(id).toMatchObject({ completed: 6 });
  expect(site.requests).toHaveLength(7);
  expect(site.requests.filter(({ at }) => at < throttledAt + 3000).length).toBeLessThanOrEqual(2);
  expect(await count("steps where attempts > 1")).toBe(0);
});

test("an import waits out a lost connection, and resumes by itself", async () => {
  const hosts = await startHosts(4);
  for (const host of hosts) host.unplug();

  const id = await send(hosts.flatMap((host) => host.urls(3)));
  await expect.poll(() => count("events where reason = 'offline'")).toBeGreaterThan(0);
  expect(await product.settled(await product.save(hosts[0].url("mine")))).toMatchObject({ status: "failed" });
  await progress(id).toEqual({ processing: 12, completed: 0, failed: 0 });

  await Promise.all(hosts.map((host) => host.plugIn()));
  await progress(id).toEqual({ processing: 0, completed: 12, failed: 0 });
});

test("links to hosts that do not exist fail at once, and no other site is asked about them", async () => {
  const earlier = await startHost();
  await product.settled(await product.save(earlier.url("earlier")));

  const id = await send([1, 2, 3, 4, 5].map((n) => `https://gone-${n}.invalid/`));
  await progress(id).toEqual({ processing: 0, completed: 0, failed: 5 });
  expect([await count("events where type = 'warning'"), earlier.requests.length]).toEqual([0, 1]);
});
