// One attempt of a run: how it takes its step, and how it reaches the ledger through an outage.
import { setTimeout as sleep } from "node:timers/promises";
import { usage } from "@trigger.dev/core/v3";
import { AbortTaskRunError, locals, metadata } from "@trigger.dev/sdk";
import { isDatabaseOutage, isDiskFull, isReadOnly, LedgerMismatchError } from "../../../db/connection/errors.js";
import { engineMismatch } from "../../../db/ledger/engine-id.js";
import { failStep } from "../../../db/ledger/functions/fail-step.js";
import type { Finish } from "../../../db/ledger/functions/finish-step.js";
import { type Enrolment, enrolRun } from "../../../db/ledger/functions/plain-steps.js";
import { recordProgress } from "../../../db/ledger/functions/record-progress.js";
import { type AttemptRequest, startAttempt } from "../../../db/ledger/functions/start-attempt.js";
import { type Step, stepFromJson } from "../../../db/ledger/schema/steps.js";
import { warningsOf } from "../../../db/ledger/settings.js";
import type { StepSpec } from "../../../db/ledger/step-spec.js";
import { type Guard, type Holder, heldBy, unchanged } from "../../../db/ledger/transition.js";
import { storableMessage } from "../../../db/text.js";
import { commit } from "../commit.js";
import { connection, database } from "../connection.js";
import { StepError } from "../failures.js";
import { log } from "../log.js";
import { oneAProcess } from "../process-state.js";
import { NOTE_KEY, type Note, reviewAttempts } from "./verdict.js";

const OUTAGE_PATIENCE_MS = 30_000;
/** A call that has taken this long is waiting for the database. */
const SLOW_CALL_MS = 1000;

/** Repeats `query` through a lost connection or a full disk for up to 30 s, so that a blip loses no work. */
async function outlastOutage<Result>(signal: AbortSignal, query: (isRepeat: boolean) => Promise<Result>) {
  let deadline: number | undefined;
  for (let pauseMs = 50; ; pauseMs = Math.min(pauseMs * 2, 1000)) {
    signal.throwIfAborted();
    try {
      return await query(deadline !== undefined);
    } catch (error) {
      deadline ??= performance.now() + OUTAGE_PATIENCE_MS;
      if (!isDatabaseOutage(error) && !isDiskFull(error)) throw error;
      if (performance.now() > deadline)
        throw isDiskFull(error) ? new StepError("disk_full", "The database's disk was full.", { cause: error }) : error;
      // After a failover, only a new connection reaches the new primary.
      if (isReadOnly(error)) void database().$client.close();
    }
    await sleep(pauseMs, undefined, { signal });
  }
}

/** On one machine, a database that is stopped must not run out a task's `maxDuration`. Trigger.dev bills by that clock. */
function offTheClock<Result>(call: Promise<Result>): Promise<Result> {
  if (connection().engine?.id.kind !== "embedded") return call;
  const timer = setTimeout(() => void usage.pauseAsync(() => Promise.allSettled([call])), SLOW_CALL_MS);
  return call.finally(() => clearTimeout(timer));
}

/** The attempt that this run has been given, passed from `onStartAttempt` to `run` and to the other hooks. */
export class Attempt {
  readonly holder: Holder;
  readonly guard: Guard;
  /** Its outcome has been decided, so no later hook may decide another. */
  isSettled = false;
  /** It failed, and its step has not: another attempt is to come. */
  goesOn = false;
  /** The delay that the ledger has recorded, if this run is to make the next attempt. */
  retryInMs: number | undefined;
  /** An error has reached `catchError`, `onFailure` or both. */
  hasThrown = false;
  /** A `finish` was never committed, so the run's work is not done, even if it returns. */
  failedFinish: { reason: unknown } | undefined;
  /** The results of `once` that are stored, or on their way. */
  readonly memo: Map<string, Promise<unknown>>;
  #lastWrite: Promise<unknown> = Promise.resolve();
  readonly #unfinished = new Set<Promise<unknown>>();
  readonly #triggered: Promise<{ step: StepSpec; background: boolean } | undefined>[] = [];

  constructor(
    readonly step: Step,
    readonly signal: AbortSignal,
  ) {
    this.holder = { itemId: step.itemId, stepId: step.id, runId: String(step.runId), attempt: step.attempts };
    this.guard = heldBy(this.holder);
    this.memo = new Map(Object.entries(step.memo ?? {}).map(([key, boxed]) => [key, Promise.resolve(boxed)]));
  }

  /** Runs something that is safe to repeat, through an outage, and never once the run's signal has aborted. */
  query<Result>(query: (isRepeat: boolean) => Promise<Result>): Promise<Result> {
    return offTheClock(outlastOutage(this.signal, query)).catch((cause: unknown) => {
      if (!isDatabaseOutage(cause)) throw cause;
      throw new StepError("database_unavailable", "The database did not answer.", { cause });
    });
  }

  /** The same, after the attempt's earlier writes, whether or not the run has awaited them. */
  write<Result>(write: (isRepeat: boolean) => Promise<Result>): Promise<Result> {
    const writing = this.#lastWrite.then(() => this.query(write));
    this.#lastWrite = writing.catch(() => {});
    // The run gets a promise that nothing else handles, so that a failure which it ignores is not lost.
    const given: Promise<Result> = writing.finally(() => this.#unfinished.delete(given));
    this.#unfinished.add(given);
    return given;
  }

  /** Waits for the writes that the run did not await. Returns the first of them that failed. */
  async finishWrites(): Promise<PromiseRejectedResult | undefined> {
    if (this.#unfinished.size === 0) return undefined;
    const outcomes = await Promise.allSettled(this.#unfinished);
    // One write's `then` may have begun another.
    const later = await this.finishWrites();
    return outcomes.find((outcome) => outcome.status === "rejected") ?? later;
  }

  /** Notes a step that the run has triggered. Only the run's success stores it, so no later attempt triggers it twice. */
  async follow(making: Promise<StepSpec>, { background }: { background: boolean }): Promise<void> {
    this.#triggered.push(
      making.then(
        (step) => ({ step, background }),
        () => undefined,
      ),
    );
    await making;
  }

  /** All that follows the step. One foreground step is its successor; several are its children, and must all finish. */
  async sequel({ next, background = [] }: Finish = {}): Promise<Finish> {
    const all = (await Promise.all(this.#triggered)).flatMap((one) => one ?? []);
    const keyed = new Map(all.map((one, index) => [`${one.step.task}:${one.step.plain?.key ?? index}`, one]));
    const children = [...keyed].flatMap(([key, one]) => (one.background ? [] : { key, step: one.step }));
    const beside = [...keyed.values()].flatMap((one) => (one.background ? one.step : []));
    const foreground = next || children.length > 1 ? { next, children } : { next: children[0]?.step };
    return { ...foreground, background: [...background, ...beside] };
  }

  /** Leaves an outcome that the ledger could not be told with the engine, for the next attempt or the sweep. */
  leaveNote(outcome: Pick<Note, "failure" | "outcome">): void {
    try {
      metadata.set(NOTE_KEY, JSON.stringify({ stepId: this.step.id, attempt: this.step.attempts, ...outcome }));
    } catch (err) {
      log.warn({ err, ...this.holder }, "An attempt's outcome could not be left in its run's metadata.");
    }
  }
}

export const ATTEMPT = oneAProcess("attempt", locals.create<Attempt | undefined>("intake.attempt"));

export const RUN_REFUSED = "This run does not hold its step, so it has done nothing.";

/** `step` is the id of the step that the run was dispatched for, or else how to make it one. */
export type RunToStart = Omit<AttemptRequest, "engine" | "stepId"> & { step: string | Enrolment };

async function askForStep(run: RunToStart): Promise<Step | undefined> {
  const engine = connection().engine?.id;
  const { step: which, ...request } = { ...run, engine };
  const outcome = await (typeof which === "string"
    ? commit(startAttempt, { ...request, stepId: which })
    : commit(enrolRun, { ...request, ...which }));
  if (outcome.is === "no_step") return undefined;
  if (outcome.is === "refused") throw new AbortTaskRunError(RUN_REFUSED);
  if (outcome.is === "other_engine") throw new LedgerMismatchError(engine && engineMismatch(outcome.engine, engine));
  const step = stepFromJson(outcome.step);
  if (outcome.is === "started") return step;

  const { silentEnd, stop } = reviewAttempts(step, step.state === "running" ? metadata.current() : undefined);
  if (!stop) return askForStep({ ...run, reviewed: unchanged(step), silentEnd });
  await commit(failStep, { guard: unchanged(step), ...stop });
  throw new AbortTaskRunError(RUN_REFUSED);
}

/**
 * Starts an attempt. Aborts a run that must not go on. A run gets no step if one of its item's steps awaits it, or if it
 * is background work on an item that does not exist.
 */
export async function takeStep(run: RunToStart, signal: AbortSignal): Promise<Attempt | undefined> {
  const step = await offTheClock(outlastOutage(signal, () => askForStep(run)));
  if (!step) return undefined;
  const attempt = new Attempt(step, signal);

  const warnings = (step.attempts === 1 ? warningsOf(step) : []).map((message) => ({
    reason: "bad_setting",
    message: storableMessage(message),
  }));
  if (warnings.length > 0) await attempt.write(() => commit(recordProgress, { guard: attempt.guard, warnings }));
  return attempt;
}
