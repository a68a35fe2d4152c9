import { sql } from "drizzle-orm";
import { Hono } from "hono";
import { expect, test, vi } from "vitest";
import { jsonReply } from "../../../../app/server/api/json-reply.js";
import { inThread } from "../../../../app/server/in-thread.js";
import { readMatches, readReader, readVersions } from "../../../../app/server/items/reading.js";
import { deleteForGood } from "../../../../app/server/items/trash.js";
import { attachFile, CHUNK_BYTES, readBytes, stageFile } from "../../../../db/content/files.js";
import { database } from "../../../../trigger/index.js";
import { add, marked, search, useLibrary } from "./searchable.js";

vi.mock("../../../../app/server/in-thread.js", { spy: true });
await useLibrary();

test.each([
  ["a short page in the server", 1, 0],
  ["a page of many tags in a thread", 4000, 1],
])("the reader sanitises and marks %s", async (_, rows, threads) => {
  const [id] = await add({ text: "A lighthouse" });
  const table = `<table>${"<tr><td>1</td></tr>".repeat(rows)}</table>`;
  const html = `${table}<p onclick="go()">A lighthouse<script>go()</script><img src="https://a.example/1.png"></p>`;
  await database().execute(
    sql`update intake.readings set layout = jsonb_build_object('html', ${html}::text) where item_id = ${id}`,
  );
  vi.mocked(inThread).mockClear();
  expect(await readReader(id, "lighthouse")).toEqual({
    html: `${table}<p>A <mark data-match="0">lighthouse</mark></p>`,
    missingPictures: 1,
    marked: { count: 1, hasMore: false, best: 0 },
  });
  expect(inThread).toHaveBeenCalledTimes(threads);
});

test("a rare word is found beside one that fills a long text, whose characters are counted", async () => {
  const text = `${"The harbour’s wall.\n".repeat(30_000)}A harbour sextant.`;
  const [id] = await add({ text });
  const { matches, best, hasMore } = await readMatches(id, "harbour sextant");
  expect([text.slice(matches[best].start), hasMore]).toEqual(["harbour sextant.", true]);
  expect(marked((await search("harbour sextant"))[0])).toContain("A [harbour] [sextant].");
  expect(await readVersions(id)).toMatchObject([{ characters: text.length }]);
});

test("a large file is deleted a few chunks at a time, and no other with it", async () => {
  const [ids, stored] = [await add({}, {}), []];
  for (const itemId of ids) {
    const file = await stageFile(database(), [Buffer.alloc(20 * CHUNK_BYTES)]);
    await attachFile(database(), { ...file, mediaType: "image/png" }, { itemId, role: "own_cover" });
    stored.push(file);
  }
  await database().execute(sql`create table deleted (transaction xid8)`);
  await database().execute(sql`
    create function note_delete() returns trigger language plpgsql as
    'begin insert into public.deleted values (pg_current_xact_id()); return old; end'`);
  await database().execute(sql`
    create trigger note_delete before delete on intake.file_chunks for each row execute function note_delete()`);

  expect([await deleteForGood(ids[0]), await deleteForGood(ids[0])]).toEqual([true, false]);
  const deletes = await database().execute(sql`select count(*)::int from deleted group by transaction order by 1`);
  expect(deletes.map(({ count }) => count)).toEqual([1, 3, 8, 8]);
  expect((await readBytes(database(), stored[1])).length).toBe(20 * CHUNK_BYTES);
});

test("a long reply comes in pieces, which make up the same JSON", async () => {
  // The first cut falls inside an emoji.
  const text = `"${"😀".repeat(300_000)}\n`;
  const reply = {
    id: 1,
    gone: undefined,
    text,
    events: Array.from({ length: 2500 }, (_, seq) => ({ seq })),
    end: null,
  };
  const response = await new Hono().get("/", (c) => jsonReply(c, reply, 202)).request("/");
  const pieces = [];
  for await (const piece of response.body) pieces.push(piece);
  expect([response.status, response.headers.get("content-type")]).toEqual([202, "application/json"]);
  expect(JSON.parse(Buffer.concat(pieces).toString())).toEqual(reply);
  expect(Math.max(...pieces.map(({ length }) => length))).toBeLessThan(600_000);
});
