// Stopping an item's work from outside.
import type { Transition } from "../transition.js";
import type { ActionOutcome, ItemAction } from "./requeue-steps.js";

export const CANCELLED = { reason: "cancelled", message: "Processing was cancelled." };

/** Fails a `processing` item as `cancelled`, and stops all that is in flight for it. */
export const cancelItem: Transition<ItemAction, ActionOutcome> = {
  name: "cancel_item",
  sql: /* sql */ `
  create or replace function intake.cancel_item(args jsonb) returns text language plpgsql as $$
  declare
    item intake.items := intake.lock_item(args);
    root intake.steps;
  begin
    select * into root from intake.steps
    where item_id = item.id and parent_id is null and role = 'foreground' and closed_at is null for no key update;
    if not found then return 'refused'; end if;
    perform intake.cancel_run(root), intake.fail(root, '${JSON.stringify(CANCELLED)}', 'cancelled');
    perform intake.drop_steps(array(select id from intake.steps where item_id = item.id and role <> 'foreground'));
    return 'done';
  end $$;`,
};

/** Drops the item's open re-run. Its status stays, and its other background steps go on. */
export const cancelReprocess: Transition<ItemAction, ActionOutcome> = {
  name: "cancel_reprocess",
  sql: /* sql */ `
  create or replace function intake.cancel_reprocess(args jsonb) returns text language plpgsql as $$
  declare
    item intake.items := intake.lock_item(args);
    dropped integer := intake.drop_steps(array(select id from intake.steps where item_id = item.id and role = 'reprocess'));
  begin
    return case when dropped > 0 then 'done' else 'refused' end;
  end $$;`,
};

/** Deletes items with all that refers to them, and cancels their runs. Deliveries that are owed stay. */
export const deleteItems: Transition<{ itemIds: string[]; owner?: string; status?: string }, string[]> = {
  name: "delete_items",
  sql: /* sql */ `
  create or replace function intake.delete_items(args jsonb) returns text[] language plpgsql as $$
  declare
    ids text[] := intake.lock_items(args);
  begin
    -- The steps are locked first. Deleting a parent would stop the foreign-key check of a dispatcher that holds its
    -- child, while waiting for that child: a deadlock.
    perform intake.cancel_run(step), intake.follow_up('{"claimWork": true}')
    from unnest(array(select steps from intake.steps where item_id = any (ids) and closed_at is null for no key update)) step;
    delete from intake.items where id = any (ids);
    return ids;
  end $$;`,
};
