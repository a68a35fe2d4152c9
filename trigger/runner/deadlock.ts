import { type Capacity, hasProcess, mostProcesses } from "./machines.js";
import type { RunQueue } from "./queue.js";
import type { Run } from "./run.js";
import type { Wait } from "./waits.js";

/** A run that will expire this soon ends its deadlock by itself, as it would on Trigger.dev. */
const EXPIRES_SOON_MS = 10 * 60_000;

/**
 * The queued runs that can never start, because the runs that hold their slots or all the processes wait for them.
 * Each comes with an explanation. Those of the latest wait, which closed the circle, are first.
 */
export function findDeadlocks(waits: Map<Run, Wait[]>, queue: RunQueue, capacity: Capacity): Map<Run, string> {
  const awaitedBy = (run: Run) => waits.get(run)?.flatMap(({ runs }) => runs) ?? [];
  let stuck = [...waits.keys()].reverse();

  function obstacleTo(run: Run): string | undefined {
    if (!queue.has(run) || (run.expiresAt ?? Infinity) - run.clock.now() <= EXPIRES_SOON_MS) return undefined;
    const limit = queue.limitFilledBy(stuck, run);
    if (limit) return `every slot of ${limit.name}. Give the two tasks separate limits, or raise this one.`;
    if (hasProcess(capacity, [], stuck, run)) return undefined;
    return `the ${mostProcesses(capacity)} processes that the runner may have. Give it more workers.`;
  }

  // Every waiting run is taken to be stuck, and then those that need nothing from a stuck run are let go.
  for (let before = Infinity; stuck.length < before; ) {
    before = stuck.length;
    stuck = stuck.filter((run) => awaitedBy(run).some((other) => stuck.includes(other) || obstacleTo(other)));
  }

  const deadlocks = new Map<Run, string>();
  for (const parent of stuck) {
    for (const run of awaitedBy(parent)) {
      const obstacle = obstacleTo(run);
      const cause = `"${parent.taskId}" waits for "${run.taskId}", which cannot start, because waiting runs hold`;
      if (obstacle) deadlocks.set(run, `Deadlock: ${cause} ${obstacle}`);
    }
  }
  return deadlocks;
}
