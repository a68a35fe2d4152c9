// Imported, so that a test's fake timers do not stop the engine.
import { clearTimeout, setTimeout } from "node:timers";

const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

export type Alarm = {
  time: number;
  /** After a `wait` a run goes on. A `ttl` and a token's `timeout` give up on something that could still happen. */
  kind: "wait" | "ttl" | "timeout";
  ring(): void;
};

/** The time of one root run and its descendants. It is the wall clock, until a test moves it ahead. */
export class Clock {
  aheadMs = 0;
  readonly #timers = new Map<Alarm, NodeJS.Timeout | undefined>();

  /** With `holdsTimeouts`, a token's timeout rings only when a test rings it. */
  constructor(readonly holdsTimeouts = false) {}

  now(): number {
    return Date.now() + this.aheadMs;
  }

  /** Earliest first. */
  get alarms(): Alarm[] {
    return [...this.#timers.keys()].sort((a, b) => a.time - b.time);
  }

  /** Calls `ring` at `time` and never before. Returns a function that calls it off. */
  set(time: number, kind: Alarm["kind"], ring: () => void): () => void {
    const clear = () => {
      clearTimeout(this.#timers.get(alarm));
      this.#timers.delete(alarm);
    };
    const alarm: Alarm = {
      time,
      kind,
      ring() {
        clear();
        ring();
      },
    };
    this.#arm(alarm);
    return clear;
  }

  skip(ms: number): void {
    this.aheadMs += Math.max(0, ms);
    for (const alarm of this.#timers.keys()) this.#arm(alarm);
  }

  clearAll(): void {
    for (const timer of this.#timers.values()) clearTimeout(timer);
    this.#timers.clear();
  }

  /** A bare setTimeout can fire a millisecond early, and fires at once when asked for more than 24 days. */
  #arm(alarm: Alarm): void {
    clearTimeout(this.#timers.get(alarm));
    const check = () => (this.now() < alarm.time ? this.#arm(alarm) : alarm.ring());
    const waitMs = Math.max(0, Math.min(alarm.time - this.now(), LONGEST_TIMEOUT_MS));
    this.#timers.set(alarm, alarm.kind === "timeout" && this.holdsTimeouts ? undefined : setTimeout(check, waitMs));
  }
}
