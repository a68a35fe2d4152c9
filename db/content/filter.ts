import { and, eq, gte, inArray, lte, not, or, type SQL, sql } from "drizzle-orm";
import type { Queryable } from "../connection/connect.js";
import { inScope, type Scope } from "../ledger/reads/item.js";
import { type Selection, selectFailures } from "../ledger/reads/selection.js";
import { type ItemStatus, items } from "../ledger/schema/items.js";
import { isOutstandingFailure } from "../ledger/schema/steps.js";
import type { Period } from "./dates.js";
import type { Kind } from "./facts.js";
import { isMemberOf } from "./imports/members.js";
import { contents } from "./schema/contents.js";
import { hasOwnTag, hasTag } from "./taggings.js";
import { ARCHIVED, STARRED } from "./tags.js";
import { isInTrash, isOutsideTrash } from "./trash.js";

export type Filter = Scope & {
  ids?: string[];
  status?: ItemStatus;
  reason?: string;
  host?: string;
  kind?: Kind;
  tag?: string;
  date?: Period;
  starred?: boolean;
  archived?: boolean;
  trash?: boolean;
  import?: string;
  failures?: Selection;
};

/** The failures page groups by the host that a step called, which a redirect makes another than its item's. */
const failedAt = (host: string) =>
  sql`exists (select from intake.steps where item_id = ${items.id} and steps.host = ${host} and ${isOutstandingFailure})`;

function failedIn(db: Queryable, selection: Selection): SQL {
  return sql`${items.id} in (select item_id from (${selectFailures(db, selection)}) failures)`;
}

/** Earlier releases could choose these words as automatic tags, which must hide nothing. */
const inState = (tag: string, wanted: boolean | undefined) =>
  wanted === undefined ? undefined : wanted ? hasOwnTag(tag) : not(hasOwnTag(tag));

/** The filter as a condition on a query of `items` joined with `contents`. */
export function matching(db: Queryable, filter: Filter): SQL | undefined {
  const { ids, status, reason, host, kind, tag, date, starred, archived, trash, import: importId, failures } = filter;
  return and(
    inScope(filter),
    ids && inArray(items.id, ids),
    failures && failedIn(db, failures),
    importId ? isMemberOf(importId) : undefined,
    // An item that is asked for by its id is found wherever it is.
    trash ? isInTrash : ids ? undefined : isOutsideTrash,
    status && eq(items.status, status),
    reason ? and(eq(items.status, "failed"), eq(items.failureReason, reason)) : undefined,
    host ? or(eq(items.host, host), reason ? failedAt(host) : undefined) : undefined,
    kind && eq(contents.kind, kind),
    tag ? hasTag(tag) : undefined,
    date?.from ? gte(contents.ownDate, date.from) : undefined,
    date?.to ? lte(contents.ownDate, date.to) : undefined,
    inState(STARRED, starred),
    inState(ARCHIVED, archived),
  );
}
