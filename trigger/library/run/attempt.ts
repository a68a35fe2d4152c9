// One attempt of a run: how it takes its step, how it reaches the ledger through an outage, and how it ends.
import { setTimeout as sleep } from "node:timers/promises";
import { locals, usage } from "@trigger.dev/core/v3";
import { AbortTaskRunError, metadata } from "@trigger.dev/sdk";
import { isDatabaseOutage, isDiskFull, isReadOnly } from "../../../db/connection/errors.js";
import { type Finish, finishStep } from "../../../db/ledger/functions/finish-step.js";
import { type Enrolment, enrolRun, PLAIN_TRIGGER } from "../../../db/ledger/functions/plain-steps.js";
import { type Progress, recordProgress } from "../../../db/ledger/functions/record-progress.js";
import { type AttemptRequest, startAttempt } from "../../../db/ledger/functions/start-attempt.js";
import { type Step, stepFromJson } from "../../../db/ledger/schema/steps.js";
import { warningsOf } from "../../../db/ledger/settings.js";
import { MAX_INPUT_BYTES, type StepSpec, storable } from "../../../db/ledger/step-spec.js";
import { type Guard, unchanged } from "../../../db/ledger/transition.js";
import { storableMessage } from "../../../db/text.js";
import { type CommitOptions, commit } from "../commit.js";
import { afterCommit, connection, database } from "../connection.js";
import { NOTE_KEY, type Note, silentEndOf } from "../engine/run-reports.js";
import { StepError } from "../failures.js";
import { log, logWarning } from "../log.js";
import { oneAProcess } from "../process-state.js";
import { judge, recordVerdict } from "./endings.js";
import { tellFailure, tellSuccess } from "./outages.js";
import {
  decide,
  type Ending,
  type Failing,
  holdFor,
  isDatabaseFault,
  type Judged,
  type LiveRun,
  type Verdict,
} from "./verdict.js";

const OUTAGE_PATIENCE_MS = 30_000;
/** A call that has taken this long is waiting for the database. */
const SLOW_CALL_MS = 1000;

/**
 * Runs a query that is safe to repeat, through a lost connection or a full disk for up to 30 s, so that a blip loses no
 * work. It never begins one once `signal` has aborted.
 */
async function outlastOutage<Result>(signal: AbortSignal, query: (isRepeat: boolean) => Promise<Result>) {
  // On one machine, a database that is stopped must not run out a task's `maxDuration`. Trigger.dev bills by that clock.
  let resumeClock = () => {};
  const pauseClock = () => void usage.pauseAsync(() => new Promise<void>((resolve) => (resumeClock = resolve)));
  const timer = connection().engine?.id.kind === "embedded" ? setTimeout(pauseClock, SLOW_CALL_MS) : undefined;

  try {
    let deadline: number | undefined;
    for (let pauseMs = 50; ; pauseMs = Math.min(pauseMs * 2, 1000)) {
      signal.throwIfAborted();
      try {
        return await query(deadline !== undefined);
      } catch (cause) {
        deadline ??= performance.now() + OUTAGE_PATIENCE_MS;
        if (!isDatabaseOutage(cause) && !isDiskFull(cause)) throw cause;
        if (performance.now() > deadline) {
          throw isDiskFull(cause)
            ? new StepError("disk_full", "The database's disk was full.", { cause })
            : new StepError("database_unavailable", "The database did not answer.", { cause });
        }
        // After a failover, only a new connection reaches the new primary.
        if (isReadOnly(cause)) void database().$client.close();
      }
      await sleep(pauseMs, undefined, { signal });
    }
  } finally {
    clearTimeout(timer);
    resumeClock();
  }
}

/**
 * Where an attempt stands. It only moves down this list, and may skip states.
 *
 *     working → threw → failing → failed
 *        ↓        ↓
 *     finished  retrying
 */
export type AttemptState =
  /** With `failedFinish`, a `finish` was never committed, so the run's work is not done even if it returns. */
  | { is: "working"; failedFinish?: { reason: unknown } }
  | { is: "finished" }
  /** An error has reached a hook, and nothing has been decided. */
  | { is: "threw" }
  /** The step goes on. With `inMs`, that is in this run, after so long. */
  | { is: "retrying"; inMs?: number }
  /** No attempt follows, which `onFailure` is to record. */
  | { is: "failing"; verdict: Failing }
  | { is: "failed" };

/** The attempt that this run has been given, passed from `onStartAttempt` to `run` and to the other hooks. */
export class Attempt {
  state: AttemptState = { is: "working" };
  readonly guard: Guard;
  /** For the log. */
  readonly ids: { itemId: string; stepId: string; runId: string | null; attempt: number; task: string };
  /** The results of `once` that are stored, or on their way. */
  readonly memo: Map<string, Promise<unknown>>;
  #lastWrite: Promise<unknown> = Promise.resolve();
  readonly #unfinished = new Set<Promise<unknown>>();
  readonly #triggered: Promise<{ step: StepSpec; background: boolean } | undefined>[] = [];

  constructor(
    readonly step: Step,
    readonly signal: AbortSignal,
  ) {
    this.guard = unchanged(step);
    this.ids = { itemId: step.itemId, stepId: step.id, runId: step.runId, attempt: step.attempts, task: step.task };
    this.memo = new Map(Object.entries(step.memo ?? {}).map(([key, boxed]) => [key, Promise.resolve(boxed)]));
  }

  query<Result>(query: () => Promise<Result>): Promise<Result> {
    return outlastOutage(this.signal, query);
  }

  /** A query that comes after the attempt's earlier writes, whether or not the run has awaited them. */
  #write<Result>(write: (isRepeat: boolean) => Promise<Result>): Promise<Result> {
    const writing = this.#lastWrite.then(() => outlastOutage(this.signal, write));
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

  /** False if the run has lost its step. */
  record(progress: Progress, write?: CommitOptions<boolean>["write"]): Promise<boolean> {
    return this.#write(async () => {
      const isHeld = await commit(recordProgress, { guard: this.guard, ...progress }, { write });
      for (const warning of (isHeld && progress.warnings) || []) logWarning(this.step, warning);
      return isHeld;
    });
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

  /** Adds what the run has triggered. One foreground step is its successor; several are its children, and must all finish. */
  async #withTriggered({ next, background = [], result }: Finish): Promise<Finish> {
    const all = (await Promise.all(this.#triggered)).flatMap((one) => one ?? []);
    const keyed = new Map(all.map((one, index) => [`${one.step.task}:${one.step.plain?.key ?? index}`, one]));
    const children = [...keyed].flatMap(([key, one]) => (one.background ? [] : { key, step: one.step }));
    const beside = [...keyed.values()].flatMap((one) => (one.background ? one.step : []));
    const foreground = next || children.length > 1 ? { next, children } : { next: children[0]?.step };
    return { ...foreground, background: [...background, ...beside], result };
  }

  /** Ends the step's own work, together with `write`. False if the run has lost its step. */
  finish(outcome: Finish, write?: CommitOptions<{ is: string }>["write"]): Promise<boolean> {
    return this.#write(async (isRepeat) => {
      const args = { guard: this.guard, ...(await this.#withTriggered(outcome)) };
      const { is, reading } = await commit(finishStep, args, { write }).catch((reason: unknown) => {
        if (this.state.is === "working") this.state = { is: "working", failedFinish: { reason } };
        throw reason;
      });
      if (this.state.is === "working") this.state = { is: "finished" };
      if (reading) await afterCommit("close a circuit breaker", tellSuccess(this.step, reading), SLOW_CALL_MS);
      // A connection can break after a commit and before its reply.
      return is === "finished" || (isRepeat && is === "finished_before");
    });
  }

  /** The run has returned and left its step open. A run may return what it likes, so a result that is too large is left out. */
  async succeed(output: unknown): Promise<void> {
    let result: unknown;
    try {
      result = storable("The run's return value", output, MAX_INPUT_BYTES);
    } catch (err) {
      log.warn({ err, ...this.ids }, "A run's return value was not stored as its step's result.");
    }
    await this.finish({ result }).catch(async (err: unknown) => {
      log.warn({ err, ...this.ids }, "A step's success could not be recorded. The sweep will do it.");
      this.#leaveNote({ outcome: await this.#withTriggered({ result }) });
      this.state = { is: "finished" };
    });
  }

  /** Decides what follows an error. It commits a retry, and leaves a failure to `failForGood`. */
  async retryOrStop(cause: Judged, run: LiveRun): Promise<void> {
    const { step } = this;
    const ending: Ending = { is: "threw", cause, run };
    let verdict: Verdict | undefined;
    try {
      // The database has just been tried for half a minute.
      if (isDatabaseFault(cause)) throw new Error(cause.message);
      this.state = await this.#write(async () => {
        verdict ??= await judge(step, ending);
        if (verdict.action === "fail") return { is: "failing", verdict };
        const inMs = await recordVerdict(step, verdict);
        return {
          is: "retrying",
          inMs: verdict.inNewRun || inMs === undefined ? undefined : Math.max(1, Math.ceil(inMs)),
        };
      });
    } catch (err) {
      log.warn(
        { err, ...this.ids },
        "An attempt's failure could not be recorded. The next attempt or the sweep will do it.",
      );
      verdict ??= decide(step, ending);
      this.#leaveFailure(cause, verdict);
      // The next attempt of this run reads the note, and so needs no sweep.
      const backoffMs =
        verdict.action === "retry" && run.mayGoOn && !this.signal.aborted ? verdict.backoffMs : undefined;
      const inMs = backoffMs && Math.max(backoffMs, cause.requestedWaitMs ?? 0);
      this.state = verdict.action === "fail" ? { is: "failed" } : { is: "retrying", inMs };
    }
  }

  /** Gives the attempt back, if a breaker excuses this failure. Otherwise it changes nothing, and resolves to `undefined`. */
  hold(cause: Judged): Promise<boolean | undefined> {
    return this.#write(async () => {
      const heldBy = await tellFailure(this.step, { is: "threw", cause });
      if (!heldBy) return undefined;
      const isHeld = (await recordVerdict(this.step, holdFor(this.step, cause, heldBy))) !== undefined;
      this.state = { is: "retrying" };
      return isHeld;
    });
  }

  /** Records the failure that has been decided, if one has. */
  async failForGood(): Promise<void> {
    if (this.state.is !== "failing") return;
    const { verdict } = this.state;
    await this.#write(() => recordVerdict(this.step, verdict)).catch((err: unknown) => {
      log.warn({ err, ...this.ids }, "A step's failure could not be recorded. The sweep will do it.");
      this.#leaveFailure(verdict.cause, verdict);
    });
    this.state = { is: "failed" };
  }

  /** The sweep decides anew from the note, so it must say if something other than the budget has ruled out a retry. */
  #leaveFailure(cause: Judged, verdict: Verdict): void {
    this.#leaveNote({ failure: { ...cause, permanent: verdict.action === "fail" && verdict.why === "non_retryable" } });
  }

  /** Leaves an outcome that the ledger could not be told with the engine, for the next attempt or the sweep. */
  #leaveNote(outcome: Pick<Note, "failure" | "outcome">): void {
    try {
      metadata.set(NOTE_KEY, JSON.stringify({ stepId: this.step.id, attempt: this.step.attempts, ...outcome }));
    } catch (err) {
      log.warn({ err, ...this.ids }, "An attempt's outcome could not be left in its run's metadata.");
    }
  }
}

export const ATTEMPT = oneAProcess("attempt", locals.create<Attempt | undefined>("intake.attempt"));

export const RUN_REFUSED = "This run does not hold its step, so it has done nothing.";

/** `step` is the step that the run was dispatched for, or else how to make it one. */
export type RunToStart = Omit<AttemptRequest, "stepId" | "dispatchId"> & {
  step: Pick<AttemptRequest, "stepId" | "dispatchId"> | Enrolment;
  /** The run's, in which its last attempt may have left a note. */
  metadata?: Record<string, unknown>;
};

async function askForStep(run: RunToStart): Promise<Step | undefined> {
  const { step: which, metadata: notes, ...request } = run;
  const outcome = await ("stepId" in which
    ? commit(startAttempt, { ...request, ...which })
    : commit(enrolRun, { ...request, ...which }));
  if (outcome.is === "no_step") return undefined;
  if (outcome.is === "refused") throw new AbortTaskRunError(RUN_REFUSED);
  const step = stepFromJson(outcome.step);
  if ("warning" in outcome && outcome.warning)
    logWarning(step, { reason: PLAIN_TRIGGER, message: String(outcome.warning) });
  if (outcome.is === "started") {
    if (run.silentEnd) logWarning(step, run.silentEnd);
    return step;
  }

  const silentEnd = step.state === "running" ? silentEndOf(step, notes) : undefined;
  const verdict = await judge(step, silentEnd ? { is: "died", cause: silentEnd } : { is: "due" });
  if (verdict.action === "retry" && !verdict.refundAttempt)
    return askForStep({ ...run, reviewed: unchanged(step), silentEnd });
  await recordVerdict(step, verdict);
  throw new AbortTaskRunError(RUN_REFUSED);
}

/**
 * Starts an attempt. Aborts a run that must not go on. A run gets no step if one of its item's steps awaits it, or if it
 * is background work on an item that does not exist.
 */
export async function takeStep(run: RunToStart, signal: AbortSignal): Promise<Attempt | undefined> {
  const step = await outlastOutage(signal, () => askForStep(run));
  if (!step) return undefined;
  const attempt = new Attempt(step, signal);

  const warnings = (step.attempts === 1 ? warningsOf(step) : []).map((message) => ({
    reason: "bad_setting",
    message: storableMessage(message),
  }));
  if (warnings.length > 0) await attempt.record({ warnings });
  return attempt;
}
