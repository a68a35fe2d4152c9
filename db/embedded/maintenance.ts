// PGlite has no autovacuum and no checkpointer. Left alone, its tables and its WAL grow without end, and it plans
// every query as if the tables were empty.
import type { Session } from "./session.js";

/** How soon after a client's transaction the next round begins. With no transactions there are no rounds. */
const ROUND_DELAY_MS = 1_000;
/** Clients wait while a command runs, so one that took a second is not repeated on that table for ten. */
const REST_FACTOR = 10;
/** Both bound the WAL that a start after a crash must replay. */
const CHECKPOINT_BYTES = 32 * 1024 * 1024;
const CHECKPOINT_INTERVAL_MS = 60_000;

/**
 * Autovacuum's rules with higher thresholds, because each command makes every client plan its statements anew. Its
 * counters are lost in a crash, so a table that has outgrown its last measured size counts as changed too.
 * TOAST tables have their own counters, and are vacuumed by themselves.
 */
const DUE_COMMANDS = `
  select format(command, c.oid::regclass) as command
  from pg_class c,
    lateral (select greatest(c.reltuples, 0) as size) known,
    lateral (values
      (1, 'analyze %s', c.relkind = 'r' and c.relnamespace <> 'pg_catalog'::regnamespace and (
        pg_stat_get_mod_since_analyze(c.oid) > 1000 + 0.5 * size
        or $1 and pg_relation_size(c.oid) / 8192 > 10 + 1.2 * c.relpages)),
      (2, 'vacuum (process_toast false) %s',
        pg_stat_get_dead_tuples(c.oid) > 2000 + 0.2 * size
        or pg_stat_get_ins_since_vacuum(c.oid) > 2000 + 0.2 * size
        or age(c.relfrozenxid) > 200000000)
    ) as commands (rank, command, due)
  where c.relkind in ('r', 't') and due
  order by rank`;

/** Vacuums, analyzes and checkpoints as clients' work calls for it. Returns a function that stops it. */
export function maintain(session: Session, onProblem: (message: string) => void): () => void {
  const restUntil = new Map<string, number>();
  let checkpoint: number | undefined;
  let settledAt: number | undefined;
  let roundIsScheduled = false;
  let rounds = Promise.resolve();
  let nextCheckpoint: NodeJS.Timeout | undefined;
  let stopped = false;

  // Each statement goes to the back of the line, so clients get a turn between any two.
  const query = <Row>(text: string, parameters: unknown[] = []) =>
    session.borrow(async (pglite) => (stopped ? [] : (await pglite.query<Row>(text, parameters)).rows));

  async function walPosition() {
    // Postgres publishes a session's counters only now and then, unless it is asked.
    const [row] = await query<{ position: number }>(
      "select (pg_current_wal_insert_lsn() - '0/0')::float8 as position, pg_stat_force_next_flush()",
    );
    return row?.position ?? 0;
  }

  /** False if a command that is due must still rest. */
  async function tidyTables() {
    let finished = true;
    for (const { command } of await query<{ command: string }>(DUE_COMMANDS, [settledAt === undefined])) {
      if (performance.now() < (restUntil.get(command) ?? 0)) {
        finished = false;
        continue;
      }
      // Sockets are read only when the event loop turns.
      await new Promise(setImmediate);
      await session.borrow(async (pglite) => {
        const start = performance.now();
        // The table may have been dropped since it was listed.
        if (!stopped) await pglite.exec(command).catch((error) => error.code === "42P01" || Promise.reject(error));
        restUntil.set(command, performance.now() + REST_FACTOR * (performance.now() - start));
      });
    }
    return finished;
  }

  async function takeCheckpoint() {
    clearTimeout(nextCheckpoint);
    nextCheckpoint = undefined;
    await query("checkpoint");
    checkpoint = await walPosition();
  }

  async function round() {
    const position = await walPosition();
    if (position === settledAt) return;
    checkpoint ??= position;
    if (position - checkpoint >= CHECKPOINT_BYTES) await takeCheckpoint();
    else if (position > checkpoint)
      nextCheckpoint ??= setTimeout(() => takeCheckpoint().catch(report), CHECKPOINT_INTERVAL_MS);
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
