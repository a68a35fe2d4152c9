// Stopping an item's work from outside.
import type { Transition } from "../transition.js";
import type { ActionOutcome, ItemAction } from "./requeue-steps.js";
import type { ItemsAction } from "./run.js";

export const CANCELLED = { reason: "cancelled", message: "Processing was cancelled." };

/** Fails a `processing` item as `cancelled`, and stops all that is in flight for it. */
export const cancelItem: Transition<ItemAction, ActionOutcome> = {
  name: "cancel_item",
  sql: /* sql */ `
  create function intake.cancel_item(item_id text, owner text) returns text language plpgsql as $$
  declare
    item intake.items := intake.lock_item(item_id, owner);
    root intake.steps;
  begin
    select * into root from intake.steps
    where steps.item_id = item.id and parent_id is null and role = 'foreground' and closed_at is null for no key update;
    if not found then return 'refused'; end if;
    perform intake.fail(root, row('${CANCELLED.reason}', '${CANCELLED.message}', null, null), 'cancelled', cancel_run => true);
    perform intake.drop_steps(array(select id from intake.steps where steps.item_id = item.id and role <> 'foreground'));
    return 'done';
  end $$;`,
};

/** Drops the item's open re-run. Its status stays, and its other background steps go on. */
export const cancelReprocess: Transition<ItemAction, ActionOutcome> = {
  name: "cancel_reprocess",
  sql: /* sql */ `
  create function intake.cancel_reprocess(item_id text, owner text) returns text language plpgsql as $$
  declare
    item intake.items := intake.lock_item(item_id, owner);
    dropped integer := intake.drop_steps(array(select id from intake.steps where steps.item_id = item.id and role = 'reprocess'));
  begin
    return case when dropped > 0 then 'done' else 'refused' end;
  end $$;`,
};

/** Deletes items with all that refers to them, and cancels their runs. Deliveries that are owed stay. */
export const deleteItems: Transition<ItemsAction, string[]> = {
  name: "delete_items",
  sql: /* sql */ `
  create function intake.delete_items(item_ids text[], owner text default null, status text default null)
  returns text[] language plpgsql as $$
  declare
    ids text[] := intake.lock_items(item_ids, owner, status);
  begin
    -- The steps are locked first. Deleting a parent would stop the foreign-key check of a dispatcher that holds its
    -- child, while waiting for that child: a deadlock.
    perform intake.dequeue(
      array(select steps from intake.steps where item_id = any (ids) and closed_at is null for no key update), cancel_runs => true);
    delete from intake.items where id = any (ids);
    return ids;
  end $$;`,
};
