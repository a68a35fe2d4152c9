import { isDeepStrictEqual } from "node:util";
import { isNull, sql } from "drizzle-orm";
import type { Queryable } from "./connect.js";
import type { EngineId } from "./engine-id.js";
import { isMissingTable } from "./errors.js";
import { TIMEOUTS } from "./frozen.js";
import { ledger } from "./ledger/schema/control.js";
import type { Item } from "./ledger/schema/items.js";
import { observers, type Subscription } from "./ledger/schema/outbox.js";
import { rowsOf } from "./rows-of.js";
import { SCHEMA_VERSION, schemaMismatch } from "./schema-version.js";
import { type StoredSettings, settingsFor, type TaskSettings } from "./settings.js";

/** The process behind a transition. One with no engine leaves its steps for another to dispatch. */
export type Caller = { engine: EngineId | undefined; subscriptions: Subscription[] };

export type LedgerState = {
  /** Postgres's time. No other clock is ever written to the ledger. */
  now: Date;
  /** The items that the transition has locked or created. One that does not exist is absent. */
  items: Map<string, LockedItem>;
  engine: EngineId | null;
  settings: StoredSettings;
  subscriptions: Subscription[];
};

export type LockedItem = Pick<Item, "id" | "owner" | "status" | "host" | "concurrencyKey" | "info">;

type StateRow = Pick<LedgerState, "engine" | "settings" | "subscriptions"> & {
  items: LockedItem[] | null;
  now: string;
  version: number;
};

/** In id order, so that two transitions on several items cannot deadlock. */
const lockItems = (ids: string[]) => sql`(select json_agg(item) from (
  select id, owner, status, host, concurrency_key as "concurrencyKey", info from intake.items
  where id in ${ids} order by id for no key update) item)`;

/**
 * Locks the items' rows and reads all that a transition must know, in one statement. It also makes the caller's engine
 * and observers known.
 */
export async function readLedgerState(
  tx: Queryable,
  caller: Caller,
  { ownTransaction, lock = [] }: { ownTransaction: boolean; lock?: string[] },
): Promise<LedgerState> {
  // Postgres computes these in order: the timeouts bound the wait for the locks, and the time is read after it.
  const statement = sql`select ${ownTransaction ? TIMEOUTS : sql`null`},
      ${lock.length > 0 ? lockItems(lock) : sql`null`} as items, clock_timestamp() as now,
      schema_version as version, engine,
      (select coalesce(json_object_agg(scope, value), '{}') from intake.settings) as settings,
      (select coalesce(json_agg(json_build_object('name', name, 'eventTypes', event_types, 'task', task)), '[]')
        from intake.observers) as subscriptions
    from intake.ledger`;
  const [row] = await rowsOf<StateRow>(tx, statement).catch((error: unknown) => {
    throw isMissingTable(error) ? schemaMismatch(0) : error;
  });
  if (row?.version !== SCHEMA_VERSION) throw schemaMismatch(row?.version ?? 0);

  return {
    now: new Date(row.now),
    items: new Map(row.items?.map((item) => [item.id, item])),
    engine: row.engine ?? (caller.engine && ownTransaction ? await bindEngine(tx, caller.engine) : null),
    settings: row.settings,
    subscriptions: await subscribe(tx, row.subscriptions, caller.subscriptions),
  };
}

/** The first process that can dispatch gives the ledger its engine. Returns the winner's. */
async function bindEngine(tx: Queryable, engine: EngineId): Promise<EngineId | null> {
  await tx.update(ledger).set({ engine }).where(isNull(ledger.engine));
  const [row] = await tx.select({ engine: ledger.engine }).from(ledger);
  return row?.engine ?? null;
}

async function subscribe(tx: Queryable, stored: Subscription[], own: Subscription[]): Promise<Subscription[]> {
  // In one order, so that two processes that start together cannot deadlock.
  for (const subscription of own.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
    if (stored.some((other) => isDeepStrictEqual(other, subscription))) continue;
    await tx.insert(observers).values(subscription).onConflictDoUpdate({ target: observers.name, set: subscription });
  }
  return [...stored.filter(({ name }) => !own.some((other) => other.name === name)), ...own];
}

/** The settings that a step of this task would be dispatched with now. */
export function currentSettings(state: LedgerState, task: string): TaskSettings {
  return settingsFor(
    task,
    state.settings,
    state.subscriptions.map(({ name }) => name),
  );
}
