import { setTimeout as sleep } from "node:timers/promises";
import { taskContext, waitUntil } from "@trigger.dev/core/v3";

/** An observer's 10 s, and a moment to record the delivery. */
const LONGEST_MS = 12_000;
/** Left of `maxDuration`, because a run that timed out would not be retried. */
const MARGIN_MS = 3000;

/**
 * Trigger.dev ends a worker's process as soon as its attempt is over, which would cut off a slow observer every time.
 * This keeps the attempt open for `work`, after its hooks. Outside a run it does nothing.
 */
export function keepWorkerFor(work: Promise<unknown>): void {
  const { ctx } = taskContext;
  if (!ctx) return;
  const deadline = ctx.attempt.startedAt.getTime() + (ctx.run.maxDuration ?? Infinity) * 1000 - MARGIN_MS;
  const patienceMs = () => Math.max(0, Math.min(LONGEST_MS, deadline - Date.now()));
  waitUntil.register({
    requiresResolving: () => true,
    promise: () => Promise.race([work, sleep(patienceMs(), undefined, { ref: false })]),
  });
}
