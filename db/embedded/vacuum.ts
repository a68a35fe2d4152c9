// Gives space back to the disk, in steps so small that they need little of it.

/** How maintenance uses the database. The WAL is bounded, and clients get a turn, between any two statements. */
export type Turns = {
  query<Row>(text: string): Promise<Row[]>;
  /**
   * For VACUUM and ANALYZE. They copy each page that they change to the WAL, and cannot stop for a checkpoint, so they
   * are cancelled after each few megabytes and started again. What they had done to those pages stays done.
   * `beforeEach` runs to its end before each step, with no client's turn between them. False if it was given up.
   */
  runInSteps(command: string, beforeEach?: string): Promise<boolean>;
};

/** 8 MB. It is also about the least that VACUUM cuts off the end of a large table. */
const PAGES_A_STEP = 1024;

const inStepFrom = (page: number) => `ctid >= '(${page},0)' and ctid < '(${page + PAGES_A_STEP},0)'`;

/** A condition on an index's row of `pg_class`. */
export const IS_GIN = "relam = (select oid from pg_am where amname = 'gin')";

/**
 * VACUUM moves the pending entries of a GIN index to their places, and only then takes them off the pending list. If it
 * is cancelled, it writes them all again, so with a long list it would never get any further. They are moved beforehand.
 */
export function vacuum({ runInSteps }: Turns, table: string): Promise<boolean> {
  const movePendingEntries = `
    select gin_clean_pending_list(indexrelid) from pg_index join pg_class on oid = indexrelid
    where indrelid = '${table.replaceAll("'", "''")}'::regclass and ${IS_GIN}`;
  return runInSteps(`vacuum (process_toast false, index_cleanup on) ${table}`, movePendingEntries);
}

/** Files' bytes are in a TOAST table, which has four pieces of 1,996 bytes on a page. */
const FILE_PAGES = `
  select reltoastrelid::regclass::text as toast, (pg_relation_size(reltoastrelid) / 8192)::int as pages, (
    select coalesce(ceil(sum(ceil(pg_column_size(bytes) / 1996.0)) / 4), 0)::int
    from intake.file_chunks where pg_column_toast_chunk_id(bytes) is not null) as needed
  from pg_class where oid = 'intake.file_chunks'::regclass`;

/** VACUUM shortens a table only at its end, so the files that lie there are moved into the gaps that others have left. */
export async function compactFiles(turns: Turns): Promise<boolean> {
  const { query } = turns;
  const [size] = await query<{ toast: string; pages: number; needed: number }>(FILE_PAGES);
  if (!size || size.pages - size.needed < PAGES_A_STEP) return true;
  const { toast, pages, needed } = size;
  if (!(await vacuum(turns, toast))) return false;
  for (let page = needed; page < pages; page += PAGES_A_STEP) {
    // Only a value that has been computed is stored anew. If the table grows, there are no gaps left.
    await query(`
      update intake.file_chunks set bytes = bytes || ''
      where pg_relation_size('${toast}') / 8192 <= ${pages}
        and pg_column_toast_chunk_id(bytes) = any (array(select distinct chunk_id from ${toast} where ${inStepFrom(page)}))`);
  }
  return vacuum(turns, toast);
}
