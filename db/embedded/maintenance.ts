// PGlite has no autovacuum and no checkpointer. Left alone, its tables and its WAL grow without end, and it plans
// every query as if the tables were empty.
import type { PGlite } from "@electric-sql/pglite";
import type { Session } from "./session.js";
import { INSTALL } from "./triggers.js";
import { compactFiles, IS_GIN, type Turns, vacuum } from "./vacuum.js";
import { WalMeter } from "./wal.js";

/** How soon after a client's transaction the next round begins. With no transactions there are no rounds. */
const ROUND_DELAY_MS = 1_000;
/** Clients wait while a command runs, so one that took a second is not repeated on that table for ten. */
const REST_FACTOR = 10;
/** Someone may be waiting for the space. */
const LONGEST_REST_MS = 15_000;
/**
 * Each step of a VACUUM begins with the rows that clients have changed since the last. If those alone fill a step, it
 * gets no further while they keep writing. So it is given up, and rests, after this many steps that followed a write.
 */
const MOST_STEPS_AFTER_WRITES = 16;
/** For changes that are too small to cause a checkpoint by their size. */
const CHECKPOINT_INTERVAL_MS = 60_000;

/**
 * Autovacuum's rules with higher thresholds, because each command makes every client plan its statements anew. Its
 * counters are lost in a crash, so a table that has outgrown its last measured size counts as changed too.
 * TOAST tables have their own counters, and are vacuumed by themselves. A table with a GIN index is not vacuumed on a
 * full disk: moving the index's pending entries cannot be done in steps, and may take more WAL than there is room for.
 */
const dueCommands = (isFirstRound: boolean) => `
  select command, c.oid::regclass::text as name
  from pg_class c,
    lateral (select greatest(c.reltuples, 0) as size) known,
    lateral (values
      (1, 'analyze', c.relkind = 'r' and c.relnamespace <> 'pg_catalog'::regnamespace and (
        pg_stat_get_mod_since_analyze(c.oid) > 1000 + 0.5 * size
        or ${isFirstRound} and pg_relation_size(c.oid) / 8192 > 10 + 1.2 * c.relpages)),
      (2, 'vacuum', (
        pg_stat_get_dead_tuples(c.oid) > 2000 + 0.2 * size
        or pg_stat_get_ins_since_vacuum(c.oid) > 2000 + 0.5 * size
        or age(c.relfrozenxid) > 200000000
      ) and (
        current_setting('intake.disk_full', true) is distinct from 'true'
        or not exists (select from pg_index join pg_class on oid = indexrelid where indrelid = c.oid and ${IS_GIN})))
    ) as commands (rank, command, due)
  where c.relkind in ('r', 't') and due
  order by rank`;

const DELETED_CHUNKS = "select pg_stat_get_tuples_deleted(to_regclass('intake.file_chunks'))::float8 as deleted";

/** Only a transaction that writes is given an id. So if this changes between two steps, a client has written. */
const NEXT_TRANSACTION = "select pg_snapshot_xmax(pg_current_snapshot())::text as id";

/** Vacuums, analyzes and checkpoints as clients' work calls for it. Returns a function that stops it. */
export function maintain(session: Session, onProblem: (message: string) => void): () => void {
  const restUntil = new Map<string, number>();
  let checkpoint = 0;
  let settledAt: number | undefined;
  /** The count of deleted chunks when files were last compacted. It is null while there is no such table. */
  let compactedAt: number | null = null;
  let busyMs = 0;
  let roundIsScheduled = false;
  let rounds = Promise.resolve();
  let checkpointIsScheduled = false;
  let stopped = false;
  let meter: WalMeter | undefined;

  /** Goes to the back of the line, does `work`, and bounds the WAL. Undefined once maintenance has been stopped. */
  async function takeTurn<Result>(work: (pglite: PGlite) => Promise<Result>): Promise<Result | undefined> {
    // Sockets are read only when the event loop turns.
    await new Promise(setImmediate);
    return session.borrow(async (pglite) => {
      if (stopped) return undefined;
      const start = performance.now();
      const result = await work(pglite);
      await pglite.query("select embedded.bound_wal()");
      busyMs += performance.now() - start;
      return result;
    });
  }

  async function query<Row>(text: string): Promise<Row[]> {
    return (await takeTurn((pglite) => pglite.query<Row>(text)))?.rows ?? [];
  }

  async function runInSteps(command: string, beforeEach?: string): Promise<boolean> {
    const nextTransactions = new Set<string | undefined>();
    async function step(pglite: PGlite) {
      nextTransactions.add((await pglite.query<{ id: string }>(NEXT_TRANSACTION)).rows[0]?.id);
      if (beforeEach) await pglite.query(beforeEach);
      return meter?.runOneStep(command);
    }
    while ((await takeTurn(step)) === false) if (nextTransactions.size > MOST_STEPS_AFTER_WRITES) return false;
    return true;
  }

  const turns: Turns = { query, runInSteps };

  /** False if that chore must still rest, or was given up. */
  async function unlessResting(name: string, chore: () => Promise<boolean>): Promise<boolean> {
    if (performance.now() < (restUntil.get(name) ?? 0)) return false;
    const before = busyMs;
    // The table may have been dropped since it was listed.
    const isDone = await chore().catch((error) => error.code === "42P01" || Promise.reject(error));
    const restMs = REST_FACTOR * (busyMs - before);
    // One that was given up takes its whole rest, because it would only be given up again while the writes go on.
    restUntil.set(name, performance.now() + (isDone ? Math.min(restMs, LONGEST_REST_MS) : restMs));
    return isDone;
  }

  /** False if something that is due must still rest. */
  async function tidyTables() {
    const done: boolean[] = [];
    const [files] = await query<{ deleted: number | null }>(DELETED_CHUNKS);
    if (files && files.deleted !== compactedAt) {
      done.push(await unlessResting("compact", () => compactFiles(turns)));
      if (done[0]) compactedAt = files.deleted;
    }
    for (const { command, name } of await query<{ command: string; name: string }>(
      dueCommands(settledAt === undefined),
    )) {
      const chore = () => (command === "vacuum" ? vacuum(turns, name) : runInSteps(`analyze ${name}`));
      done.push(await unlessResting(`${command} ${name}`, chore));
    }
    return done.every(Boolean);
  }

  async function takeCheckpoint() {
    checkpointIsScheduled = false;
    await query("checkpoint");
    checkpoint = await walPosition();
  }

  async function walPosition() {
    // Postgres publishes a session's counters only now and then, unless it is asked.
    const [row] = await query<{ position: number }>(
      "select (pg_current_wal_insert_lsn() - '0/0')::float8 as position, pg_stat_force_next_flush()",
    );
    return row?.position ?? 0;
  }

  async function install(pglite: PGlite) {
    await pglite.exec(`${INSTALL} select embedded.add_triggers()`);
    // Even reading writes WAL: the first reading of a new page marks its rows as committed, which copies the page.
    meter ??= new WalMeter(pglite, () => void takeTurn(async () => {}).catch(report));
  }

  async function round() {
    if (settledAt === undefined) await session.borrow(install);
    const position = await walPosition();
    if (position === settledAt) return;
    if (position > checkpoint && !checkpointIsScheduled) {
      checkpointIsScheduled = true;
      setTimeout(() => takeCheckpoint().catch(report), CHECKPOINT_INTERVAL_MS);
    }
    await query("select embedded.add_triggers()");
    if (await tidyTables()) settledAt = position;
    else scheduleRound();
  }

  function report(error: Error) {
    onProblem(`The embedded database's maintenance failed: ${error.message}`);
  }

  function scheduleRound() {
    if (roundIsScheduled) return;
    roundIsScheduled = true;
    setTimeout(() => {
      rounds = rounds.then(() => {
        roundIsScheduled = false;
        return round().catch(report);
      });
    }, ROUND_DELAY_MS);
  }

  session.onUsed = scheduleRound;
  rounds = round().catch(report);
  return () => {
    stopped = true;
  };
}
