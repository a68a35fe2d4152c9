import type { TaskManifest } from "@trigger.dev/core/v3";
import type { Manifest } from "./protocol.js";
import { queueOf, type Run } from "./run.js";

/** At most `total` runs hold it at once, and at most `perKey` with one concurrency key, or with none. */
export type Limit = { name: string; perKey?: number; total?: number };

/** The concurrency limits that a run must hold to execute: its task's own, the named ones and its queue's. */
export function limitsOf(run: Run, task: TaskManifest, manifest: Manifest): Limit[] {
  const names = run.options.concurrency ?? task.concurrency?.limits ?? [];
  const queue = manifest.queues.find(({ name }) => name === queueOf(run, task));
  const limits: Limit[] = [
    { ...task.concurrency?.inline, name: `task ${task.id}` },
    ...manifest.limits
      .filter(({ name }) => names.includes(name))
      .map((limit) => ({ ...limit, name: `limit ${limit.name}` })),
    {
      name: `queue ${queueOf(run, task)}`,
      perKey: (queue ?? (run.options.queue ? undefined : task.queue))?.concurrencyLimit ?? undefined,
    },
  ];
  return limits.filter(({ perKey, total }) => perKey !== undefined || total !== undefined);
}
