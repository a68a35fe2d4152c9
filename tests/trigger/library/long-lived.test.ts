import { afterAll, expect, test, vi } from "vitest";
import { readWholeCard } from "../../../db/content/cards.js";
import { connect, database, disconnect, migrate, startItem } from "../../../trigger/index.js";
import { gatheredAnswers } from "../../../trigger/library/engine/dispatch.js";
import { createTestDatabase } from "../../support/database.js";
import { latch } from "../../support/site.js";
import { work } from "./project/steps.js";
import { startTriggerDev } from "./rig/trigger-dev.js";

const [{ url: databaseUrl, drop }, engine] = await Promise.all([createTestDatabase(), startTriggerDev()]);
connect({ databaseUrl, engine, longLived: true, poolSize: 1 });
await migrate();
const sql = database().$client;
afterAll(() => disconnect().then(drop).then(engine.close));

const start = (id: string) => startItem({ id, step: work.with({ script: "none" }) });

test("answers that come together are recorded together, each with its own step", async () => {
  await start("first");
  await expect.poll(() => sql`select state from intake.steps`).toEqual([{ state: "queued" }]);
  const ids = Array.from({ length: 20 }, (_, n) => `burst-${n}`);
  const { released, release } = latch();
  engine.triggerFault = () => released;
  await Promise.all(ids.map(start));
  const sent = vi.spyOn(sql, "unsafe");
  release();

  const unanswered = () => sql`select from intake.steps where state <> 'queued'`;
  await expect.poll(unanswered).toHaveLength(0);
  for (const { item_id: item, run_id: run } of await sql`select item_id, run_id from intake.steps`)
    expect(engine.runs.get(run).options.tags).toEqual([`item_${item}`]);
  const recordings = sent.mock.calls.filter(([, [request] = []]) => String(request?.value).includes("record_answers"));
  expect(recordings.length).toBeGreaterThan(0);
  expect(recordings.length).toBeLessThan(ids.length);
});

test("the check of a run that has ended waits for an answer that is on its way to the ledger", async () => {
  const { released, release } = latch();
  engine.triggerFault = () => released;
  await start("late");
  const sent = vi.spyOn(sql, "unsafe").mockClear();
  const recorded = vi.fn();
  // This takes the only connection.
  await sql.begin(async (tx) => {
    release();
    await expect.poll(() => sent.mock.calls.length).toBeGreaterThan(0);
    void gatheredAnswers().then(recorded);
    await tx`select`;
    expect(recorded).not.toHaveBeenCalled();
  });
  await expect.poll(() => recorded.mock.calls).toHaveLength(1);
  expect(await sql`select state from intake.steps where item_id = 'late'`).toEqual([{ state: "queued" }]);
});

test("with no pooler in the way, a look-up by key is prepared once", async () => {
  await start("card");
  for (let n = 0; n < 3; n++) expect((await readWholeCard(database(), "card")).id).toBe("card");
  const prepared = await sql`
    select (generic_plans + custom_plans)::int as runs from pg_prepared_statements where statement like 'select "intake"."items"%'`;
  expect(prepared).toEqual([{ runs: 3 }]);
});
