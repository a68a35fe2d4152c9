import postgres from "postgres";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { spec, useLedger } from "../db/ledger.js";
import { audit, installRecorder } from "./audit.js";

const ledger = useLedger();
let sql: postgres.Sql;
let saved: Map<string, { url: string; requests: number[]; word?: string }>;
let heard: Set<string>;
let ids: { good: string; dead: string };

beforeAll(async () => {
  sql = postgres(ledger.url, { max: 1, prepare: false });
  await installRecorder(sql);
});
afterAll(() => sql.end());

// One item that completed at its second attempt, and one whose link is dead.
beforeEach(async () => {
  await sql`truncate shown, committed`;
  const good = await ledger.save(spec("classify-url"));
  await ledger.retryLater(await ledger.start("classify-url"));
  await ledger.finish(await ledger.start("classify-url"));
  await sql`insert into intake.readings (id, item_id, number, facts, text) values (gen_random_uuid(), ${good}, 1, '{}', 'honey')`;
  await sql`insert into intake.contents (item_id, version, own_tags, tags, label_terms) values (${good}, 1, '[]', '[]', '')`;
  const dead = await ledger.save(spec("classify-url"));
  await ledger.fail(await ledger.start("classify-url"), "source_not_found");

  ids = { good, dead };
  heard = new Set((await sql`select id from committed`).map(({ id }) => id));
  saved = new Map([
    [good, { url: "", requests: [1, 2], word: "honey" }],
    [dead, { url: "", requests: [1] }],
  ]);
});

const findings = async () => Object.entries(await audit(sql, saved, heard)).filter(([, found]) => found.length > 0);

const repeatEvent = (type: string) => `
  insert into intake.events (item_id, id, at, type, owner, info, step_id, task)
  select item_id, id, at, type, owner, info, step_id, task from intake.events where type = '${type}' and item_id = ITEM`;
const setStatus = (status: string) => {
  const failure = status === "failed" ? "'x'" : "null";
  return `update intake.items set status = '${status}', failure_reason = ${failure}, failure_message = ${failure} where id = ITEM`;
};
const setStep = (changes: string) => `update intake.steps set ${changes} where item_id = ITEM`;
const REOPEN = setStep(
  "state = 'queued', closed_at = null, input = '{}', failure_reason = null, failure_message = null",
);

test("a sound ledger has no findings", async () => {
  expect(await findings()).toEqual([]);
});

test.for([
  ["items lost", "is gone", "good", ["delete from intake.items where id = ITEM"]],
  ["items lost", "completed without its text", "good", ["update intake.readings set text = null"]],
  ["items stuck", "is processing with no step", "dead", [setStatus("processing")]],
  ["items stuck", "has an open step", "good", [REOPEN]],
  [
    "shown failed with an attempt left",
    "was failed beside an open step, if only for a moment",
    "dead",
    [REOPEN, setStatus("failed"), setStep("state = 'dropped', closed_at = now()")],
  ],
  ["shown failed with an attempt left", "ran on after failing", "dead", [repeatEvent("started")]],
  [
    "shown failed with an attempt left",
    "gave up on a passing error",
    "dead",
    ["update intake.events set reason = 'source_unreachable' where type = 'failed'"],
  ],
  ["regressed from completed", "failed and came back", "good", [setStatus("failed"), setStatus("completed")]],
  ["steps that succeeded twice", "has two such events", "good", [repeatEvent("succeeded")]],
  [
    "steps that succeeded twice",
    "did the same work in two steps",
    "good",
    [
      `insert into intake.steps select (jsonb_populate_record(steps, jsonb_build_object('id', gen_random_uuid()))).*
      from intake.steps where item_id = ITEM`,
    ],
  ],
  ["attempts over budget", "counted too many", "good", [setStep("attempts = 4")]],
  ["attempts over budget", "started too many", "good", [repeatEvent("started")]],
  [
    "attempts over budget",
    "fetched more often than it started",
    "good",
    ["delete from intake.events where item_id = ITEM and type = 'started' and attempt = 2"],
  ],
])("it counts under %s an item that %s", async ([name, , which, statements]) => {
  for (const statement of statements) await sql.unsafe(statement.replace("ITEM", `'${ids[which]}'`));

  expect(await findings()).toEqual([[name, [ids[which]]]]);
});

test("it counts as stuck an item that stays failed although its link works", async () => {
  saved.get(ids.dead).word = "honey";

  expect(await findings()).toEqual([["items stuck", [ids.dead]]]);
});

test("it finds an event that the observer never heard, and one that it heard and that was never committed", async () => {
  heard.delete((await ledger.events(ids.dead, "item_failed"))[0].id);
  heard.add("rolled back");

  expect(await findings()).toEqual([
    ["events never delivered", [ids.dead]],
    ["deliveries of uncommitted events", ["rolled back"]],
  ]);
});
