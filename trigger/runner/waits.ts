import type { CompletedWaitpoint, IOPacket } from "@trigger.dev/core/v3";
import type { Clock } from "./clock.js";
import { endOf } from "./duration.js";
import { hasEnded, type Run } from "./run.js";
import { createKey, type Key, newId, Store } from "./store.js";

/** A token, or the end of a `wait.for` or `wait.until`. */
export type Waitpoint = {
  id: string;
  type: "MANUAL" | "DATETIME";
  key?: Key;
  clock: Clock;
  tags: string[];
  /** Ends the token's callback URL, which needs no API key. */
  secret: string;
  createdAt: number;
  dueAt?: number;
  completedAt?: number;
  output?: IOPacket;
  isTimedOut: boolean;
  clearAlarm?: () => void;
};

export type Batch = {
  id: string;
  key?: Key;
  runCount: number;
  /** By the item's index. It is empty until the items have arrived. */
  runIds: string[];
  parentRunId?: string;
  resumeParentOnCompletion?: boolean;
  createdAt: number;
};

/**
 * What an attempt stands still for: a waitpoint, the end of one run, or the end of a batch's runs.
 * A subscriber has `seenAt`, and goes on as soon as its run has changed since then.
 */
export type Wait = { id: string; runs: Run[]; waitpoint?: Waitpoint; seenAt?: number };

type NewWaitpoint = {
  due?: string | Date;
  idempotencyKey?: string;
  idempotencyKeyTTL?: string;
  tags?: string | string[];
};

export class Waitpoints {
  /** A token may be completed long before a run waits for it, so only their number is bounded. */
  readonly store = new Store<Waitpoint>({ most: 5_000 });

  constructor(readonly onCompleted: () => void) {}

  create(type: Waitpoint["type"], clock: Clock, options: NewWaitpoint): { waitpoint: Waitpoint; isCached: boolean } {
    const cached = this.store.withKey(options.idempotencyKey);
    if (cached) return { waitpoint: cached, isCached: true };

    const dueAt = options.due === undefined ? undefined : endOf("timeout", options.due, clock.now());
    const waitpoint: Waitpoint = {
      id: newId("waitpoint"),
      type,
      key: createKey(options.idempotencyKey, options.idempotencyKeyTTL, clock),
      clock,
      tags: [options.tags ?? []].flat(),
      secret: newId("secret"),
      createdAt: clock.now(),
      dueAt,
      isTimedOut: false,
    };
    this.store.add(waitpoint);
    if (dueAt !== undefined) {
      waitpoint.clearAlarm =
        type === "MANUAL"
          ? clock.set(dueAt, "timeout", () => this.#timeOut(waitpoint, dueAt))
          : clock.set(dueAt, "wait", () => this.complete(waitpoint));
    }
    return { waitpoint, isCached: false };
  }

  /** The first completion stands. */
  complete(waitpoint: Waitpoint, output?: IOPacket): void {
    if (waitpoint.completedAt !== undefined) return;
    waitpoint.completedAt = waitpoint.clock.now();
    waitpoint.output = output;
    waitpoint.clearAlarm?.();
    this.store.retire(waitpoint);
    this.onCompleted();
  }

  #timeOut(token: Waitpoint, dueAt: number): void {
    token.isTimedOut = true;
    const message = `Waitpoint timed out at ${new Date(dueAt).toISOString()}`;
    this.complete(token, asJson({ code: "TRIGGER_WAITPOINT_TIMEOUT", message }));
  }
}

const asJson = (value: unknown): IOPacket => ({ data: JSON.stringify(value), dataType: "application/json" });

export const isOver = ({ runs, waitpoint, seenAt = Infinity }: Wait) =>
  waitpoint ? waitpoint.completedAt !== undefined : runs.every((run) => hasEnded(run) || run.updatedAt > seenAt);

/** A wait that is over, as core's runtime manager takes it. */
export function outcomeOf({ id, runs, waitpoint, seenAt }: Wait): CompletedWaitpoint[] {
  if (seenAt !== undefined) return [];
  const idsOf = (id: string) => ({ id, friendlyId: id });
  const outcome = (completedAt = 0, output: IOPacket | undefined, outputIsError: boolean) => ({
    ...idsOf(id),
    completedAt: new Date(completedAt),
    output: output?.data,
    outputType: output?.dataType,
    outputIsError,
  });
  if (waitpoint) {
    return [{ type: waitpoint.type, ...outcome(waitpoint.completedAt, waitpoint.output, waitpoint.isTimedOut) }];
  }
  return runs.map((run, index) => ({
    type: "RUN",
    index,
    completedByTaskRun: { ...idsOf(run.id), batch: id === run.id ? undefined : idsOf(id) },
    ...outcome(run.finishedAt, run.error ? asJson(run.error) : run.output, run.error !== undefined),
  }));
}
