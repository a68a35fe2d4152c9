import { createHash } from "node:crypto";
import { sql } from "drizzle-orm";
import { getTableConfig, type PgColumn } from "drizzle-orm/pg-core";
import type { Database, Transaction } from "../connection/connect.js";
import { lockSchema } from "../migrations/migrate.js";
import { DEFAULT_POLICY, type Policy } from "./policy.js";
import type { ItemStatus } from "./schema/items.js";

/** Its name in the database, or a drizzle column. */
export type Column = string | PgColumn;

export type Mirror = {
  /** Such as "items" or "shop.orders". Drizzle columns need none. */
  table?: string;
  /** The items to follow: those that begin at one of these tasks. The default is every item that has a row. */
  startsAt?: (string | { id: string })[];
  /** Your table's key, "id" by default. An item's id is this value, after `idPrefix`. */
  id?: Column;
  /** Keeps the ids of two tables apart. */
  idPrefix?: string;
  /** The default is "status". */
  status?: Column;
  /** Your own words for the statuses, where they differ. */
  values?: Partial<Record<ItemStatus, string>>;
  /** Gets the failure's message, and null again on Retry. */
  failure?: Column;
  /** Gets the failure's reason, or `unknown` if it cannot take that one. */
  reason?: Column;
  /** Your own words for reasons, where they differ. */
  reasons?: Record<string, string>;
  /** Gives the item its title, at each change of status. */
  title?: Column;
  /** How to make an item of a row that has none, so that it can be retried and reaped. */
  existing?: {
    /** Where Retry starts: a plain task's id, or a step's definition. */
    task: string | { id: string; policy: Policy };
    /** The column for each key of its payload. */
    payload: Record<string, Column>;
    owner?: Column;
    concurrencyKey?: Column;
    /** When the row began processing. Without it, no row is reaped. */
    since?: Column;
    /** The default is 4. */
    stalledAfterHours?: number;
  };
};

const nameOf = (column: Column | undefined) => (typeof column === "object" ? column.name : column);
const digest = (text: string) => createHash("sha256").update(text).digest("hex").slice(0, 12);

function tableOf({ table, status, id }: Mirror): { schema: string | undefined; name: string } {
  const column = [status, id].find((one) => typeof one === "object");
  if (column) return getTableConfig(column.table);
  if (!table) throw new TypeError('A mirror needs its table, as in mirrorStatus({ table: "items" }).');
  const [name = table, schema] = table.split(".").reverse();
  return { schema, name };
}

/** The mirror as the functions of `functions/mirrors.ts` read it. */
function definitionOf(mirror: Mirror) {
  const { task, payload = {}, stalledAfterHours = 4, ...existing } = mirror.existing ?? {};
  if (!(stalledAfterHours > 0)) throw new RangeError(`stalledAfterHours must be positive, not ${stalledAfterHours}.`);
  const { owner, concurrencyKey, since }: Partial<Mirror["existing"]> = existing;
  const columns = {
    id: nameOf(mirror.id) ?? "id",
    status: nameOf(mirror.status) ?? "status",
    failure: nameOf(mirror.failure),
    reason: nameOf(mirror.reason),
    title: nameOf(mirror.title),
    owner: nameOf(owner),
    concurrencyKey: nameOf(concurrencyKey),
    since: nameOf(since),
  };
  const keys = Object.fromEntries(Object.entries(payload).map(([key, column]) => [key, nameOf(column)]));
  return {
    ...columns,
    reads: [...new Set(Object.values(columns).concat(Object.values(keys)))].filter((name) => name !== undefined),
    idPrefix: mirror.idPrefix ?? "",
    startsAt: mirror.startsAt?.map((one) => (typeof one === "string" ? one : one.id)),
    values: { processing: "processing", completed: "completed", failed: "failed", ...mirror.values },
    reasons: mirror.reasons,
    firstStep:
      typeof task === "string"
        ? { task, policy: DEFAULT_POLICY, plain: {} }
        : task && { task: task.id, policy: task.policy },
    payload: keys,
    stalledAfter: `${stalledAfterHours} hours`,
  };
}

/** Finds the table, and refuses now what could never be written to it. */
async function examineTable(
  tx: Transaction,
  mirror: Mirror,
  { reads, status, values, failure }: ReturnType<typeof definitionOf>,
) {
  const { schema, name } = tableOf(mirror);
  const [found] = await tx.execute<{
    table: string;
    takesTriggers: boolean;
    columns: Record<string, string[] | null>;
  }>(sql`
    select format('%s.%I', relnamespace::regnamespace, relname) as table,
      relkind in ('r', 'p') and has_table_privilege(oid, 'trigger') as "takesTriggers",
      (select jsonb_object_agg(attname, (select jsonb_agg(enumlabel order by enumsortorder) from pg_enum where enumtypid = atttypid))
        from pg_attribute where attrelid = pg_class.oid and attnum > 0 and not attisdropped) as columns
    from pg_class where oid = to_regclass(concat_ws('.', quote_ident(${schema ?? null}), quote_ident(${name})))`);
  if (!found) throw new TypeError(`There is no table "${name}" to mirror the status in.`);

  const { columns } = found;
  const missing = reads.find((column) => !Object.hasOwn(columns, column));
  if (missing) throw new TypeError(`${name} has no column "${missing}". It has: ${Object.keys(columns).join(", ")}.`);
  const word = Object.values(values).find((one) => columns[status]?.includes(one) === false);
  if (word)
    throw new TypeError(
      `${name}.${status} cannot be "${word}". Give \`values\`, from: ${columns[status]?.join(", ")}.`,
    );
  if (failure && columns[failure])
    throw new TypeError(
      `${name}.${failure} is an enum, and cannot take a message. Give it as \`reason\`, not \`failure\`.`,
    );
  return found;
}

/** Installs or replaces Postgres triggers, so that the row follows whichever process changes the item. */
export async function installMirror(db: Database, mirror: Mirror): Promise<void> {
  const definition = definitionOf(mirror);
  const { id, idPrefix, status } = definition;
  const { schema = "public", name } = tableOf(mirror);
  const onItems = `mirror_status_${digest(`${schema}.${name}.${status}`)}`;
  const onRows = `intake_new_row_${digest(`${id}.${idPrefix}`)}`;

  await db.transaction(async (tx) => {
    await lockSchema(tx);
    const { table, takesTriggers } = await examineTable(tx, mirror, definition);
    await tx.execute(
      sql`create or replace trigger ${sql.identifier(onItems)} after insert or delete or update of status on intake.items
      for each row execute function intake.mirror_item(${JSON.stringify({ ...definition, table })})`.inlineParams(),
    );
    const installed = await tx.execute(
      sql`select from pg_trigger where tgrelid = ${table}::regclass and tgname = ${onRows}`,
    );
    if (installed.length > 0 || !takesTriggers) return;
    await tx.execute(
      sql`create constraint trigger ${sql.identifier(onRows)} after insert on ${sql.raw(table)} initially deferred
      for each row execute function intake.mirror_new_row(${id}, ${idPrefix})`.inlineParams(),
    );
  });
}
