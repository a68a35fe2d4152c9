import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { auth, runs } from "@trigger.dev/sdk";
import { database, getItem, listItems, registerObservers } from "intake";
import { startTestKit } from "intake/testing";
import { afterAll, expect, test, vi } from "vitest";

// Tasks run in real processes, which a busy machine is slow to start.
vi.setConfig({ testTimeout: 120_000, hookTimeout: 120_000 });

/** The statuses that the site gives a path before it serves it. */
const refusals: Record<string, number[]> = { "/busy": [503, 503, 503], "/gone": [404], "/album.png": [503, 503] };
const requests: string[] = [];
const server = createServer(({ url = "" }, response) => {
  requests.push(url);
  response
    .writeHead(refusals[url]?.shift() ?? 200, url === "/album" ? { link: "</album.png>" } : {})
    .end(`Page ${url}`);
});
await once(server.listen(0, "127.0.0.1"), "listening");
const site = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

const kit = await startTestKit({ configFile: join(import.meta.dirname, "trigger.config.ts"), workers: 1 });
const sql = database().$client;
await sql.unsafe(readFileSync(join(import.meta.dirname, "schema.sql"), "utf8"));
const old = await sql`insert into bookmarks (user_id, url, status, problem, saved_at) values
  ('ann', ${`${site}/old`}, 'failed', 'busy', now()),
  ('ann', ${`${site}/stuck`}, 'processing', null, now() - interval '5 hours'),
  ('ann', ${`${site}/recent`}, 'processing', null, now()) returning id`;
const [failedBefore = "", stuck = "", recent = ""] = old.map(({ id }) => String(id));

// These read DATABASE_URL as they load, and the kit has only now set it.
await import("./set-up.js");
const { reanalyse, remove, retry, save } = await import("./actions.js");
const { close } = await import("./db.js");
afterAll(async () => {
  await close();
  await kit.stop();
  server.close();
});

const completed: string[] = [];
registerObservers({ test: { onItemCompleted: ({ itemId }) => completed.push(itemId) } });

const row = async (id: string) => (await sql`select status, problem from bookmarks where id = ${id}`)[0];
const settled = (id: string) => kit.settle(id).then(() => row(id));

test("a task is retried by its own options, and its item gets the row's title", async () => {
  const id = await save("bo", `${site}/busy`);
  expect(await settled(id)).toEqual({ status: "completed", problem: null });
  expect(await getItem(id)).toMatchObject({ owner: "bo", title: "Page /busy", steps: [{ attempts: 4 }] });
  expect(completed).toEqual([id]);
});

test("a permanent error fails the row at once, with its reason", async () => {
  const id = await save("cy", `${site}/gone`);
  expect(await settled(id)).toEqual({ status: "failed", problem: "gone" });
  expect((await listItems({ owner: "cy", status: "failed" })).items).toMatchObject([
    { id, failureMessage: "The page is gone." },
  ]);
});

test("one of several Retries wins, and resumes at the task that failed", async () => {
  const id = await save("bo", `${site}/album`);
  expect(await settled(id)).toEqual({ status: "failed", problem: "busy" });
  expect(await retry("cy", id)).toBe(409);
  expect((await Promise.all([1, 2, 3].map(() => retry("bo", id)))).sort()).toEqual([202, 409, 409]);
  expect(await settled(id)).toEqual({ status: "completed", problem: null });
  expect(requests.filter((path) => path.startsWith("/album"))).toEqual([
    "/album",
    "/album.png",
    "/album.png",
    "/album.png",
  ]);
});

test("Re-analyse puts a completed row back to work once, and its outcome counts", async () => {
  const id = await save("bo", `${site}/moved`);
  await settled(id);
  refusals["/moved"] = [404];
  expect(await reanalyse("cy", id)).toBeUndefined();
  const handles = (await Promise.all([1, 2].map(() => reanalyse("bo", id)))).filter(Boolean);
  expect(handles).toMatchObject([{ itemId: id, publicAccessToken: expect.any(String) }]);
  expect(await settled(id)).toEqual({ status: "failed", problem: "gone" });

  // As a browser would, with nothing but the handle.
  const { id: runId = "", publicAccessToken: accessToken } = handles[0] ?? {};
  const updates = await auth.withAuth({ accessToken }, async () => runs.subscribeToRun(runId));
  const { value: run } = await updates[Symbol.asyncIterator]().next();
  updates.unsubscribe();
  expect(run).toMatchObject({ status: "FAILED", tags: [`item_${id}`] });
});

test("deleting a row takes its item and its payload out of the ledger", async () => {
  const id = await save("bo", `${site}/private`);
  await settled(id);
  await remove("cy", id);
  expect(await getItem(id)).toBeDefined();
  await remove("bo", id);
  expect(await getItem(id)).toBeUndefined();
});

test("the reaper fails a crashed run, and a row that was stuck before Intake", async () => {
  kit.crashNext("read-link");
  const id = await save("bo", `${site}/heavy`);
  expect(await settled(id)).toEqual({ status: "processing", problem: null });
  await kit.sweep();
  // The column's enum has no "crashed".
  expect(await row(id)).toEqual({ status: "failed", problem: "unknown" });
  expect(await row(stuck)).toEqual({ status: "failed", problem: "stalled" });
  expect(await row(recent)).toEqual({ status: "processing", problem: null });
});

test("a row that failed before Intake can be retried, by its owner", async () => {
  expect(await retry("bo", failedBefore)).toBe(409);
  expect(await row(failedBefore)).toEqual({ status: "failed", problem: "busy" });
  expect(await retry("ann", failedBefore)).toBe(202);
  expect(await settled(failedBefore)).toEqual({ status: "completed", problem: null });
});
