import { sql } from "drizzle-orm";
import { expect, onTestFinished, test } from "vitest";
import { openDatabase } from "../../db/connection/connect.js";
import { type Filter, matching } from "../../db/content/filter.js";
import { listTags } from "../../db/content/tag-list.js";
import { fillTagKeys } from "../../db/content/taggings.js";
import { items } from "../../db/ledger/schema/items.js";
import { MIGRATIONS } from "../../db/migrations/index.js";
import { applyMigrations, runMigrations } from "../../db/migrations/migrate.js";
import { createTestDatabase } from "../support/database.js";

test("the tags of schema 1 are one in any letter case, and an automatic one archives nothing", async () => {
  const { url, drop } = await createTestDatabase();
  onTestFinished(drop);
  const db = openDatabase(url, 1);
  onTestFinished(() => db.$client.end());
  await db.transaction((tx) => applyMigrations(tx, MIGRATIONS.slice(0, 1)));
  await db.execute(
    sql.raw(`
      insert into intake.ledger (schema_version) values (1);
      insert into intake.items (id, status, first_step, info, created_at, status_changed_at)
      select id, 'completed', '{"task": "old"}', '{}', now(), now() from unnest(array['a', 'b']) id;
      insert into intake.contents (item_id, own_tags, tags, label_terms) values
        ('a', '["Ärzte", "Sea"]', '["Ärzte", "Sea", "archive"]', ''),
        ('b', '["ÄRZTE", "Archive"]', '["ÄRZTE", "Archive", "sea"]', '')`),
  );
  await runMigrations(db);
  await fillTagKeys(db);

  const found = async (filter: Filter) =>
    (await db.select().from(items).where(matching(db, filter)).orderBy(items.id)).map(({ id }) => id).join();
  expect([await found({ tag: "ärzte" }), await found({ tag: "SEA" })]).toEqual(["a,b", "a,b"]);
  expect(await found({ archived: false })).toBe("a");
  expect((await listTags(db, {}, {})).map(({ tag, items }) => `${tag.toUpperCase()} ${items}`).sort()).toEqual([
    "ARCHIVE 2",
    "SEA 2",
    "ÄRZTE 2",
  ]);
});
