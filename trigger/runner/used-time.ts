/** The runner looks several times a second. In a longer gap it was itself stopped, as in a laptop's sleep. */
const LONGEST_GAP_MS = 1_000;
/** Heartbeats do not all take equally long to arrive. */
const JITTER_MS = 100;

/**
 * The time that counts against an attempt's `maxDuration`: what the worker's usage clock reports, which leaves out
 * waits, but no more than the runner saw pass, which leaves out the time when both were stopped.
 */
export class UsedTime {
  /** Up to the last heartbeat. */
  usedMs = 0;
  /** Since the last heartbeat, as of the last look. */
  silentMs = 0;
  #reportedMs = 0;
  #lookedAt = performance.now();

  look(): void {
    const now = performance.now();
    this.silentMs += Math.min(now - this.#lookedAt, LONGEST_GAP_MS);
    this.#lookedAt = now;
  }

  heartbeat(reportedMs: number): void {
    this.look();
    this.usedMs += Math.max(0, Math.min(reportedMs - this.#reportedMs, this.silentMs + JITTER_MS));
    this.#reportedMs = reportedMs;
    this.silentMs = 0;
  }
}
