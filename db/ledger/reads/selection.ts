import { and, eq, exists, gte, lte, not, type SQL, type SQLWrapper, sql } from "drizzle-orm";
import type { Queryable } from "../../connection/connect.js";
import { items } from "../schema/items.js";
import { isOpen, isOutstandingFailure, steps } from "../schema/steps.js";
import { inScope, type Scope } from "./item.js";

/** Which items a bulk action takes. Every condition that is given must hold; an empty selection takes them all. */
export type Selection = Scope & {
  itemIds?: string[];
  reason?: string;
  task?: string;
  /** Null asks for items that have no host, such as uploads. */
  host?: string | null;
  /** Where the error was thrown, as in its `thrownAt`. Null asks for errors with no such place. */
  thrownAt?: string | null;
  since?: Date;
  until?: Date;
};

// One JSON parameter, because a list of parameters ends at 65,535.
const hasId = (ids: string[]): SQL =>
  sql`${items.id} in (select json_array_elements_text(${JSON.stringify(ids)}::json))`;

/** The host that a step called, or else its item's, as on its events. */
const failureHost = sql<string | null>`coalesce(${steps.host}, ${items.host})`;

const failurePlace = sql<string | null>`${steps.error} ->> 'thrownAt'`;

const wasThrownAt = (place: Selection["thrownAt"]): SQL | undefined =>
  place === undefined ? undefined : sql`${failurePlace} is not distinct from ${place}`;

const hasHost = (of: SQLWrapper, host: Selection["host"]): SQL | undefined =>
  host === undefined ? undefined : sql`${of} is not distinct from ${host}`;

/**
 * The failed root steps that match, background ones included. `since` and `until` bound the time of failure.
 * One that was dismissed is taken only by its item's id.
 */
export function selectFailures(db: Queryable, selection: Selection) {
  const { itemIds, reason, task, host, thrownAt, since, until, ...scope } = selection;
  return db
    .select({ stepId: steps.id, itemId: steps.itemId, hasInput: sql<boolean>`${steps.input} is not null` })
    .from(steps)
    .innerJoin(items, eq(items.id, steps.itemId))
    .where(
      and(
        isOutstandingFailure,
        inScope(scope),
        itemIds ? hasId(itemIds) : not(steps.dismissed),
        reason === undefined ? undefined : eq(steps.failureReason, reason),
        task === undefined ? undefined : eq(steps.task, task),
        hasHost(failureHost, host),
        wasThrownAt(thrownAt),
        since && gte(steps.closedAt, since),
        until && lte(steps.closedAt, until),
      ),
    )
    .orderBy(steps.closedAt, steps.seq);
}

/**
 * The completed items that match. `task`, `reason` and `thrownAt` ask for a step in the item's history, and `since` and `until`
 * bound the time of completion.
 */
export function selectCompleted(db: Queryable, selection: Selection) {
  const { itemIds, reason, task, host, thrownAt, since, until, ...scope } = selection;
  const hasStep = (...conditions: (SQL | undefined)[]) =>
    exists(
      db
        .select({ id: steps.id })
        .from(steps)
        .where(and(eq(steps.itemId, items.id), ...conditions)),
    );
  const history = [
    task === undefined ? undefined : eq(steps.task, task),
    reason === undefined ? undefined : eq(steps.failureReason, reason),
    wasThrownAt(thrownAt),
  ];
  return db
    .select({
      itemId: items.id,
      isBusy: hasStep(eq(steps.role, "reprocess"), isOpen).mapWith(Boolean),
      hasInput: sql<boolean>`${items.firstStep} ? 'input'`,
    })
    .from(items)
    .where(
      and(
        eq(items.status, "completed"),
        inScope(scope),
        itemIds && hasId(itemIds),
        history.some(Boolean) ? hasStep(...history) : undefined,
        hasHost(items.host, host),
        since && gte(items.statusChangedAt, since),
        until && lte(items.statusChangedAt, until),
      ),
    )
    .orderBy(items.seq);
}

export async function readStatuses(db: Queryable, itemIds: string[], scope: Scope) {
  const rows = await db
    .select({ id: items.id, status: items.status })
    .from(items)
    .where(and(hasId(itemIds), inScope(scope)));
  return new Map(rows.map(({ id, status }) => [id, status]));
}
