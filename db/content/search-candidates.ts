// The items that a search goes on to test, as rows of `id`, `created_at`, `seq` and `label_rank`. No text is read for them.
import { and, type SQL, sql } from "drizzle-orm";
import type { Database, Queryable } from "../connection/connect.js";
import { items } from "../ledger/schema/items.js";
import { contents } from "./schema/contents.js";

export function selectCandidates(scope: SQL | undefined): SQL {
  return sql`select ${items.id}, ${items.createdAt}, ${items.seq}, 0 as label_rank
    from ${items} join ${contents} on ${contents.itemId} = ${items.id} where ${scope ?? sql`true`}`;
}

/**
 * Those within `scope` for which an index of terms gives `asked`. The planner expects thousands of matches for any
 * prefix, and would join them with all items, so each is made to look up its own. Run it with `byIndex`.
 */
export function lookUp(asked: SQL, scope: SQL | undefined, labelRank = sql`0`): SQL {
  return sql`select id, created_at, seq, label_rank
    from (select item_id, ${labelRank} as label_rank from ${contents} where ${asked} offset 0) hit,
      lateral (
        select ${items.id}, ${items.createdAt}, ${items.seq} from ${items} left join ${contents} on ${contents.itemId} = ${items.id}
        where ${and(sql`${items.id} = hit.item_id`, scope)} offset 0) item`;
}

/**
 * Runs a read of candidates. The planner does not know that testing a row means reading its terms from TOAST, which an
 * index never does, so table scans are turned off. It would take their penalty as a reason to compile the query. And it
 * would start parallel workers for a tag's newest items, which takes longer than reading them.
 */
export function byIndex<Result>(db: Database, read: (tx: Queryable) => PromiseLike<Result>): Promise<Result> {
  return db.transaction(async (tx) => {
    await tx.execute(sql`select set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true),
      set_config('max_parallel_workers_per_gather', '0', true)`);
    return read(tx);
  });
}
