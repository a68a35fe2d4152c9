// The way into every transition, and the locks and the clock that they share.
import type { Transition } from "../transition.js";

export const run = /* sql */ `
  -- Checks the caller's version, registers its observers, and runs the transition that it names.
  -- A connection keeps its plans, so the settings rule out those that suit only a table that is still small.
  create or replace function intake.run(request jsonb) returns jsonb language plpgsql
  set jit = off set enable_seqscan = off set plan_cache_mode = force_generic_plan as $$
  declare
    ledger intake.ledger;
    result jsonb;
    follow_ups jsonb;
  begin
    select * into ledger from intake.ledger;
    if ledger.schema_version < (request ->> 'schema')::int or ledger.functions_version < (request ->> 'functions')::int then
      return '{"mismatch": "older"}';
    elsif ledger.oldest_usable_version > (request ->> 'schema')::int then
      return '{"mismatch": "newer"}';
    end if;

    -- A process that stops in the middle of a transaction loses its locks before others give up waiting for them.
    if request -> 'inOwnersTransaction' is null then
      perform set_config('idle_in_transaction_session_timeout', '10s', true), set_config('lock_timeout', '15s', true),
        set_config('application_name', 'intake transition', true);
    end if;
    perform set_config('intake.follow_ups', '[]', true), intake.read_clock();
    if request -> 'subscriptions' <> '[]' then perform intake.subscribe(request -> 'subscriptions'); end if;

    execute format('select to_jsonb(intake.%I($1))', request ->> 'name') into result using request -> 'args';
    follow_ups := current_setting('intake.follow_ups');
    if follow_ups ? 'claim own steps' and not follow_ups @> '[{"claimWork": true}]' then
      follow_ups := follow_ups || intake.claim_own_steps(ledger.engine, request -> 'engine');
    end if;
    return jsonb_build_object('result', result, 'followUps', follow_ups - 'claim own steps');
  end $$;

  create or replace function intake.follow_up(entry jsonb) returns void language plpgsql as $$
  declare
    entries jsonb := current_setting('intake.follow_ups');
    unused text;
  begin
    if not entries @> jsonb_build_array(entry) then
      unused := set_config('intake.follow_ups', (entries || entry)::text, true);
    end if;
  end $$;

  -- A transition has one time, which is read again after any wait for a lock.
  create or replace function intake.read_clock() returns text language sql as $$
    select set_config('intake.now', to_jsonb(date_trunc('milliseconds', clock_timestamp())) #>> '{}', true)
  $$;

  create or replace function intake.now() returns timestamptz language sql stable as $$
    select current_setting('intake.now')::timestamptz
  $$;

  create or replace function intake.ms(amount jsonb) returns interval language sql immutable as $$
    select amount::float8 * interval '1 millisecond'
  $$;

  -- Lets the transaction commit without waiting for the disk, where a power cut would only make something be told again.
  create or replace function intake.skip_flush() returns text language sql as $$
    select set_config('synchronous_commit', 'off', true)
  $$;

  -- Locks the item, and then returns its step if that is as the guard says. Otherwise every field is null.
  create or replace function intake.lock_step(guard jsonb) returns intake.steps language plpgsql as $$
  declare
    step intake.steps;
  begin
    perform intake.lock_item(guard);
    select * into step from intake.steps
    where id = (guard ->> 'id')::uuid and state = guard ->> 'state' and run_id is not distinct from guard ->> 'runId'
      and attempts = (guard ->> 'attempts')::int
      and dispatch_count = coalesce((guard ->> 'dispatchCount')::int, dispatch_count)
    for no key update;
    return step;
  end $$;

  -- Every field is null if the item is missing, or another owner's.
  create or replace function intake.lock_item(args jsonb) returns intake.items language plpgsql as $$
  declare
    item intake.items;
  begin
    select * into item from intake.items
    where id = args ->> 'itemId' and owner = coalesce(args ->> 'owner', owner) for no key update;
    perform intake.read_clock();
    return item;
  end $$;

  -- Only ever called beside the change to a foreground root step that makes the status true.
  create or replace function intake.set_status(item_id text, new_status text, cause jsonb default null)
  returns void language plpgsql as $$
  begin
    update intake.items set status = new_status, status_changed_at = intake.now(),
      failure_reason = cause ->> 'reason', failure_message = cause ->> 'message'
    where id = item_id;
  end $$;`;

/** Locks the items that exist and match, and returns their ids. It is how a transition on several items begins. */
export const lockItems: Transition<{ itemIds: string[]; owner?: string; status?: string }, string[]> = {
  name: "lock_items",
  sql: /* sql */ `
  create or replace function intake.lock_items(args jsonb) returns text[] language plpgsql as $$
  declare
    -- In order of id, so that two transitions on several items cannot deadlock.
    locked text[] := array(
      select id from intake.items
      where id = any (array(select jsonb_array_elements_text(args -> 'itemIds')))
        and owner = coalesce(args ->> 'owner', owner) and status = coalesce(args ->> 'status', status)
      order by id for no key update);
  begin
    perform intake.read_clock();
    return locked;
  end $$;`,
};
