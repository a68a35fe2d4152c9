import { durationMs, endOf } from "./duration.js";
import { keyName, type Run } from "./run.js";

const keyOf = ({ taskId, options }: Run) => keyName(taskId, options.debounce?.key);

/** The delayed runs that a trigger with the same debounce key puts off, in place of making a run of its own. */
export class Debounces {
  readonly #byKey = new Map<string | undefined, Run>();

  /** The earlier run that `run` is merged into, and its new time. If there is none, `run` takes the key. */
  merge(run: Run): { earlier: Run; until: number } | undefined {
    if (!run.options.debounce) return undefined;
    const { delay, maxDelay, mode } = run.options.debounce;
    const earlier = this.#byKey.get(keyOf(run));
    const until = endOf("debounce.delay", delay, (earlier ?? run).clock.now());
    const mostMs = durationMs("debounce.maxDelay", maxDelay) ?? Infinity;
    if (earlier?.status !== "DELAYED" || until > earlier.createdAt + mostMs) {
      this.#byKey.set(keyOf(run), run);
      return undefined;
    }
    if (mode === "trailing") {
      const { payload, metadata, tags, machine } = run;
      const { maxAttempts, maxDuration } = run.options;
      const options = { ...earlier.options, maxAttempts, maxDuration };
      Object.assign(earlier, { payload, metadata, tags, machine, options });
    }
    return { earlier, until: Math.max(until, earlier.delayedUntil ?? 0) };
  }

  forget(run: Run): void {
    if (this.#byKey.get(keyOf(run)) === run) this.#byKey.delete(keyOf(run));
  }
}
