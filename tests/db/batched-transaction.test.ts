import { Socket } from "node:net";
import { sql } from "drizzle-orm";
import { afterAll, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { unawaited } from "../../db/batched-transaction.js";
import { openDatabase } from "../../db/connect.js";
import { errorCode } from "../../db/errors.js";
import { createTestDatabase } from "../support/database.js";
import { until } from "../support/product.js";

const { url, drop } = await createTestDatabase();
const db = openDatabase(url, 1);
await db.execute(sql`create table numbers (n int primary key)`);
await until("the connection to be found direct", () => db.$client.options.prepare);
afterAll(() => db.$client.end().then(drop));
beforeEach(() => db.execute(sql`delete from numbers`).then(() => {}));

const add = (tx, n: number) => tx.execute(sql`insert into numbers values (${n})`);
const numbers = async (tx = db) => (await tx.execute(sql`select n from numbers order by n`)).map(({ n }) => n);
const UNIQUE_VIOLATION = "23505";

describe.each([
  ["on a direct connection", true],
  ["as behind a pooler", false],
])("%s", (_, isDirect) => {
  beforeEach(() => {
    db.$client.options.prepare = isDirect;
  });

  test("writes that nobody awaits are seen by the next statement, and are committed", async () => {
    const seen = await db.transaction(async (tx) => {
      unawaited(add(tx, 1));
      const found = await numbers(tx);
      unawaited(add(tx, 2));
      return found;
    });
    expect([seen, await numbers()]).toEqual([[1], [1, 2]]);
  });

  test.each([
    ["at once", async () => {}],
    ["after a pause", () => new Promise((resolve) => setTimeout(resolve, 50))],
    ["after another statement, whose error is swallowed", (tx) => add(tx, 2).catch(() => {})],
  ])("one of them that fails is the error of a commit that comes %s", async (_, before) => {
    const committing = db.transaction(async (tx) => {
      unawaited(add(tx, 1));
      unawaited(add(tx, 1));
      await before(tx);
    });
    expect(await committing.catch(errorCode)).toBe(UNIQUE_VIOLATION);
    expect(await numbers()).toEqual([]);
  });

  test("a throw undoes those that have yet to be sent", async () => {
    const committing = db.transaction(async (tx) => {
      unawaited(add(tx, 1));
      throw new Error("changed my mind");
    });
    await expect(committing).rejects.toThrow("changed my mind");
    expect(await numbers()).toEqual([]);
  });

  test("a nested transaction fails alone, at any depth", async () => {
    await db.transaction(async (tx) => {
      unawaited(add(tx, 1));
      await tx.transaction(async (outer) => {
        await add(outer, 2);
        const inner = outer.transaction((nested) => Promise.all([add(nested, 3), add(nested, 1)]));
        expect(await inner.catch(errorCode)).toBe(UNIQUE_VIOLATION);
      });
      await add(tx, 4);
    });
    expect(await numbers()).toEqual([1, 2, 4]);
  });

  test("a nested transaction cannot make good a failure from before it", async () => {
    const committing = db.transaction(async (tx) => {
      unawaited(add(tx, 1));
      unawaited(add(tx, 1));
      await tx.transaction((nested) => add(nested, 2)).catch(() => {});
    });
    expect(await committing.catch(errorCode)).toBe(UNIQUE_VIOLATION);
    expect(await numbers()).toEqual([]);
  });

  describe("a branch that outlives its failed sibling stores nothing", () => {
    async function withFailingSibling(tx, outlived: Promise<unknown>[]) {
      const branch = async () => {
        for (const n of [1, 2, 3]) await tx.transaction((nested) => add(nested, n)).then(() => add(tx, -n));
      };
      const plainBranch = async () => {
        for (const n of [4, 5, 6]) await add(tx, n);
      };
      outlived.push(branch(), plainBranch());
      await Promise.all([...outlived, Promise.reject(new Error("the sibling failed"))]);
    }

    test("in a transaction", async () => {
      const outlived = [];
      await expect(db.transaction((tx) => withFailingSibling(tx, outlived))).rejects.toThrow("the sibling failed");
      await Promise.allSettled(outlived);
      expect(await numbers()).toEqual([]);
    });

    test("in a nested one", async () => {
      await db.transaction(async (tx) => {
        const outlived = [];
        await tx.transaction((nested) => withFailingSibling(nested, outlived)).catch(() => {});
        await Promise.allSettled(outlived);
        await add(tx, 9);
      });
      expect(await numbers()).toEqual([9]);
    });
  });

  test("nested transactions can run side by side", async () => {
    await db.transaction((tx) => Promise.all([1, 2].map((n) => tx.transaction((nested) => add(nested, n)))));
    expect(await numbers()).toEqual([1, 2]);
  });

  test("a nested transaction that is not awaited fails the outer one, and no part of it commits", async () => {
    const committing = db.transaction(async (tx) => {
      tx.transaction((nested) => add(nested, 1).then(() => add(nested, 2))).catch(() => {});
    });
    await expect(committing).rejects.toThrow("was not awaited");
    expect(await numbers()).toEqual([]);
  });

  test("a text of several statements keeps its place", async () => {
    await db.transaction(async (tx) => {
      unawaited(add(tx, 1));
      unawaited(tx.execute(sql`update numbers set n = n * 10; insert into numbers values (2)`));
      await add(tx, 1);
    });
    expect(await numbers()).toEqual([1, 2, 10]);
  });

  test("a transaction that has ended runs nothing", async () => {
    const [ended] = await db.transaction(async (tx) => [tx]);
    await expect(add(ended, 1)).rejects.toThrow();
    expect(await numbers()).toEqual([]);
  });
});

test.each([
  ["a transaction of a read and two writes takes two round trips", true, 2],
  ["behind a pooler each statement waits for the one before", false, 5],
])("%s", async (_, isDirect, expected) => {
  db.$client.options.prepare = isDirect;
  const run = (n: number) =>
    db.transaction(async (tx) => {
      await numbers(tx);
      unawaited(add(tx, n));
      unawaited(add(tx, -n));
    });
  await run(1);

  const write = vi.spyOn(Socket.prototype, "write");
  onTestFinished(() => write.mockRestore());
  await run(2);
  expect(write).toHaveBeenCalledTimes(expected);
});
