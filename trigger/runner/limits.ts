import type { TaskManifest } from "@trigger.dev/core/v3";
import type { Manifest } from "./protocol.js";
import { queueOf, type Run } from "./run.js";

/** At most `total` runs hold it at once, and at most `perKey` with one concurrency key, or with none. */
export type Limit = { name: string; perKey?: number; total?: number };

/** The concurrency limits that a project declares, and what calls of `queues` have made of them. */
export class Limits {
  /** Both go by the queue's name. */
  readonly paused = new Set<string>();
  readonly overrides = new Map<string, { limit: number; at: Date }>();

  constructor(public manifest: Manifest) {}

  /** Each queue by its name, with the limit that the code gives it. A task that names none has one of its own. */
  get queues(): Map<string, number | undefined> {
    const { tasks, queues } = this.manifest;
    const ofTasks = tasks.map(({ id, queue }) => ({ ...queue, name: queue?.name ?? `task/${id}` }));
    return new Map([...ofTasks, ...queues].map(({ name, concurrencyLimit }) => [name, concurrencyLimit ?? undefined]));
  }

  /** The limits that a run must hold to execute: its task's own, the named ones and its queue's. */
  of(run: Run, task: TaskManifest): Limit[] {
    const names = run.options.concurrency ?? task.concurrency?.limits ?? [];
    const queueName = queueOf(run, task);
    const named = this.manifest.queues.find(({ name }) => name === queueName);
    const declared = named ?? (run.options.queue ? undefined : task.queue);
    const limits: Limit[] = [
      { ...task.concurrency?.inline, name: `task ${task.id}` },
      ...this.manifest.limits
        .filter(({ name }) => names.includes(name))
        .map((limit) => ({ ...limit, name: `limit ${limit.name}` })),
      {
        name: `queue ${queueName}`,
        perKey: this.overrides.get(queueName)?.limit ?? declared?.concurrencyLimit ?? undefined,
        total: this.paused.has(queueName) ? 0 : undefined,
      },
    ];
    return limits.filter(({ perKey, total }) => perKey !== undefined || total !== undefined);
  }
}
