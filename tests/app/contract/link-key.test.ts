import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, expect, test } from "vitest";
import { identityOf, rekeyLinks } from "../../../app/contract/link-key.js";
import { firstStepOfLink } from "../../../app/server/items/first-step.js";
import { saveLink } from "../../../app/server/items/save.js";
import { addContents, isSourceTaken } from "../../../db/content/sources.js";
import { parseLink } from "../../../trigger/extract/link.js";
import { connect, database, deleteItem, disconnect, getItem, migrate, startItem } from "../../../trigger/index.js";
import { createTestDatabase } from "../../support/database.js";

const { url, drop } = await createTestDatabase();
beforeAll(() => {
  connect({ databaseUrl: url, engine: null });
  return migrate();
});
afterAll(() => disconnect().then(drop));

const save = (link) => saveLink(parseLink(link), {});

function storeWithKey(link, sourceKey = `link:${randomUUID()}`) {
  const id = randomUUID();
  const write = (tx) => addContents(tx, [{ itemId: id, url: link, sourceKey, ownTags: [] }]);
  return startItem({ id, step: firstStepOfLink(link) }, { write });
}

test.each([
  ["/a?utm_source=x&id=1&fbclid=2", "/a?id=1"],
  ["/a?UTM_medium=x&srsltid=1&mtm_campaign=2&_ga=3&hsCtaTracking=4", "/a"],
  ["/a/?b=2&a=1&ref=x&mbid=7&tag=bees", "/a/?b=2&a=1&ref=x&mbid=7&tag=bees"],
  ["/sheet#gid=7", "/sheet#gid=7"],
  ["/#inbox/FMfc", "/#inbox/FMfc"],
  ["/a#", "/a"],
  ["/a#:~:text=honey", "/a"],
  ["/a#part:~:text=honey", "/a#part"],
])("%s is the same link as %s", (path, same) => {
  expect(identityOf(`https://example.com${path}`)).toBe(`https://example.com${same}`);
});

test("links that were stored under other rules still match, and two that now collide both stay", async () => {
  const thread = await storeWithKey("https://mail.example/#inbox/one");
  const twins = [
    await storeWithKey("https://news.example/a?_ga=1"),
    await storeWithKey("https://news.example/a?_ga=2"),
  ];
  await rekeyLinks();

  expect(await save("https://mail.example/#inbox/one")).toMatchObject({ id: thread, isNew: false });
  expect((await save("https://mail.example/#inbox/two")).isNew).toBe(true);
  const { id: holder } = await save("https://news.example/a");
  const other = twins.find((id) => id !== holder);
  expect(twins).toContain(holder);
  expect(await getItem(other)).toBeDefined();

  await deleteItem(holder);
  await rekeyLinks();
  expect((await save("https://news.example/a")).id).toBe(other);
});

test("only the source key's own index means that a source is taken", async () => {
  const id = await storeWithKey("https://a.example/", "taken");
  const errors = [
    await storeWithKey("https://b.example/", "taken").catch((error) => error),
    await addContents(database(), [{ itemId: id, sourceKey: "free", ownTags: [] }]).catch((error) => error),
  ];
  expect(errors).toEqual([expect.any(Error), expect.any(Error)]);
  expect(errors.map(isSourceTaken)).toEqual([true, false]);
});

test("tags that are added at once are all kept", async () => {
  const { id } = await save("https://tags.example/");
  const tags = Array.from({ length: 12 }, (_, index) => `tag${index}`);
  await Promise.all(tags.map((tag) => saveLink(parseLink("https://tags.example/"), { tags: [tag] })));
  const [{ tags: kept }] = await database().$client`select tags from intake.contents where item_id = ${id}`;
  expect(kept.toSorted()).toEqual(tags.toSorted());
});
