// The way into every transition, and the types, locks and clock that they share.
import { isOtherEngine } from "../engine-id.js";
import type { Transition } from "../transition.js";

/** The arguments that several functions take. Their fields are named as in TypeScript, from which they come as JSON. */
export const types = /* sql */ `
  create type intake.guard as (step uuid, item text, state text, run text, attempts integer);
  create type intake.cause as (reason text, message text, error jsonb, "requestedWaitMs" float8);
  create type intake.answer as ("stepId" uuid, "dispatchId" uuid, "runId" text, refusal text, "minWaitMs" float8);
  create type intake.child as (key text, step jsonb, "onFailure" text);
  create type intake.new_item as (
    id text, step jsonb, owner text, title text, host text, "concurrencyKey" text, info jsonb, "createdAt" timestamptz);
  create type intake.trigger_request as (item intake.new_item, background boolean, restart boolean, bulk boolean);
  create type intake.new_step as (
    spec jsonb, item_id text, role text, bulk boolean, info jsonb, memo jsonb,
    parent_id uuid, child_key text, child_policy text, predecessor_id uuid, requeued_from uuid);`;

/** The entries outlive every change of the other functions, since a call may be inside them at the time. */
export const ENTRIES = ["intake.run(jsonb)", "intake.run_by_itself(text,integer)"];

/** Each version of an observer has a row of its own, so that two versions that run side by side both get their events. */
const NEW_SUBSCRIPTIONS = /* sql */ `
  select * from jsonb_to_recordset(caller.subscriptions) as given (name text, "eventTypes" jsonb, task text)
  where (
    select true from intake.observers
    where name = given.name and event_types = "eventTypes" and task is not distinct from given.task limit 1) is null`;

/**
 * Writes `call_by_name` from the catalogue, once the transitions are there. Each key of the JSON becomes the typed
 * argument of that name, and one that is missing is null. With a branch for each transition, a connection plans each
 * call once, where a dynamic statement would be parsed and planned every time.
 */
export const callByName = (names: string[]) => /* sql */ `
  do $write$
  declare
    own_path text := current_setting('search_path');
  begin
    -- The catalogue leaves out the schema of a type that is on the path, and other sessions may have another path.
    perform set_config('search_path', 'pg_catalog', true);
    execute format($function$
      create function intake.call_by_name(name text, args jsonb) returns jsonb language plpgsql as $$
      #variable_conflict use_column
      declare
        known text[];
        reply jsonb;
      begin
        case name %s else raise 'intake has no transition %%', name; end case;
        if args - known <> '{}' then
          raise 'intake.%% has no argument %%', name, (select min(key) from jsonb_object_keys(args - known) key);
        end if;
        return reply;
      end $$
    $function$, (
      select string_agg(format('when %L then known := %L; select to_jsonb(intake.%1$I(%3$s)) into reply %4$s;',
        proname, coalesce(proargnames, '{}'), array_to_string(proargnames, ', '),
        'from jsonb_to_record(args) as (' || nullif(pg_get_function_identity_arguments(oid), '') || ')'), E'\\n')
      from pg_proc where pronamespace = 'intake'::regnamespace and proname = any ('{${names}}')));
    perform set_config('search_path', own_path, true);
  end $write$;`;

export const run = /* sql */ `
  -- A transition waits for a lock and then reads what its holder has left, which only read committed allows. The
  -- database's default may be stricter, and a procedure is the one way to change the level within a single statement.
  create or replace procedure intake.run_by_itself(inout reply text, inout pid integer default null) language plpgsql as $$
  begin
    pid := pg_backend_pid();
    if current_setting('transaction_isolation') <> 'read committed' then
      commit;
      set transaction isolation level read committed;
    end if;
    reply := intake.run(reply::jsonb)::text;
  end $$;

  -- Checks the caller, runs the transition that it names, and says what it must do after the commit.
  -- The settings are for the query planner: a connection keeps its plans, and these rule out the ones that suit only a
  -- table that is still small.
  create or replace function intake.run(request jsonb) returns jsonb language plpgsql
  set jit = off set enable_seqscan = off set plan_cache_mode = force_generic_plan as $$
  declare
    ledger intake.ledger;
    caller record;
    began timestamptz;
    result jsonb;
  begin
    select * into ledger from intake.ledger;
    select * into caller from jsonb_to_record(request) as (name text, args jsonb, "skipsFlush" boolean,
      schema integer, functions text, subscriptions jsonb, engine jsonb, claims text, within text);
    if ledger.oldest_usable_version > caller.schema then
      return '{"mismatch": "newer"}';
    elsif ledger.schema_version < caller.schema or (ledger.schema_version = caller.schema and not ledger.functions ? caller.functions) then
      return '{"mismatch": "older"}';
    end if;

    -- A process that stops in the middle of a transaction loses its locks before others give up waiting for them.
    if caller.within is distinct from 'application' then
      perform set_config('idle_in_transaction_session_timeout', '10s', true), set_config('lock_timeout', '15s', true),
        set_config('application_name', 'intake transition', true);
    end if;
    if caller."skipsFlush" and caller.within is null then perform set_config('synchronous_commit', 'off', true); end if;

    -- The first caller that dispatches gives the ledger its engine.
    if ledger.engine is null and caller.claims is not null and caller.engine is not null then
      update intake.ledger set engine = coalesce(engine, caller.engine) returning * into ledger;
    end if;
    if ${isOtherEngine("ledger.engine", "caller.engine")} then return jsonb_build_object('otherEngine', ledger.engine); end if;
    if caller.subscriptions <> '[]' then
      if exists (${NEW_SUBSCRIPTIONS}) then
        -- In one order, so that two processes that start together cannot deadlock.
        insert into intake.observers (name, event_types, task) ${NEW_SUBSCRIPTIONS} order by name on conflict do nothing;
      end if;
    end if;

    began := intake.read_clock();
    result := intake.call_by_name(caller.name, caller.args);

    if caller.within = 'application' then return jsonb_build_object('result', result, 'transactionId', pg_current_xact_id()::text); end if;
    -- An attempt that starts leaves nothing to dispatch or deliver, only a look to schedule if no server watches.
    if caller.claims is null or (ledger.is_watched and caller.name = 'start_attempt' and result ->> 'is' = 'started') then
      return jsonb_build_object('result', result);
    end if;
    if caller.engine is null and (ledger.work_left_at > began - interval '1 hour') is not true and ledger.engine ->> 'kind' <> 'embedded' then
      update intake.ledger set work_left_at = began where singleton = (
        select singleton from intake.ledger
        where exists (select from intake.line_changes) or exists (select from intake.dispatches where not accepted) for no key update skip locked);
    end if;
    result := jsonb_build_object('result', result, 'work',
      case when caller.engine is not null then intake.claim_work(own_since => case caller.claims when 'own' then began end) end);
    -- A server that watches the ledger polls for the next look, so other callers need not work it out.
    return result || intake.plan_next_look(only_observers => ledger.is_watched and caller.claims = 'own');
  end $$;

  -- A transition has one time, which is read again after any wait for a lock.
  create function intake.read_clock() returns timestamptz language sql as $$
    select set_config('intake.now', to_jsonb(date_trunc('milliseconds', clock_timestamp())) #>> '{}', true)::timestamptz
  $$;

  create function intake.now() returns timestamptz language sql stable as $$
    select current_setting('intake.now')::timestamptz
  $$;

  -- Locks the item, and then returns its step if that is as the guard says. Otherwise every field is null.
  create function intake.lock_step(guard intake.guard, with_row boolean default true) returns intake.steps language plpgsql as $$
  declare
    step intake.steps;
  begin
    perform intake.lock_item(guard.item, with_row => with_row);
    select * into step from intake.steps
    where id = guard.step and state = guard.state and run_id is not distinct from guard.run and attempts = guard.attempts
    for no key update;
    return step;
  end $$;

  -- Every field is null if the item is missing, or another owner's. An application's transaction changes its own row
  -- and then calls Intake, so a mirrored row is locked before its item: the other order would deadlock with that.
  -- A transition that cannot change the row leaves it alone, since a task may call it while holding that row.
  create function intake.lock_item(item_id text, owner text default null, with_row boolean default true)
  returns intake.items language plpgsql as $$
  declare
    item intake.items;
  begin
    if with_row then perform intake.row_of(mirror, item_id) from intake.mirrors() mirror; end if;
    select * into item from intake.items where id = item_id and items.owner = coalesce(lock_item.owner, items.owner) for no key update;
    perform intake.read_clock();
    return item;
  end $$;

  -- Only ever called beside the change to a foreground root step that makes the status true.
  create function intake.set_status(item_id text, status text, cause intake.cause default null) returns void language plpgsql as $$
  begin
    update intake.items set status = set_status.status, status_changed_at = intake.now(),
      failure_reason = cause.reason, failure_message = cause.message
    where id = item_id;
  end $$;`;

export type ItemsAction = { itemIds: string[]; owner?: string; status?: string };

/** Locks the items that exist and match, and returns their ids. It is how a transition on several items begins. */
export const lockItems: Transition<ItemsAction, string[]> = {
  name: "lock_items",
  sql: /* sql */ `
  create function intake.lock_items(item_ids text[], owner text default null, status text default null)
  returns text[] language plpgsql as $$
  declare
    locked text[];
  begin
    -- In order of id, so that two transitions on several items cannot deadlock.
    perform intake.row_of(mirror, id) from intake.mirrors() mirror, lateral (select unnest(item_ids) as id order by 1) ids;
    locked := array(
      select id from intake.items
      where id = any (item_ids) and items.owner = coalesce(lock_items.owner, items.owner)
        and items.status = coalesce(lock_items.status, items.status)
      order by id for no key update);
    perform intake.read_clock();
    return locked;
  end $$;`,
};
