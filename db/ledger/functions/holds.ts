// A dependency that is down holds its bulk steps. docs/failure-handling.md states the rules.
import { EVERY_HOST } from "../schema/control.js";
import type { Transition } from "../transition.js";

export type Outage = {
  patienceMs: number;
  /** False for a step that is not safe to repeat. Its failure still counts. */
  mayRepeat: boolean;
  /** The step itself has found the machine offline, and asks all hosts to be held for this long. */
  offlineForMs?: number;
};

/** So many different steps must fail in a row to hold a dependency, and so many hosts to hold them all. */
const FAILURES_TO_HOLD = { steps: 2, hosts: 3 };

export const holds = /* sql */ `
  -- The probe of any one hold passes them all, but for a pause that its own dependency has asked for.
  create or replace function intake.is_held(step intake.steps) returns boolean language plpgsql stable as $$
  begin
    return (
      select count(*) > 0 and (bool_or(until = step.probe_at) is not true
        or bool_or(asked_until > greatest(step.probe_at, intake.now())) is true)
      from intake.holds
      where state = 'holding' and dependency in (step.dependency, case when step.host is not null then '${EVERY_HOST}' end));
  end $$;

  -- Counts a passing failure. Returns true if the step is now held, and has got its attempt back.
  create or replace function intake.note_failure(step intake.steps, cause jsonb, outage jsonb) returns boolean language plpgsql as $$
  declare
    patience interval := intake.ms(outage -> 'patienceMs');
    pause interval := intake.ms(cause -> 'requestedWaitMs');
    offline_for interval := intake.ms(outage -> 'offlineForMs');
    by_dependency boolean := false;
    by_connection boolean := false;
  begin
    -- A user's own action counts only when it is asked for a pause.
    if not step.bulk and pause is null then return false; end if;
    update intake.steps set failing_since = coalesce(failing_since, started_at) where id = step.id returning * into step;

    if offline_for is null then
      by_dependency := intake.count_failure(step, step.dependency, step.id::text, ${FAILURES_TO_HOLD.steps}, cause, pause, patience);
    end if;
    if step.host is not null and pause is null then
      by_connection := intake.count_failure(step, '${EVERY_HOST}', step.host, ${FAILURES_TO_HOLD.hosts}, cause, offline_for, patience);
    elsif step.host is not null then
      -- A request for a pause has come over the connection.
      update intake.holds set state = 'watching', failing = '[]' where dependency = '${EVERY_HOST}' and state <> 'watching';
    end if;
    if not (by_dependency or by_connection) or not step.bulk or not (outage ->> 'mayRepeat')::boolean
      or step.failing_since + patience <= intake.now() then
      return false;
    end if;

    perform intake.send_back(step, refund_attempt => true, leave_window => true);
    perform intake.record_events(array[step], 'warning', cause || jsonb_build_object(
      'reason', case when by_connection then 'offline' else 'held' end, 'attempt', step.attempts,
      'message', format('%s The step waits for %s, and has not spent an attempt.',
        cause ->> 'message', case when by_connection then 'the connection' else step.dependency end)));
    return true;
  end $$;

  -- Adds a failure to one hold. Returns whether that hold now excuses the step.
  create or replace function intake.count_failure(
    step intake.steps, name text, member text, needed integer, cause jsonb, pause interval, patience interval)
  returns boolean language plpgsql as $$
  declare
    hold intake.holds;
    -- The test kit skips waits, so a probe may run before its time.
    moment timestamptz := greatest(intake.now(), step.probe_at);
    is_at_fault boolean;
  begin
    insert into intake.holds as old (dependency, until) values (name, intake.now())
    on conflict (dependency) do update set until = old.until returning * into hold;
    if hold.until + patience < intake.now() then hold.state := 'watching'; hold.failing := '[]'; end if;

    -- Others have had an answer since this step began to fail. It starts no hold, but bears out another step's failure.
    is_at_fault := pause is null and coalesce(hold.answered_at > step.failing_since, false);
    if is_at_fault and (hold.state <> 'watching' or hold.failing = '[]' or name = '${EVERY_HOST}') then return false; end if;

    if hold.state = 'watching' then
      if not hold.failing ? member then hold.failing := hold.failing || to_jsonb(member); end if;
      hold.since := moment;
      hold.until := moment;
      if pause is not null or jsonb_array_length(hold.failing) >= needed then hold.state := 'holding'; end if;
    end if;
    if hold.state = 'holding' and moment >= hold.since + patience then hold.state := 'lapsed'; end if;
    if hold.state = 'holding' then
      -- The next try comes after half as long as the outage has lasted.
      hold.until := least(hold.since + patience, greatest(hold.until,
        moment + coalesce(pause, least(greatest((moment - hold.since) / 2, '1 second'), '5 minutes'))));
      if pause is not null and name <> '${EVERY_HOST}' then hold.asked_until := hold.until; end if;
    end if;

    update intake.holds set state = hold.state, failing = hold.failing, since = hold.since, asked_until = hold.asked_until,
      until = greatest(hold.until, moment), reason = cause ->> 'reason', message = cause ->> 'message'
    where dependency = name;
    perform intake.follow_up('{"claimWork": true}');
    return hold.state = 'holding' and not is_at_fault;
  end $$;

  -- The holds that an answer to the step would change. A success on any host also shows that there is a connection.
  create or replace function intake.awaiting_answer(step intake.steps, is_success boolean) returns text[] language plpgsql stable as $$
  begin
    return array(
      select dependency from intake.holds
      where dependency in (step.dependency, case when is_success and step.host is not null then '${EVERY_HOST}' end)
        and (state <> 'watching' or failing <> '[]' or (answered_at > intake.now() - interval '1 second') is not true));
  end $$;

  -- An answer ends a hold, unless a pause was asked for. A row that is locked is skipped: the next answer does as well.
  create or replace function intake.note_answer(step intake.steps, is_success boolean) returns void language plpgsql as $$
  declare
    hold intake.holds;
  begin
    for hold in
      select * from intake.holds where dependency = any (intake.awaiting_answer(step, is_success)) for no key update skip locked
    loop
      update intake.holds set answered_at = intake.now(), failing = '[]',
        state = case when asked_until > greatest(intake.now(), step.probe_at) then state else 'watching' end
      where dependency = hold.dependency;
      if hold.state = 'holding' then perform intake.follow_up('{"claimWork": true}'); end if;
    end loop;
  end $$;`;

/** Follows the commit of a step's finish, so that no hold's row stays locked while the caller's own writes travel. */
export const noteSuccess: Transition<{ stepId: string }, true> = {
  name: "note_success",
  sql: /* sql */ `
  create or replace function intake.note_success(args jsonb) returns boolean language plpgsql as $$
  begin
    perform intake.skip_flush();
    perform intake.note_answer(steps, is_success => true) from intake.steps where id = (args ->> 'stepId')::uuid;
    return true;
  end $$;`,
};

/** Lets a step try the dependency at once, or lets all go on and fail as they would have. False if it is not held. */
export const endHold: Transition<{ dependency: string; giveUp: boolean }, boolean> = {
  name: "end_hold",
  sql: /* sql */ `
  create or replace function intake.end_hold(args jsonb) returns boolean language plpgsql as $$
  begin
    update intake.holds set until = intake.now(), asked_until = null,
      state = case when (args ->> 'giveUp')::boolean then 'lapsed' else state end
    where dependency = args ->> 'dependency' and state = 'holding';
    if not found then return false; end if;
    perform intake.follow_up('{"claimWork": true}');
    return true;
  end $$;`,
};
