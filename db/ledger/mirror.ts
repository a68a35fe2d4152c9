import { createHash } from "node:crypto";
import { getTableUniqueName, sql } from "drizzle-orm";
import type { PgColumn } from "drizzle-orm/pg-core";
import type { Database } from "../connect.js";
import { lockSchema } from "../migrate.js";
import { ITEM_STATUSES, type ItemStatus, items } from "./schema/items.js";

export type Mirror = {
  /** The items to follow: those that begin at one of these steps. */
  startsAt: { id: string }[];
  /** Your table's key. An item's id is this value, after `idPrefix`. */
  id: PgColumn;
  /** Keeps the ids of two tables apart. */
  idPrefix?: string;
  status: PgColumn;
  /** Your own words for the statuses, where they differ. */
  values?: Partial<Record<ItemStatus, string>>;
  /** Gets the failure's message, and null again on Retry. */
  failure?: PgColumn;
};

/** Installs or replaces a Postgres trigger, so that the column follows whichever process changes the item. */
export async function installMirror(db: Database, mirror: Mirror): Promise<void> {
  const { startsAt, id, idPrefix = "", status, values = {}, failure } = mirror;
  const { table } = status;
  const digest = createHash("sha256")
    .update(`${getTableUniqueName(table)}.${status.name}`)
    .digest("hex");
  const name = sql.identifier(`mirror_status_${digest.slice(0, 12)}`);
  const column = (of: PgColumn) => sql.identifier(of.name);
  const wording = ITEM_STATUSES.map((word) => sql`when ${word} then ${values[word] ?? word}`);

  // The variables take the columns' own types, so that an integer key uses its index and an enum accepts the word.
  // A column that does not exist is then refused now, and not in every later transition.
  const definition = sql`
    create or replace function intake.${name}() returns trigger language plpgsql set search_path from current as $mirror$
    declare
      intake_key ${table}.${column(id)}%type := substr(new.id, length(${idPrefix}) + 1);
      intake_status ${table}.${column(status)}%type := case new.status ${sql.join(wording, sql` `)} end;
      ${failure ? sql`intake_failure ${table}.${column(failure)}%type := new.failure_message;` : sql``}
    begin
      update ${table} set ${column(status)} = intake_status
        ${failure ? sql`, ${column(failure)} = intake_failure` : sql``}
      where ${column(id)} = intake_key;
      return null;
    end $mirror$`;
  const trigger = sql`
    create or replace trigger ${name} after insert or update of status on ${items} for each row
    when (starts_with(new.id, ${idPrefix}) and new.first_step ->> 'task' in ${startsAt.map((step) => step.id)})
    execute function intake.${name}()`;

  await db.transaction(async (tx) => {
    await lockSchema(tx);
    await tx.execute(definition.inlineParams());
    await tx.execute(trigger.inlineParams());
  });
}
