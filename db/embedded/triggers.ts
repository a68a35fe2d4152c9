// What the embedded database must do in the middle of a client's statement. It lives in the schema `embedded`, so
// that no migration or backup carries it to PostgreSQL.

/** Bounds the WAL, and with it the space that any work needs and the time that a start after a crash takes. */
const CHECKPOINT_BYTES = 16 * 1024 * 1024;

export const INSTALL = /* sql */ `
  create schema if not exists embedded;
  -- Older data folders have it, and its code is no longer loaded.
  drop extension if exists pg_visibility;

  create or replace function embedded.bound_wal() returns void language plpgsql as $$
  begin
    if pg_current_wal_insert_lsn() - (pg_control_checkpoint()).redo_lsn >= ${CHECKPOINT_BYTES} then checkpoint; end if;
  end $$;

  -- Deleting a file writes as much WAL as the file is large. A checkpoint recycles that, even before the commit.
  create or replace function embedded.bound_wal_by_row() returns trigger language plpgsql as $$
  begin
    perform embedded.bound_wal();
    return case tg_op when 'DELETE' then old else new end;
  end $$;

  -- This is the error that PostgreSQL gives on a full disk, so that callers know just one.
  create or replace function embedded.expect_room() returns trigger language plpgsql as $$
  begin
    if current_setting('intake.disk_full', true) = 'true' then raise disk_full using message = 'the disk is nearly full'; end if;
    return null;
  end $$;

  -- The tables come later, with the first migration.
  create or replace function embedded.add_triggers() returns void language plpgsql as $$
  declare
    command text;
  begin
    for command in
      select format('create trigger %s before %s on %s for each %s execute function embedded.%1$s()', name, events, target, unit)
      from (values
        ('bound_wal_by_row', 'insert or update or delete', 'intake.file_chunks', 'row'),
        ('expect_room', 'insert', 'intake.file_chunks', 'statement'),
        ('expect_room', 'insert', 'intake.items', 'statement'),
        ('expect_room', 'insert', 'intake.import_batches', 'statement')) wanted (name, events, target, unit)
      where to_regclass(target) is not null
        and not exists (select from pg_trigger where tgrelid = to_regclass(target) and tgname = name)
    loop
      execute command;
    end loop;
  end $$;`;
