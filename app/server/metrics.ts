import { Counter, Gauge, Histogram, Registry } from "prom-client";
import { type AttemptEnd, listAttemptEnds } from "../../db/content/reports/attempts.js";
import { readClock } from "../../db/content/reports/clock.js";
import { countByStatus } from "../../db/content/reports/counts.js";
import { countByReason } from "../../db/content/reports/failures.js";
import { database, log, REASONS } from "../../trigger/index.js";
import type { DatabaseWatch } from "./database-watch.js";
import { healthIn } from "./health.js";

const PAGE = 2000;
/** An event is dated before it commits, so it can turn up among older ones. No transaction lasts this long. */
const LATE_MS = 60_000;

/**
 * Prometheus metrics. They are read from the ledger at each scrape, so they cover the work of every process.
 * Counters start with the server.
 */
export class Metrics {
  readonly #registry = new Registry();
  readonly #startedAt = performance.now();
  readonly #of = createMetrics(this.#registry);
  /** Events from this time on may still turn up. `#counted` holds those of them that have. */
  #openFrom: Date | undefined;
  #counted = new Set<number>();
  #refreshing: Promise<void> | undefined;

  readonly contentType = this.#registry.contentType;

  readonly #tasks = new Set<string>();

  readonly #watch: DatabaseWatch;

  constructor(watch: DatabaseWatch, taskIds: string[] = []) {
    this.#watch = watch;
    for (const task of taskIds) this.#startCounters(task);
  }

  /** Prometheus sees no increase in a series that begins at 1, so an alert would miss the first failure. */
  #startCounters(task: string): void {
    if (this.#tasks.has(task)) return;
    this.#tasks.add(task);
    for (const reason of REASONS) this.#of.failures.inc({ task, reason }, 0);
    for (const outcome of ["succeeded", "retry_scheduled", "failed"]) this.#of.attempts.inc({ task, outcome }, 0);
  }

  /** Never fails: with the database down it gives the counters as they last were, and says so. */
  async scrape(): Promise<string> {
    this.#refreshing ??= this.#refresh().finally(() => {
      this.#refreshing = undefined;
    });
    await this.#refreshing;
    return this.#registry.metrics();
  }

  async #refresh(): Promise<void> {
    try {
      await this.#watch.during(() => this.#readGauges());
      await this.#watch.during(() => this.#countEvents());
      this.#of.databaseUp.set(1);
    } catch (err) {
      log.warn({ err }, "The metrics could not be read from the database.");
      this.#of.databaseUp.set(0);
    }
  }

  async #readGauges(): Promise<void> {
    const of = this.#of;
    for (const [status, items] of Object.entries(await countByStatus(database(), {}))) of.items.set({ status }, items);
    const reasons = await countByReason(database(), {});
    of.failedItems.reset();
    for (const { reason, items } of reasons) of.failedItems.set({ reason }, items);

    const health = await healthIn({});
    of.oldestWaiting.set(health.oldestWaitingSeconds ?? 0);
    of.lastSweep.set(health.lastSweepAt ? Date.parse(health.lastSweepAt) / 1000 : 0);
    of.diskFull.set(Number(health.diskFull));
    of.engineUp.set(Number(health.reachable));
    of.pickingUpWork.set(Number(health.pickingUpWork));
    of.heldSteps.reset();
    of.nextTry.reset();
    for (const { dependency, steps, until } of health.holds) {
      of.heldSteps.set({ dependency }, steps);
      of.nextTry.set({ dependency }, Date.parse(until) / 1000);
    }
    of.owed.reset();
    for (const { name, owed } of health.observers) of.owed.set({ observer: name }, owed);
  }

  async #countEvents(): Promise<void> {
    const now = await readClock(database());
    const from = this.#openFrom ?? new Date(now.getTime() + this.#startedAt - performance.now());
    const openFrom = new Date(Math.max(from.getTime(), now.getTime() - LATE_MS));
    const stillOpen = new Set<number>();
    for (let after: { at: Date; seq: number } | undefined = { at: from, seq: 0 }; after; ) {
      const page: AttemptEnd[] = await listAttemptEnds(database(), after, PAGE);
      for (const event of page) {
        if (!this.#counted.has(event.seq)) this.#count(event);
        this.#counted.add(event.seq);
        if (event.at >= openFrom) stillOpen.add(event.seq);
      }
      after = page[PAGE - 1];
    }
    this.#openFrom = openFrom;
    this.#counted = stillOpen;
  }

  #count({ type, task, reason, durationMs }: AttemptEnd): void {
    this.#startCounters(task);
    if (type === "failed") this.#of.failures.inc({ task, reason: reason ?? "unknown" });
    // A step that was closed while it waited had no attempt under way.
    if (durationMs === null) return;
    this.#of.attempts.inc({ task, outcome: type });
    this.#of.duration.observe({ task }, durationMs / 1000);
  }
}

function createMetrics(registry: Registry) {
  const named = (name: string, help: string, ...labelNames: string[]) => ({
    name: `intake_${name}`,
    help,
    labelNames,
    registers: [registry],
  });
  return {
    databaseUp: new Gauge(
      named("database_up", "Whether the database answered this scrape. If not, the other values are the last known."),
    ),
    diskFull: new Gauge(named("disk_full", "Whether new data is refused, because the database's disk has no room.")),
    engineUp: new Gauge(named("engine_up", "Whether the engine answers and takes steps.")),
    pickingUpWork: new Gauge(named("engine_picking_up_work", "Whether steps that are ready get started.")),
    items: new Gauge(named("items", "Items by status.", "status")),
    failedItems: new Gauge(named("failed_items", "Items that are failed now and not dismissed, by reason.", "reason")),
    attempts: new Counter(
      named("attempts_total", "Attempts by task and outcome: succeeded, retry_scheduled or failed.", "task", "outcome"),
    ),
    failures: new Counter(named("failures_total", "Steps that failed for good, by task and reason.", "task", "reason")),
    duration: new Histogram({
      ...named(
        "step_duration_seconds",
        "How long attempts took. A parent's includes the wait for its children.",
        "task",
      ),
      buckets: [0.01, 0.05, 0.25, 1, 5, 15, 60, 300, 1800],
    }),
    oldestWaiting: new Gauge(
      named("oldest_waiting_step_age_seconds", "How long the oldest step that could run has waited."),
    ),
    heldSteps: new Gauge(named("held_steps", "Bulk steps that wait for a dependency that is down.", "dependency")),
    nextTry: new Gauge(named("hold_next_try_timestamp_seconds", "When a held dependency is next tried.", "dependency")),
    lastSweep: new Gauge(named("last_sweep_timestamp_seconds", "When the last sweep ended, or 0.")),
    owed: new Gauge(named("observer_events_owed", "Events that an observer has yet to get.", "observer")),
  };
}
