import type { Transaction } from "../../../db/connection/connect.js";
import type { ItemEvent } from "../../../db/ledger/event.js";
import {
  type ChildGroup,
  type ChildrenPage,
  type ChildrenQuery,
  readChildCounts,
  readChildren,
} from "../../../db/ledger/reads/children.js";
import {
  type ItemsPage,
  type ItemsQuery,
  type ItemWithSteps,
  readEvents,
  readItem,
  readItems,
  type Scope,
} from "../../../db/ledger/reads/item.js";
import { database } from "../database.js";

/** Runs several reads against one moment of the database, so that they agree with each other. */
export function inSnapshot<Result>(read: (snapshot: Transaction) => Promise<Result>): Promise<Result> {
  return database().transaction(read, { isolationLevel: "repeatable read", accessMode: "read only" });
}

/** An item with its steps, oldest first, from one snapshot: a new one, or the one that you are already in. */
export async function getItem(
  itemId: string,
  { snapshot, ...scope }: Scope & { snapshot?: Transaction } = {},
): Promise<ItemWithSteps | undefined> {
  return snapshot ? readItem(snapshot, itemId, scope) : inSnapshot((own) => readItem(own, itemId, scope));
}

/**
 * One page of items, newest first.
 *
 * @example
 * const { items, nextCursor } = await listItems({ owner: user.id, status: "failed" });
 */
export function listItems(query: ItemsQuery = {}): Promise<ItemsPage> {
  return readItems(database(), query);
}

/** An item's history, oldest first. */
export function listEvents(itemId: string, scope: Scope = {}): Promise<ItemEvent[]> {
  return readEvents(database(), itemId, scope);
}

export function countChildren(stepId: string, scope: Scope = {}): Promise<Record<ChildGroup, number>> {
  return readChildCounts(database(), stepId, scope);
}

/**
 * One page of a step's children in one group, each with its `result` or its failure.
 *
 * @example
 * const { children, nextCursor } = await listChildren(parentStepId, "ignored");
 */
export function listChildren(stepId: string, group: ChildGroup, query: ChildrenQuery = {}): Promise<ChildrenPage> {
  return readChildren(database(), stepId, group, query);
}
