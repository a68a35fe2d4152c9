import { expect, test } from "vitest";
import { relabel } from "../../db/content/relabel.js";
import { countByStatus } from "../../db/content/reports/counts.js";
import { countByReason, reportFailures } from "../../db/content/reports/failures.js";
import { foldTallies, listOwners } from "../../db/content/reports/tallies.js";
import { addContents } from "../../db/content/sources.js";
import { listTags } from "../../db/content/tag-list.js";
import { putInTrash, takeFromTrash } from "../../db/content/trash.js";
import { dismissFailures } from "../../db/ledger/functions/requeue-steps.js";
import { startItems } from "../../db/ledger/functions/start-items.js";
import { selectFailures } from "../../db/ledger/reads/selection.js";
import { cancelling, deleting, reprocessing, restarting, retrying, spec, useLedger } from "./ledger.js";

const ledger = useLedger();

const add = (id: string, owner: string) =>
  ledger.commit((t) => t(startItems, { items: [{ id, owner, step: spec(id) }], bulk: false }));
const fail = async (id: string) => ledger.fail(await ledger.start(id));

async function reported(scope) {
  const sum = (numbers) => numbers.reduce((all, number) => all + number, 0);
  const { groups, background } = await reportFailures(ledger.db, { ...scope, showsErrors: true });
  return {
    ...(await countByStatus(ledger.db, scope)),
    unresolved: sum((await countByReason(ledger.db, scope)).map(({ items }) => items)),
    failures: sum(groups.map(({ count }) => count)),
    background: background.length,
  };
}

/** The same numbers, from a visit to every row. */
async function counted({ owner = null }) {
  const [numbers] = await ledger.sql(
    `with shown as (select * from intake.items where owner = coalesce($1, owner) and id not in (select item_id from intake.trash)),
      failures as (select * from intake.steps where item_id in (select id from shown)
        and state = 'failed' and parent_id is null and not replaced and not dismissed)
    select ${["processing", "completed", "failed"].map((is) => `(select count(*)::int from shown where status = '${is}') as ${is}`)},
      (select count(*)::int from failures where role = 'foreground') as unresolved,
      (select count(*)::int from failures) as failures,
      (select count(*)::int from failures where role <> 'foreground') as background`,
    [owner],
  );
  return numbers;
}

test("the reports are true after every kind of change", async () => {
  const changes = {
    save: () => Promise.all([add("a", "one"), add("b", "one"), add("c", "other")]),
    complete: async () => ledger.finish(await ledger.start("a")),
    fail: () => fail("b"),
    cancel: () => ledger.commit(cancelling("c")),
    trash: () => putInTrash(ledger.db, ["b"]),
    untrash: () => takeFromTrash(ledger.db, ["b"]),
    dismiss: () => ledger.call(dismissFailures, { itemIds: ["b"] }),
    retry: () => ledger.commit(retrying("c")),
    "trash while processing": () => putInTrash(ledger.db, ["c"]),
    "fail in the trash": () => fail("c").then(() => takeFromTrash(ledger.db, ["c"])),
    restart: () => ledger.commit(restarting("c")),
    "fail again": () => fail("c"),
    "fail in the background": () => ledger.commit(reprocessing("a")).then(() => fail("a")),
    "change the owner by hand": () => ledger.sql("update intake.items set owner = 'one' where id = 'c'"),
    delete: () => ledger.commit(deleting("c")),
    truncate: () => ledger.sql("truncate intake.items cascade"),
  };
  let before = await reported({});
  for (const [name, change] of Object.entries(changes)) {
    await change();
    for (const scope of [{}, { owner: "one" }, { owner: "other" }])
      expect(await reported(scope), name).toEqual(await counted(scope));
    const after = await reported({});
    if (!name.includes("owner")) expect(after, name).not.toEqual(before);
    before = after;
  }
});

test("a group of failures selects them, also once their item has another host", async () => {
  await add("moved", "one");
  await fail("moved");
  await ledger.sql("update intake.items set host = 'new.example' where id = 'moved'");
  const [{ host, selection }] = (await reportFailures(ledger.db, { showsErrors: true })).groups;
  expect([host, await selectFailures(ledger.db, selection)]).toMatchObject(["new.example", [{ itemId: "moved" }]]);
});

test.each([false, true])("the tag list is true after every kind of change (folded: %s)", async (folds) => {
  const save = async (itemId, owner, ownTags, tags) => {
    await add(itemId, owner);
    await addContents(ledger.db, [{ itemId, owner, sourceKey: itemId, ownTags, facts: { tags } }]);
  };
  const changes = [
    [() => save("a", "one", ["Oak"], ["ash", "elm"]), "Oak 1 own, ash 1, elm 1"],
    [() => save("b", "one", [], ["oak", "elm"]), "Oak 2 own, elm 2, ash 1"],
    [() => save("c", "other", [], ["ash", "yew"]), "Oak 2 own, ash 2, elm 2, yew 1"],
    [() => putInTrash(ledger.db, ["a"]), "ash 1, elm 1, oak 1, yew 1"],
    [() => relabel(ledger.db, ["a", "b"], () => ({ ownTags: ["elm"] })), "elm 1 own, ash 1, oak 1, yew 1"],
    [() => takeFromTrash(ledger.db, ["a"]), "elm 2 own, ash 2, oak 1, yew 1"],
    [() => ledger.commit(deleting("b")), "elm 1 own, ash 2, yew 1"],
  ] as const;
  const listed = async (query, scope = {}) =>
    (await listTags(ledger.db, query, scope)).map(({ tag, items, own }) => `${tag} ${items}${own ? " own" : ""}`);
  for (const [change, expected] of changes) {
    await change();
    if (folds) await foldTallies(ledger.db);
    expect((await listed({})).join(", ")).toBe(expected);
    expect(await listed({ limit: 2 })).toEqual(expected.split(", ").slice(0, 2));
  }
  expect([await listed({}, { owner: "other" }), await listed({ q: "E" })]).toEqual([
    ["ash 1", "yew 1"],
    ["elm 1 own", "yew 1"],
  ]);
  await foldTallies(ledger.db);
  expect(await ledger.sql("select from intake.tag_totals where key = 'oak'")).toHaveLength(0);
});

test("a step that succeeds writes no tally", async () => {
  await add("first", "one");
  const before = await ledger.sql("select * from intake.tallies");
  await ledger.finish(await ledger.start("first"), { next: spec("second") });
  await ledger.finish(await ledger.start("second"));
  expect((await ledger.item("first")).status).toBe("completed");
  expect(await ledger.sql("select * from intake.tallies")).toEqual(before);
});

test("folding leaves few rows and the same totals, while others save and fold", async () => {
  const work = Array.from({ length: 90 }, async (_, n) => {
    await ledger.sql(`insert into intake.items (id, owner, status, first_step, info, created_at, status_changed_at)
      values ('${n}', '${n % 3 ? "many" : "few"}', 'completed', '{}', '{}', now(), now())`);
    await foldTallies(ledger.db);
  });
  await Promise.all(work);
  await foldTallies(ledger.db);
  expect(await listOwners(ledger.db, {})).toEqual([
    { owner: "many", items: 60 },
    { owner: "few", items: 30 },
  ]);
  expect((await ledger.sql("select from intake.tallies where owner = 'many'")).length).toBeLessThanOrEqual(20);
});
