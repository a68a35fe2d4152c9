// The audit reads the tables in plain SQL, and shares no code with the ledger that it judges.
import type { Sql } from "postgres";
import type { Link } from "./flaky-web.js";

const OPEN = "('pending', 'queued', 'running', 'retry_wait', 'waiting_children')";
const BUDGET = "(steps.policy ->> 'maxAttempts')::int";

/** Has Postgres note every status and event that is committed, so that the audit also sees those that did not last. */
export async function installRecorder(sql: Sql) {
  await sql.unsafe(`
    create table shown (item_id text, was text, status text, had_open_step boolean);
    create function note_status() returns trigger language plpgsql as $$ begin
      insert into public.shown values (new.id, old.status, new.status, exists (
        select from intake.steps where item_id = new.id and role = 'foreground' and state in ${OPEN}));
      return null;
    end $$;
    create constraint trigger note_status after update of status on intake.items initially deferred
    for each row execute function note_status();

    create table committed (id text, item_id text, type text);
    create function note_event() returns trigger language plpgsql as $$ begin
      insert into public.committed values (new.id, new.item_id, new.type);
      return null;
    end $$;
    create trigger note_event after insert on intake.events for each row execute function note_event()`);
}

/** Each finds the ids of the items at fault. `saved` holds what the API acknowledged, and what the sites saw; `heard`, the observer's events. */
const CHECKS = {
  "items lost": `
    select saved.id from saved left join intake.items using (id) left join intake.contents on item_id = saved.id
      left join intake.readings on readings.item_id = saved.id and number = contents.version
    where items.id is null or (status = 'completed' and coalesce(strpos(text, word), 0) = 0)`,

  "items stuck": `
    select id from intake.items where status = 'processing'
    union select item_id from intake.steps where state in ${OPEN}
    union select id from saved join intake.items using (id) where status = 'failed' and word is not null`,

  // A killed worker ends its run for good, as on Trigger.dev, so that step has no attempt left whatever its count.
  "shown failed with an attempt left": `
    select item_id from shown where status = 'failed' and had_open_step
    union select failed.item_id from intake.events failed join intake.events started using (item_id, step_id)
      where failed.type = 'failed' and started.type = 'started' and started.seq > failed.seq
    union select steps.item_id from intake.steps join intake.events on events.item_id = steps.item_id and step_id = steps.id
      where type = 'failed' and disposition ->> 'reason' in ('attempts_exhausted', 'non_retryable')
        and reason in ('source_unreachable', 'source_blocked', 'unknown') and attempts < ${BUDGET}`,

  "regressed from completed": "select item_id from shown where was = 'completed' and status <> 'completed'",

  // The second half finds work that a Retry paid for again, in a new step.
  "steps that succeeded twice": `
    select item_id from intake.events where type = 'succeeded' group by item_id, step_id having count(*) > 1
    union select item_id from intake.steps where state = 'succeeded' and role = 'foreground'
      group by item_id, task, child_key having count(*) > 1`,

  // An attempt that met an outage, or whose outcome a rollback lost, is given back. The last part finds attempts that were never counted.
  "attempts over budget": `
    select item_id from intake.steps where greatest(attempts, (
      select count(*) filter (where type = 'started') - count(*) filter (
        where type = 'warning' and attempt is not null and reason in ('offline', 'held', 'outcome_lost'))
      from intake.events where item_id = steps.item_id and step_id = steps.id)) > ${BUDGET}
    union select id from saved join intake.items using (id) where requests > (
      select count(*) from intake.events
      where item_id = saved.id and type = 'started' and task in ('classify-url', 'import-pdf'))`,

  "events never delivered": `
    select item_id from committed where type not in ('started', 'dropped', 'warning') and id not in (table heard)`,

  "deliveries of uncommitted events": "table heard except select id from committed",
};

export type Findings = Record<keyof typeof CHECKS, string[]>;

/** Judges a ledger that has come to rest. `saved` maps each acknowledged id to its link. */
export async function audit(sql: Sql, saved: Map<string, Link>, heard: Set<string>): Promise<Findings> {
  const rows = [...saved].map(([id, { word, requests, forgotten = 0 }]) => ({
    id,
    word,
    requests: requests.length - forgotten,
  }));
  const withSaved = `with saved as (select * from json_to_recordset($1::text::json) as _ (id text, word text, requests int)),
    heard as (select json_array_elements_text($2::text::json) as id)`;
  const findings = {} as Findings;
  for (const [name, query] of Object.entries(CHECKS)) {
    const found = await sql
      .unsafe(`${withSaved} ${query}`, [JSON.stringify(rows), JSON.stringify([...heard])])
      .values();
    findings[name] = [...new Set(found.flat())];
  }
  return findings;
}
