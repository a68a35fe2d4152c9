// `../settings.ts` says what a stored record means. SQL reads just the three keys that decide what a transition writes.
import type { Settings } from "../settings.js";
import type { Transition } from "../transition.js";

/** Replaces a scope's record, or with `keys` only those of its keys. */
export const saveSettings: Transition<{ scope: string; value: Settings; keys?: string[] }, true> = {
  name: "save_settings",
  sql: /* sql */ `
  create function intake.save_settings(scope text, value jsonb, keys text[]) returns boolean language plpgsql as $$
  begin
    insert into intake.settings values (scope, value)
    on conflict on constraint settings_pkey do update set value = case when keys is not null and jsonb_typeof(settings.value) = 'object'
      then (settings.value - keys) || excluded.value else excluded.value end;
    -- A pause may have been lifted. Line 0 only asks for a claim.
    insert into intake.line_changes (line) values (0);
    return true;
  end $$;

  -- What a step is stamped with at each dispatch: the records that apply to its task, as they are stored.
  create function intake.settings_for(task text) returns jsonb language plpgsql stable as $$
  begin
    return jsonb_build_object('task', task, 'observers', array(select distinct name from intake.observers)) || coalesce((
      select jsonb_object_agg(case scope when 'all' then 'all' else 'values' end, value)
      from intake.settings where scope in ('all', task)), '{}');
  end $$;

  -- A task's own record overrides "all". Here and in keeps_input, a mistyped value does less.
  -- The embedded database says when its disk is nearly full, and that pauses every task.
  create function intake.is_paused(task text) returns boolean language plpgsql stable as $$
  begin
    return current_setting('intake.disk_full', true) is not distinct from 'true' or coalesce((
      select value -> 'paused' <> 'false' from intake.settings
      where scope in ('all', task) and value -> 'paused' <> 'null' order by scope = 'all' limit 1), false);
  end $$;

  create function intake.keeps_input(task text, policy jsonb, stamp jsonb default null) returns boolean language plpgsql stable as $$
  begin
    if stamp is null then
      select jsonb_object_agg(case scope when 'all' then 'all' else 'values' end, value) into stamp
      from intake.settings where scope in ('all', task);
    end if;
    return coalesce(nullif(stamp -> 'values' -> 'keepInput', 'null'), nullif(stamp -> 'all' -> 'keepInput', 'null'), policy -> 'keepInput') = 'true';
  end $$;`,
};
