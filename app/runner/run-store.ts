import type { RunStatus } from "@trigger.dev/core/v3";
import { durationMs } from "./duration.js";
import type { Run, Trigger } from "./run.js";

/** Long enough for any sweep to learn how a run ended, and bounded so that memory stays flat. */
const KEEP_ENDED_MS = 15 * 60_000;
const MOST_ENDED = 5_000;

const FREES_ITS_KEY: RunStatus[] = ["FAILED", "CRASHED", "SYSTEM_FAILURE", "TIMED_OUT", "EXPIRED"];

const keyOf = ({ taskId, options }: Trigger) =>
  options.idempotencyKey && JSON.stringify([taskId, options.idempotencyKey]);

/** Every live run and the recently ended ones, by id and by idempotency key. */
export class RunStore {
  added = 0;
  readonly #byId = new Map<string, Run>();
  readonly #byKey = new Map<string, { run: Run; expiresAt: number }>();
  /** In the order in which they ended. */
  readonly #ended = new Set<Run>();

  get(id: string): Run | undefined {
    return this.#byId.get(id);
  }

  all(): Iterable<Run> {
    return this.#byId.values();
  }

  /** The run that this trigger repeats, if its idempotency key still holds. */
  repeatedBy(trigger: Trigger): Run | undefined {
    const key = keyOf(trigger);
    const held = key ? this.#byKey.get(key) : undefined;
    return held && Date.now() < held.expiresAt && !FREES_ITS_KEY.includes(held.run.status) ? held.run : undefined;
  }

  add(run: Run): void {
    const key = keyOf(run);
    const expiresAt = run.createdAt + (durationMs("idempotencyKeyTTL", run.options.idempotencyKeyTTL) ?? Infinity);
    if (key) this.#byKey.set(key, { run, expiresAt });
    this.#byId.set(run.id, run);
    this.added++;
  }

  noteEnded(run: Run): void {
    this.#ended.add(run);
    for (const oldest of this.#ended) {
      if (this.#ended.size <= MOST_ENDED && Date.now() - (oldest.finishedAt ?? 0) < KEEP_ENDED_MS) return;
      this.#forget(oldest);
    }
  }

  #forget(run: Run): void {
    const key = keyOf(run);
    if (key && this.#byKey.get(key)?.run === run) this.#byKey.delete(key);
    this.#byId.delete(run.id);
    this.#ended.delete(run);
  }
}
