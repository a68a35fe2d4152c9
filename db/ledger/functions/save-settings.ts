// `../settings.ts` says what a stored record means. SQL reads just the three keys that decide what a transition writes.
import type { EngineId } from "../engine-id.js";
import type { Settings, StoredSettings } from "../settings.js";
import type { Transition } from "../transition.js";

/** Replaces a scope's record, or with `keys` only those of its keys. */
export const saveSettings: Transition<{ scope: string; value: Settings; keys?: string[] }, true> = {
  name: "save_settings",
  sql: /* sql */ `
  create or replace function intake.save_settings(args jsonb) returns boolean language plpgsql as $$
  begin
    insert into intake.settings (scope, value) values (args ->> 'scope', args -> 'value')
    on conflict (scope) do update set value = case when args ? 'keys' and jsonb_typeof(settings.value) = 'object'
      then (settings.value - array(select jsonb_array_elements_text(args -> 'keys'))) || excluded.value
      else excluded.value end;
    perform intake.follow_up('{"claimWork": true}');
    return true;
  end $$;

  -- The records that apply to a task, as they are stored.
  create or replace function intake.settings_for(task text) returns jsonb language plpgsql stable as $$
  begin
    return jsonb_build_object('task', task) || coalesce((
      select jsonb_object_agg(case scope when 'all' then 'all' else 'values' end, value)
      from intake.settings where scope in ('all', task)), '{}');
  end $$;

  -- What a step is stamped with at each dispatch.
  create or replace function intake.stamp_for(task text) returns jsonb language plpgsql stable as $$
  begin
    return intake.settings_for(task) || jsonb_build_object('observers', array(select distinct name from intake.observers));
  end $$;

  create or replace function intake.setting(stamp jsonb, key text) returns jsonb language sql immutable as $$
    select coalesce(nullif(stamp -> 'values' -> key, 'null'), nullif(stamp -> 'all' -> key, 'null'))
  $$;

  -- Whether each scope that says anything of it is paused. Here and in keeps_input, a mistyped value does less.
  -- The embedded database says when its disk is nearly full, and that pauses every task.
  create or replace function intake.pauses() returns jsonb language plpgsql stable as $$
  begin
    if current_setting('intake.disk_full', true) = 'true' then return '{"all": true}'; end if;
    return (select jsonb_object_agg(scope, value -> 'paused' <> 'false') from intake.settings where value -> 'paused' <> 'null');
  end $$;

  create or replace function intake.is_paused(pauses jsonb, task text) returns boolean language sql immutable as $$
    select coalesce(pauses -> task, pauses -> 'all', 'false') = 'true'
  $$;

  create or replace function intake.keeps_input(task text, policy jsonb, stamp jsonb default null)
  returns boolean language plpgsql stable as $$
  begin
    stamp := coalesce(stamp, intake.settings_for(task));
    return coalesce(intake.setting(stamp, 'keepInput'), policy -> 'keepInput') = 'true';
  end $$;

  -- The only observers that may hear of a step, or null if all may.
  create or replace function intake.chosen_observers(step intake.steps) returns jsonb language plpgsql stable as $$
  declare
    stamp jsonb := coalesce(step.settings, intake.settings_for(step.task));
  begin
    return case 'array'
      when jsonb_typeof(stamp -> 'values' -> 'observers') then stamp -> 'values' -> 'observers'
      when jsonb_typeof(stamp -> 'all' -> 'observers') then stamp -> 'all' -> 'observers'
      else step.policy -> 'observers' end;
  end $$;`,
};

/** Changes nothing. It is a call, so that it checks the version and counts the caller's own observers. */
export const readLedger: Transition<null, { engine: EngineId | null; settings: StoredSettings; observers: string[] }> =
  {
    name: "read_ledger",
    sql: /* sql */ `
  create or replace function intake.read_ledger(args jsonb) returns jsonb language sql as $$
    select jsonb_build_object(
      'engine', (select engine from intake.ledger),
      'settings', (select coalesce(jsonb_object_agg(scope, value), '{}') from intake.settings),
      'observers', array(select distinct name from intake.observers order by name))
  $$;`,
  };
