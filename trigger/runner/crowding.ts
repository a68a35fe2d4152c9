// Each worker compiles the tasks' code for itself and fills the processor's caches with its own data. So while the
// cores are all busy, more workers than cores finish less. They are needed only when some wait, or when one takes long.
import { cpus } from "node:os";
import { performance } from "node:perf_hooks";
import { clearTimeout, setTimeout } from "node:timers";

/** An attempt that has lasted longer, such as a scan's, keeps no other from starting. */
const SHORT_MS = 250;
/** A task whose last attempt waited longer than this needs little CPU, so its attempts do not count against the cores. */
const LONG_WAIT_MS = 100;
const SAMPLE_MS = 100;
/** With more of the machine's time unused than this, the workers are waiting for something. */
const SPARE_SHARE = 0.2;

/** The processors' time so far, in milliseconds. */
export type CpuTimes = { idle: number; all: number };

function readCpuTimes(): CpuTimes {
  const times = cpus().map(({ times }) => times);
  return {
    idle: times.reduce((sum, { idle }) => sum + idle, 0),
    all: times.flatMap(Object.values).reduce((sum, ms) => sum + ms, 0),
  };
}

/** Keeps the short attempts to one a core, for as long as the machine has no time to spare. */
export class Crowding {
  /** The attempt that each busy worker is running. */
  readonly #attempts = new Map<object, { task: string; began: number }>();
  readonly #tasksThatWait = new Set<string>();
  #sampling?: NodeJS.Timeout;
  #spareUntil = 0;

  /** `onRoom` is called soon after `room` has found none, and then there may be some. */
  constructor(
    readonly cores: number,
    readonly onRoom: () => void,
    readonly readTimes = readCpuTimes,
  ) {}

  began(worker: object, task: string): void {
    this.#attempts.set(worker, { task, began: performance.now() });
  }

  ended(worker: object, waitedMs: number): void {
    const attempt = this.#attempts.get(worker);
    if (!attempt) return;
    this.#attempts.delete(worker);
    if (waitedMs > LONG_WAIT_MS) this.#tasksThatWait.add(attempt.task);
    else this.#tasksThatWait.delete(attempt.task);
  }

  /** How many more attempts may begin now. */
  room(): number {
    const now = performance.now();
    const short = [...this.#attempts.values()].filter(
      ({ task, began }) => now - began < SHORT_MS && !this.#tasksThatWait.has(task),
    ).length;
    if (short >= this.cores) this.#sample();
    return now < this.#spareUntil ? Infinity : Math.max(0, this.cores - short);
  }

  stop(): void {
    clearTimeout(this.#sampling);
  }

  #sample(): void {
    if (this.#sampling) return;
    const before = this.readTimes();
    this.#sampling = setTimeout(() => {
      const after = this.readTimes();
      const hasSpare = after.idle - before.idle >= SPARE_SHARE * (after.all - before.all);
      this.#spareUntil = hasSpare ? performance.now() + 2 * SAMPLE_MS : 0;
      this.#sampling = undefined;
      this.onRoom();
    }, SAMPLE_MS);
  }
}
