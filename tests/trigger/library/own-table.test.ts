// The application's own table and database client. No engine runs, so a cancel stands for any failure.
import { sql as raw } from "drizzle-orm";
import { drizzle as onPg } from "drizzle-orm/node-postgres";
import { integer, pgTable, text } from "drizzle-orm/pg-core";
import { CamelCasePlugin, Kysely, PostgresDialect } from "kysely";
import pg from "pg";
import { afterAll, beforeEach, describe, expect, test, vi } from "vitest";
import { checkMirrors } from "../../../db/ledger/functions/mirrors.js";
import { installMirror } from "../../../db/ledger/mirror.js";
import * as intake from "../../../trigger/index.js";
import { commit } from "../../../trigger/library/commit.js";
import { createTestDatabase, onPostgres } from "../../support/database.js";

const { url, drop } = await createTestDatabase();
intake.connect({ databaseUrl: url, engine: null });
await intake.migrate();
const sql = intake.database().$client;
const pool = new pg.Pool({ connectionString: url, max: 1 });
afterAll(async () => {
  await pool.end();
  await intake.disconnect();
  await drop();
});

await sql.unsafe(
  `create type why as enum ('STOPPED', 'unknown'); create type state as enum ('processing', 'done', 'failed')`,
);
const MIRROR = {
  table: "Orders",
  values: { completed: "done" },
  failure: "problem",
  reason: "why",
  startsAt: ["pack"],
};
beforeEach(async () => {
  await sql.unsafe(`drop table if exists "Orders"; delete from intake.items;
    create table "Orders" (id int primary key, status state not null default 'processing', problem text, why why);
    insert into "Orders" (id) values (1)`);
  await intake.mirrorStatus(MIRROR);
});

const step = await intake.itemFailureHooks.step("pack", {});
const start = (id, options?) => intake.startItem({ id: String(id), step }, options);
const row = async (id = 1) => (await sql`select status, problem, why from "Orders" where id = ${id}`)[0];
const untilOneWaits = () =>
  expect
    .poll(() => sql`select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`)
    .toHaveLength(1);
const CANCELLED = { status: "failed", problem: "Processing was cancelled.", why: "unknown" };

describe("a mirror", () => {
  test.each([
    [{ table: "orders" }, 'no table "orders"'],
    [{ title: "name" }, 'no column "name". It has:'],
    [{ values: {} }, 'cannot be "completed"'],
    [{ failure: "why" }, "Give it as `reason`"],
  ])("that could never work is refused: %o", async (mistake, message) => {
    await expect(intake.mirrorStatus({ ...MIRROR, ...mistake })).rejects.toThrow(message);
  });

  test("writes as much of a failure as the columns take", async () => {
    await intake.mirrorStatus({ ...MIRROR, reasons: { cancelled: "STOPPED" } });
    await sql`alter table "Orders" alter problem type varchar(5)`;
    await start(1);
    await intake.cancelItem("1");
    expect(await row()).toEqual({ status: "failed", problem: null, why: "STOPPED" });
  });

  test("blocks no transition when even the status is refused, says so, and catches up", async () => {
    await sql`alter table "Orders" add constraint never_fails check (status <> 'failed')`;
    await start(1);
    expect(await intake.cancelItem("1")).toBe(true);
    expect((await intake.getHealth()).mirrorProblem).toMatch(/item 1 .*never_fails/);
    await sql`alter table "Orders" drop constraint never_fails`;
    await commit(checkMirrors, { everyProblem: true });
    expect([await row(), (await intake.getHealth()).mirrorProblem]).toEqual([CANCELLED, null]);
  });

  test("follows an item that restarts at another task, and one that is deleted", async () => {
    await start(1);
    await intake.cancelItem("1");
    await intake.restartItem("1", { step: { ...step, task: "ship" } });
    expect(await row()).toEqual({ status: "processing", problem: null, why: null });
    await intake.deleteItem("1");
    expect(await row()).toEqual(CANCELLED);
  });

  test("leaves other tasks' items alone, and ids that are no key", async () => {
    await intake.startItems([
      { id: "1", step: { ...step, task: "ship" } },
      { id: "one", step },
    ]);
    await Promise.all([intake.cancelItem("1"), intake.cancelItem("one")]);
    expect([(await row()).status, (await intake.getHealth()).mirrorProblem]).toEqual(["processing", null]);
  });

  test("gives a row that commits after its item has ended the item's status", async () => {
    const end = () => start(2).then(() => intake.cancelItem("2"));
    // The embedded database is one session, on which the two cannot overlap.
    if (!onPostgres) await end();
    await onPg(pool).transaction(async (tx) => {
      await tx.execute(raw`insert into "Orders" (id) values (2)`);
      if (onPostgres) await end();
    });
    expect(await row(2)).toEqual(CANCELLED);
  });

  test("lets a completed row from before stand", async () => {
    await sql`update "Orders" set status = 'done'`;
    expect(await start(1)).toBeUndefined();
    expect([(await row()).status, (await intake.getItem("1")).status]).toEqual(["done", "completed"]);
  });

  test.each([false, true])("gives such a row the owner that its trigger names (background: %s)", async (background) => {
    await sql`update "Orders" set status = 'done'`;
    const hooks = intake.createItemHooks({ item: ({ id, user }) => ({ id, owner: user }) });
    await hooks.trigger("pack", { id: 1, user: "ann" }, { background });
    expect(await intake.getItem("1", { owner: "ann" })).toMatchObject({ status: "completed" });
  });

  test.each(["processing", "done", "failed"])(
    "refuses another owner's trigger for a row that says %s",
    async (status) => {
      await sql`update "Orders" set status = ${status}, problem = 'ann'`;
      await intake.mirrorStatus({ ...MIRROR, existing: { task: "pack", payload: { id: "id" }, owner: "problem" } });
      const hooks = intake.createItemHooks({ item: ({ id, user }) => ({ id, owner: user }) });
      await expect(hooks.trigger("pack", { id: 1, user: "bo" })).rejects.toThrow("another owner");
      expect([await intake.getItem("1"), (await row()).status]).toEqual([undefined, status]);
    },
  );

  test.runIf(onPostgres)("is installed beside a save that is under way, with no deadlock", async () => {
    await sql`create table late (id text primary key, status text)`;
    let installing: Promise<void>;
    await onPg(pool).transaction(async (tx) => {
      await tx.execute(raw`insert into late values ('late', 'processing')`);
      installing = intake.mirrorStatus({ table: "late" });
      await untilOneWaits();
      await start("late", { tx });
    });
    await installing;
    await intake.cancelItem("late");
    expect([...(await sql`select status from late`)]).toEqual([{ status: "failed" }]);
    const [{ tgname }] = await sql`select tgname from pg_trigger where encode(tgargs, 'escape') like '%public.late%'`;
    await sql`drop trigger ${sql(tgname)} on intake.items`;
  });

  test("does not take background work for the step at which a row from before has failed", async () => {
    await sql`update "Orders" set status = 'failed'`;
    await expect(intake.itemFailureHooks.trigger("pack", { itemId: 1 }, { background: true })).rejects.toThrow(
      "no item",
    );
    expect(await intake.claimFailedRetry("1")).toBe(false);
  });
});

describe("the application's row", () => {
  const trigger = (options?) => intake.itemFailureHooks.trigger("pack", { itemId: 1 }, options);
  const check = () => commit(checkMirrors, {});
  const claim = (db = sql) => db`update "Orders" set status = 'processing'`;
  /** Leaves item 1 completed, as a row from before the ledger is. */
  const complete = () => sql`update "Orders" set status = 'done'`.then(() => start(1));

  test("is a claim when it is set to processing: the trigger that follows puts its item back to work", async () => {
    await complete();
    await claim();
    await check();
    await trigger();
    expect((await intake.getItem("1")).status).toBe("processing");
    await intake.cancelItem("1");
    expect(await row()).toEqual(CANCELLED);
  });

  test("is put right if no trigger follows its claim in a few minutes", async () => {
    await complete();
    await claim();
    await sql`update intake.doubtful_rows set due_at = due_at - interval '5 minutes'`;
    await check();
    expect((await row()).status).toBe("done");
  });

  test("takes its item and the item's payload with it when it is deleted, unless it is put back", async () => {
    await trigger();
    await sql.begin(async (tx) => {
      await tx`delete from "Orders"`;
      await tx`insert into "Orders" (id) values (1)`;
    });
    expect(await intake.getItem("1")).toBeDefined();
    await sql`delete from "Orders"`;
    expect([await intake.getItem("1"), [...(await sql`table intake.steps`)]]).toEqual([undefined, []]);
  });

  test("takes its item with it when its table is truncated, unless it is loaded again", async () => {
    await sql`insert into "Orders" (id) values (2)`;
    await intake.startItems([1, 2].map((id) => ({ id: String(id), step })));
    for (const id of ["1", "2"]) await intake.cancelItem(id);
    await sql`truncate "Orders"`;
    await sql`insert into "Orders" (id) values (2)`;
    await check();
    expect((await intake.listItems()).items.map(({ id }) => id)).toEqual(["2"]);
  });

  test("leaves alone an item of the same id that the mirror does not follow", async () => {
    await intake.startItem({ id: "1", step: { ...step, task: "ship" } });
    await sql`delete from "Orders"`;
    expect(await intake.getItem("1")).toBeDefined();
  });

  test("is not read by a sweep while all is well", async () => {
    await sql`insert into "Orders" (id) select generate_series(2, 50)`;
    await intake.startItems(Array.from({ length: 50 }, (_, n) => ({ id: String(n + 1), step })));
    await check();
    const read = await intake.database().transaction(async (tx) => {
      const count = async () =>
        (
          await tx.execute(
            raw`select pg_stat_get_xact_tuples_returned('"Orders"'::regclass) + pg_stat_get_xact_tuples_returned('"Orders_pkey"'::regclass) as rows`,
          )
        )[0].rows;
      const before = await count();
      await commit(checkMirrors, { everyProblem: true }, { tx });
      return (await count()) - before;
    });
    expect(read).toBe(0);
  });

  test("from before is retried with the task for its kind, and with its whole id", async () => {
    const id = "1840219377104650241";
    await sql.unsafe(
      `alter table "Orders" alter id type bigint, add kind text; insert into "Orders" (id, status, kind) values (${id}, 'failed', 'upload')`,
    );
    const existing = ["link", "upload"].map((kind) => ({
      where: { kind },
      task: `read-${kind}`,
      payload: { itemId: "id" },
    }));
    await intake.mirrorStatus({ ...MIRROR, startsAt: undefined, existing });
    expect(await intake.claimFailedRetry(id)).toBe(true);
    expect((await intake.getItem(id)).steps.at(-1)).toMatchObject({ task: "read-upload", input: { itemId: id } });
  });

  test("may have drizzle columns that are named by casing", async () => {
    await sql`alter table "Orders" rename problem to last_problem`;
    const { id, status, lastProblem } = pgTable("Orders", { id: integer(), status: text(), lastProblem: text() });
    await intake.mirrorStatus({ id, status, failure: lastProblem, values: MIRROR.values });
    await start(1).then(() => intake.cancelItem("1"));
    expect([...(await sql`select last_problem from "Orders"`.values())]).toEqual([[CANCELLED.problem]]);
  });

  test.runIf(onPostgres)(
    "can be changed before a trigger in one transaction, while its item ends, with no deadlock",
    async () => {
      await start(1);
      let cancelling: Promise<boolean>;
      await onPg(pool).transaction(async (tx) => {
        await tx.execute(raw`update "Orders" set problem = 'edited'`);
        cancelling = intake.cancelItem("1");
        await untilOneWaits();
        await intake.itemFailureHooks.trigger("pack", { itemId: 1, edited: true }, { tx });
      });
      expect([await cancelling, await row()]).toEqual([true, CANCELLED]);
    },
  );

  test.runIf(onPostgres)(
    "that row-level security hides is reported, when the mirror is set up and when it is written",
    async () => {
      const role = `limited_${crypto.randomUUID().slice(0, 8)}`;
      await sql.unsafe(`create role ${role}; grant all on schema intake to ${role}; grant all on all tables in schema intake, public to ${role};
      alter table "Orders" enable row level security`);
      const asRole = (body) =>
        intake.database().transaction((tx) => tx.execute(raw.raw(`set local role ${role}`)).then(() => body(tx)));
      await expect(asRole((tx) => installMirror(tx, MIRROR))).rejects.toThrow(
        /Row-level security hides.*create policy/,
      );

      await start(1);
      await asRole((tx) => intake.cancelItem("1", { tx }));
      expect((await intake.getHealth()).mirrorProblem).toContain("row-level security");
      await sql.unsafe(`create policy intake on "Orders" to ${role} using (true)`);
      await asRole((tx) => commit(checkMirrors, { everyProblem: true }, { tx }));
      expect([await row(), (await intake.getHealth()).mirrorProblem]).toEqual([CANCELLED, null]);
    },
  );
});

test.runIf(onPostgres)("two batches may start the same items in opposite orders", async () => {
  const ids = Array.from({ length: 200 }, (_, n) => `batched${n}`);
  const batch = (order) =>
    intake.itemFailureHooks.batchTrigger(
      "count",
      order.map((itemId) => ({ payload: { itemId } })),
    );
  await Promise.all([batch(ids), batch(ids.toReversed())]);
  expect(await sql`select from intake.steps where task = 'count'`).toHaveLength(200);
});

test("a Retry joins the application's transaction, so that ten clicks charge once and a refused charge retries nothing", async () => {
  await start(1).then(() => intake.cancelItem("1"));
  const click = (charge) =>
    intake.database().transaction(async (tx) => (await intake.claimFailedRetry("1", { tx })) && charge());
  await expect(click(() => Promise.reject(new Error("over quota")))).rejects.toThrow("over quota");
  expect(await row()).toEqual(CANCELLED);

  const charge = vi.fn();
  await Promise.all(Array.from({ length: 10 }, () => click(charge)));
  expect([charge.mock.calls.length, (await row()).status]).toEqual([1, "processing"]);
});

test.each([
  ["drizzle on postgres.js", (body) => intake.database().transaction(body)],
  ["drizzle on pg", (body) => onPg(pool).transaction(body)],
  ["postgres.js", (body) => sql.begin(body)],
  [
    "Kysely",
    (body) =>
      new Kysely({ dialect: new PostgresDialect({ pool }), plugins: [new CamelCasePlugin()] })
        .transaction()
        .execute(body),
  ],
  [
    "pg",
    async (body) => {
      const client = await pool.connect();
      await client.query("begin");
      await body(client)
        .then(
          () => client.query("commit"),
          (error) => client.query("rollback").then(() => Promise.reject(error)),
        )
        .finally(() => client.release());
    },
  ],
])("an item starts in a transaction of %s, and goes if that rolls back", async (_, inTransaction) => {
  await inTransaction(async (tx) => expect(await start(1, { tx })).toBe("1"));
  await expect(inTransaction((tx) => start(2, { tx }).then(() => Promise.reject(new Error("undo"))))).rejects.toThrow(
    "undo",
  );
  expect((await intake.listItems()).items.map(({ id }) => id)).toEqual(["1"]);
});

test("items are listed by owner and status, a page at a time", async () => {
  await intake.startItems(["a", "b", "c", "d", "e"].map((id) => ({ id, step, owner: id === "c" ? "bo" : "ann" })));
  await intake.cancelItem("d");
  const query = { owner: "ann", status: "processing", limit: 2 };
  const first = await intake.listItems(query);
  expect(first.items.map(({ id }) => id)).toEqual(["e", "b"]);
  await intake.deleteItem("b");
  expect(await intake.listItems({ ...query, cursor: first.nextCursor })).toMatchObject({
    items: [{ id: "a" }],
    nextCursor: null,
  });
  await expect(intake.listItems({ owner: undefined })).rejects.toThrow("The owner is");
});

test("a browser can follow its own item until it is deleted", async () => {
  await intake.startItem({ id: "a", step, owner: "ann" });
  expect((await intake.followItem("a", { owner: "bo" })).status).toBe(404);
  const events = (await intake.followItem("a", { owner: "ann" })).body.pipeThrough(new TextDecoderStream()).getReader();
  expect((await events.read()).value).toBe('data: {"status":"processing","reason":null,"message":null}\n\n');
  await intake.cancelItem("a");
  expect((await events.read()).value).toContain('"status":"failed","reason":"cancelled"');
  await intake.deleteItem("a");
  expect((await events.read()).done).toBe(true);
});

test("a second copy of the code shares the connection, and replaces an observer of the same name", async () => {
  const copy = await import("intake");
  const heard = [];
  intake.registerObservers({ edited: { onEnqueued: () => heard.push("before") } });
  copy.registerObservers({ edited: { onEnqueued: () => heard.push("after") } });
  copy.connect({ databaseUrl: url, engine: null });
  expect(copy.database).not.toBe(intake.database);
  expect(copy.database()).toBe(intake.database());
  await start(1);
  await expect.poll(() => heard).toEqual(["after"]);
});

test("a history of any length is read whole, and in order", async () => {
  await intake.startItem({ id: "long", step });
  await sql`insert into intake.events (item_id, id, at, type, owner, info, step_id, task, attempt)
    select item_id, gen_random_uuid(), at, 'started', owner, info, step_id, task, n from intake.events, generate_series(1, 2100) n order by n`;
  const [, ...started] = await intake.listEvents("long");
  expect(started.map(({ attempt }) => attempt)).toEqual(Array.from({ length: 2100 }, (_, n) => n + 1));
});

test("a write reads times as drizzle does, also as a connection's first use of it", async () => {
  await intake.disconnect();
  intake.connect({ databaseUrl: url, engine: null });
  const read = [];
  const write = async (tx) => read.push(...(await tx.execute(raw`select '2024-06-01'::date as day`)));
  await intake.startItem({ id: "first", step }, { write });
  expect(read).toEqual([{ day: "2024-06-01" }]);
});
