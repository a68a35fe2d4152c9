// A shortcut does a transition's plainest case in one statement. In any doubt it writes nothing, and gives way to it.
import { type SQL, sql } from "drizzle-orm";
import { errorCode, isLockTimeout, isMissingTable } from "../errors.js";
import type { Subscription } from "../ledger/schema/outbox.js";
import { SCHEMA_VERSION } from "../schema-version.js";

const MISSING_COLUMN = "42703";

/** The condition, on `intake.ledger`, that it has this code's schema and already knows the caller's observers. */
export function isUpToDate(subscriptions: Subscription[]): SQL {
  return sql`schema_version = ${SCHEMA_VERSION} and not exists (
    select * from json_to_recordset(${JSON.stringify(subscriptions)}) as own (name text, "eventTypes" jsonb, task text)
    except select name, event_types, task from intake.observers)`;
}

/** No rows, after an error that the transition knows better: it names a schema's version, and frees a frozen lock. */
export function giveWay(error: unknown): [] {
  if (isMissingTable(error) || errorCode(error) === MISSING_COLUMN || isLockTimeout(error)) return [];
  throw error;
}
