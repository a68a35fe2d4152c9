import { createHash } from "node:crypto";
import { type SQL, type SQLWrapper, sql } from "drizzle-orm";
import { toCamelCase, toSnakeCase } from "drizzle-orm/casing";
import { getTableConfig, type PgColumn } from "drizzle-orm/pg-core";
import type { Database, Transaction } from "../connection/connect.js";
import { lockSchema } from "../migrations/migrate.js";
import { mayHideRows } from "./functions/mirrors.js";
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
  /** How to make an item of a row that has none, so that it can be retried and reaped. Of a list, the first that fits counts. */
  existing?: ExistingRows | ExistingRows[];
};

export type ExistingRows = {
  /** The rows that this is for, by the values of their columns. The default is all. */
  where?: Record<string, string | number | bigint | boolean | null>;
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

const digest = (text: string) => createHash("sha256").update(text).digest("hex").slice(0, 12);

function tableOf({ table, status, id }: Mirror): { schema: string | undefined; name: string } {
  const column = [status, id].find((one) => typeof one === "object");
  if (column) return getTableConfig(column.table);
  if (!table) throw new TypeError('A mirror needs its table, as in mirrorStatus({ table: "items" }).');
  const [name = table, schema] = table.split(".").reverse();
  return { schema, name };
}

type Table = {
  name: string;
  table: string;
  takesTriggers: boolean;
  isHidden: boolean;
  columns: Record<string, string[] | null>;
};

/** Finds the table, with the labels of each column that is an enum. */
async function findTable(tx: Transaction, mirror: Mirror): Promise<Table> {
  const { schema, name } = tableOf(mirror);
  const [found] = await tx.execute<Omit<Table, "name">>(sql`
    select format('%s.%I', relnamespace::regnamespace, relname) as table,
      relkind in ('r', 'p') and has_table_privilege(oid, 'trigger') as "takesTriggers",
      ${sql.raw(mayHideRows("pg_class.oid"))} as "isHidden",
      (select jsonb_object_agg(attname, (select jsonb_agg(enumlabel order by enumsortorder) from pg_enum where enumtypid = atttypid))
        from pg_attribute where attrelid = pg_class.oid and attnum > 0 and not attisdropped) as columns
    from pg_class where oid = to_regclass(concat_ws('.', quote_ident(${schema ?? null}), quote_ident(${name})))`);
  if (!found) throw new TypeError(`There is no table "${name}" to mirror the status in.`);
  return { ...found, name };
}

/** A drizzle column that was given no name gets one from the `casing` of the application's own client, which is unknown here. */
function nameIn({ name: table, columns }: Table, column: Column): string {
  const names = typeof column === "string" ? [column] : [column.name];
  if (typeof column === "object" && column.keyAsName) names.push(toSnakeCase(column.name), toCamelCase(column.name));
  const found = names.find((name) => Object.hasOwn(columns, name));
  if (found) return found;
  throw new TypeError(`${table} has no column "${names[0]}". It has: ${Object.keys(columns).join(", ")}.`);
}

/** The mirror as the functions of `functions/mirrors.ts` read it. */
function definitionOf(mirror: Mirror, table: Table) {
  const reads = new Set<string>();
  const read = (column: Column) => {
    const name = nameIn(table, column);
    reads.add(name);
    return name;
  };
  const readIfGiven = (column: Column | undefined) => (column === undefined ? undefined : read(column));

  const columns = {
    id: read(mirror.id ?? "id"),
    status: read(mirror.status ?? "status"),
    failure: readIfGiven(mirror.failure),
    reason: readIfGiven(mirror.reason),
    title: readIfGiven(mirror.title),
  };
  const kinds = [mirror.existing ?? []].flat().map(({ task, where = {}, payload, stalledAfterHours = 4, ...rows }) => {
    if (!(stalledAfterHours > 0)) throw new RangeError(`stalledAfterHours must be positive, not ${stalledAfterHours}.`);
    return {
      where: Object.fromEntries(
        Object.entries(where).map(([column, value]) => [read(column), value === null ? null : String(value)]),
      ),
      firstStep:
        typeof task === "string" ? { task, policy: DEFAULT_POLICY, plain: {} } : { task: task.id, policy: task.policy },
      payload: Object.fromEntries(Object.entries(payload).map(([key, column]) => [key, read(column)])),
      owner: readIfGiven(rows.owner),
      concurrencyKey: readIfGiven(rows.concurrencyKey),
      since: readIfGiven(rows.since),
      stalledAfter: `${stalledAfterHours} hours`,
    };
  });
  return {
    ...columns,
    table: table.table,
    reads: [...reads],
    idPrefix: mirror.idPrefix ?? "",
    startsAt: mirror.startsAt?.map((one) => (typeof one === "string" ? one : one.id)),
    values: { processing: "processing", completed: "completed", failed: "failed", ...mirror.values },
    reasons: mirror.reasons,
    kinds,
    isWatched: table.takesTriggers || undefined,
  };
}

type Definition = ReturnType<typeof definitionOf>;

/** Refuses now what could never be written to the table. */
async function expectWritable(tx: Transaction, found: Table, { status, values, failure }: Definition) {
  const { name, table, columns, isHidden } = found;
  const word = Object.values(values).find((one) => columns[status]?.includes(one) === false);
  if (word)
    throw new TypeError(
      `${name}.${status} cannot be "${word}". Give \`values\`, from: ${columns[status]?.join(", ")}.`,
    );
  if (failure && columns[failure])
    throw new TypeError(
      `${name}.${failure} is an enum, and cannot take a message. Give it as \`reason\`, not \`failure\`.`,
    );
  // A policy with a condition may still let this role through, and then some row can be seen.
  if (isHidden && (await tx.execute(sql`select from ${sql.raw(table)} limit 1`)).length === 0) {
    throw new Error(
      `Row-level security hides the rows of ${name} from Intake's role. Connect as the table's owner, or add a policy: ` +
        `create policy intake on ${table} to <the role> using (true).`,
    );
  }
}

/** The triggers on rows are deferred, so that they see the row and its item as the application's transaction leaves them. */
async function watchRows(tx: Transaction, { id, idPrefix, status, table }: Definition): Promise<void> {
  const key = `${id}.${idPrefix}`;
  const onRows = (events: SQL) => (name: SQLWrapper) =>
    sql`constraint trigger ${name} after ${events} on ${sql.raw(table)} initially deferred for each row`;
  const triggers = {
    [`intake_new_row_${digest(key)}`]: onRows(sql`insert`),
    [`intake_changed_row_${digest(`${key}.${status}`)}`]: onRows(sql`delete or update of ${sql.identifier(status)}`),
    [`intake_truncate_${digest(key)}`]: (name: SQLWrapper) => sql`trigger ${name} before truncate on ${sql.raw(table)}`,
  };
  for (const [name, define] of Object.entries(triggers)) {
    const installed = await tx.execute(
      sql`select from pg_trigger where tgrelid = ${table}::regclass and tgname = ${name}`,
    );
    if (installed.length > 0) continue;
    await tx.execute(
      sql`create ${define(sql.identifier(name))} execute function intake.mirror_row(${id}, ${idPrefix})`.inlineParams(),
    );
  }
}

/**
 * Installs or replaces Postgres triggers, so that the row follows whichever process changes the item. Each table has a
 * transaction of its own: one that locked both would deadlock with a save in one order, and with a transition in the other.
 */
export async function installMirror(db: Database, mirror: Mirror): Promise<void> {
  const { name, definition } = await db.transaction(async (tx) => {
    await lockSchema(tx);
    const found = await findTable(tx, mirror);
    const definition = definitionOf(mirror, found);
    await expectWritable(tx, found, definition);
    if (found.takesTriggers) await watchRows(tx, definition);
    return { name: found.name, definition };
  });

  const onItems = `mirror_status_${digest(`${tableOf(mirror).schema ?? "public"}.${name}.${definition.status}`)}`;
  await db.transaction(async (tx) => {
    await lockSchema(tx);
    await tx.execute(
      sql`create or replace trigger ${sql.identifier(onItems)} after insert or delete or update of status on intake.items
      for each row execute function intake.mirror_item(${JSON.stringify(definition)})`.inlineParams(),
    );
  });
}
