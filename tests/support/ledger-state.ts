// Puts a ledger's tables and its clock under a test's control.
import type { Database } from "../../db/connection/connect.js";

/** Parents before the tables that refer to them. */
export const LEDGER_TABLES = [
  ...["items", "steps", "events", "dispatches", "lines", "line_changes", "turns", "breakers"],
  ...["cancellations", "deliveries", "observers", "settings", "doubtful_rows"],
];

export async function clearLedger(db: Database) {
  const deletes = LEDGER_TABLES.map((table) => `delete from intake.${table};`);
  await db.$client.unsafe(`${deletes.join("")} update intake.ledger set wake_up_at = null`);
}

/** Stops the ledger's clock. From then on, only `pass` moves it. */
export async function stopClock(db: Database) {
  // A sequence, because that is read and set without leaving old rows behind.
  const clock = {
    now: Date.parse("2040-01-01"),
    async pass(ms: number) {
      clock.now += ms;
      await db.$client.unsafe(`select setval('public.clock', ${clock.now})`);
    },
  };
  await db.$client.unsafe(`
    create sequence public.clock;
    create or replace function intake.read_clock() returns timestamptz language sql as $$
      select set_config('intake.now', to_jsonb(to_timestamp(pg_sequence_last_value('public.clock') / 1000.0)) #>> '{}', true)::timestamptz
    $$`);
  await clock.pass(0);
  return clock;
}
