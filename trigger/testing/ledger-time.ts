// The ledger goes by Postgres's clock, which a test cannot move. So the kit moves the ledger's waits towards the present.
import { sql } from "drizzle-orm";
import { nextOpening } from "../../db/ledger/functions/looks.js";
import { database } from "../index.js";

/** Each time that something waits for, by its table. */
const WAITS = {
  steps: ["next_run_at"],
  lines: ["opens_at"],
  dispatches: ["due_at"],
  breakers: ["until", "asked_until"],
  cancellations: ["due_at"],
  deliveries: ["due_at"],
  observers: ["resume_at"],
  doubtful_rows: ["due_at"],
};

/** Makes it as if so much time had passed. */
export async function passLedgerTime(ms: number): Promise<void> {
  const passed = `interval '${Math.ceil(ms)} milliseconds'`;
  const present = "date_trunc('milliseconds', now())";
  const updates = Object.entries(WAITS).flatMap(([table, columns]) =>
    columns.map(
      (time) => `update intake.${table} set ${time} = greatest(${time} - ${passed}, ${present}) where ${time} > now();`,
    ),
  );
  const ageOutages = `update intake.breakers set since = since - ${passed} where state = 'open';`;
  await database().execute(sql.raw(`do $$ begin ${updates.join(" ")} ${ageOutages} end $$`));
}

/** How long it is until a step that waits in a line may go, if any waits for a time. */
export async function nextLineOpensInMs(): Promise<number | undefined> {
  const [first] = await database().execute<{ inMs: number | null }>(
    sql.raw(`select extract(epoch from ${nextOpening("now()")} - now())::float8 * 1000 as "inMs"`),
  );
  return typeof first?.inMs === "number" ? Math.max(0, first.inMs) + 1 : undefined;
}
