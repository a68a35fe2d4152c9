import { and, desc, eq, gt, type SQL, type SQLWrapper, sql } from "drizzle-orm";
import type { Queryable } from "../../connection/connect.js";
import { type ItemEvent, toEvent } from "../event.js";
import { events } from "../schema/events.js";
import { type Item, type ItemStatus, items } from "../schema/items.js";
import { type Step, steps } from "../schema/steps.js";
import { ownerIn } from "../step-spec.js";

/** With an owner, another owner's item is treated as one that does not exist. */
export type Scope = { owner?: string };

export type ItemWithSteps = Item & { steps: Step[] };

export function inScope(scope: Scope, column: SQLWrapper = items.owner): SQL | undefined {
  const owner = ownerIn(scope);
  return owner === undefined ? undefined : sql`${column} = ${owner}`;
}

/** What an attempt threw is for operators. A read for one owner is for that owner's eyes, and leaves it out. */
export function asSeenIn<Row extends { error: unknown }>(scope: Scope, rows: Row[]): Row[] {
  return ownerIn(scope) === undefined ? rows : rows.map((row) => ({ ...row, error: null }));
}

const itemAsSeenIn = (scope: Scope, item: Item): Item =>
  ownerIn(scope) === undefined ? item : { ...item, mirrorProblem: null };

/** The steps that match, oldest first. */
export function readSteps(db: Queryable, which: SQL | undefined): Promise<Step[]> {
  return db.select().from(steps).where(which).orderBy(steps.seq);
}

/** An item and its steps, oldest first. They agree only if `snapshot` is a repeatable-read transaction. */
export async function readItem(snapshot: Queryable, id: string, scope: Scope): Promise<ItemWithSteps | undefined> {
  const [[item], ownSteps] = await Promise.all([
    snapshot
      .select()
      .from(items)
      .where(and(eq(items.id, id), inScope(scope))),
    readSteps(snapshot, eq(steps.itemId, id)),
  ]);
  return item && { ...itemAsSeenIn(scope, item), steps: asSeenIn(scope, ownSteps) };
}

/** A longer history takes several statements, so that it holds up neither the database nor the process. */
const EVENTS_A_STATEMENT = 1000;

export async function readEvents(db: Queryable, itemId: string, scope: Scope, afterSeq = -1): Promise<ItemEvent[]> {
  const rows = await db
    .select()
    .from(events)
    .where(and(eq(events.itemId, itemId), gt(events.seq, afterSeq), inScope(scope, events.owner)))
    .orderBy(events.seq)
    .limit(EVENTS_A_STATEMENT);
  const last = rows[EVENTS_A_STATEMENT - 1];
  return asSeenIn(scope, rows)
    .map(toEvent)
    .concat(last ? await readEvents(db, itemId, scope, last.seq) : []);
}

export async function readStatus(db: Queryable, itemId: string, scope: Scope) {
  const [found] = await db
    .select({ status: items.status, reason: items.failureReason, message: items.failureMessage })
    .from(items)
    .where(and(eq(items.id, itemId), inScope(scope)));
  return found;
}

export type ItemsQuery = Scope & { status?: ItemStatus; cursor?: string; limit?: number };
export type ItemsPage = { items: Item[]; nextCursor: string | null };

const MAX_PAGE = 1000;

/** Newest first. A cursor holds its place itself, so it outlives the item that it came from. */
export async function readItems(db: Queryable, query: ItemsQuery): Promise<ItemsPage> {
  const { status, cursor, limit = 100 } = query;
  if (!Number.isInteger(limit) || limit < 1 || limit > MAX_PAGE)
    throw new RangeError(`The limit must be a whole number from 1 to ${MAX_PAGE}, not ${limit}.`);
  const [, ms, seq] = /^(-?\d{1,15})_(\d{1,15})$/.exec(cursor ?? "") ?? [];
  if (cursor !== undefined && !seq) throw new TypeError("The cursor is not one that listItems gave.");
  const after = seq ? sql`(created_at, seq) < (${new Date(Number(ms)).toISOString()}, ${seq})` : undefined;

  const rows = await db
    .select()
    .from(items)
    .where(and(inScope(query), status && eq(items.status, status), after))
    .orderBy(desc(items.createdAt), desc(items.seq))
    .limit(limit + 1);
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return {
    items: rows.slice(0, limit).map((item) => itemAsSeenIn(query, item)),
    nextCursor: last ? `${last.createdAt.getTime()}_${last.seq}` : null,
  };
}
