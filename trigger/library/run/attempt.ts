// One attempt of a run: how it reaches the ledger through an outage, and how it ends.
import { setTimeout as sleep } from "node:timers/promises";
import { locals, usage } from "@trigger.dev/core/v3";
import { metadata } from "@trigger.dev/sdk";
import { isDatabaseOutage, isDiskFull, isReadOnly } from "../../../db/connection/errors.js";
import { rolledBack } from "../../../db/connection/pool.js";
import { type Finish, finishStep } from "../../../db/ledger/functions/finish-step.js";
import { type Progress, recordProgress } from "../../../db/ledger/functions/record-progress.js";
import type { Step } from "../../../db/ledger/schema/steps.js";
import { MAX_INPUT_BYTES, type StepSpec, storable } from "../../../db/ledger/step-spec.js";
import { type Guard, unchanged } from "../../../db/ledger/transition.js";
import { storableMessage } from "../../../db/text.js";
import { type CommitOptions, commit } from "../commit.js";
import { afterCommit, connection } from "../connection.js";
import { NOTE_KEY, type Note } from "../engine/run-reports.js";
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
export async function outlastOutage<Result>(signal: AbortSignal, query: (isRepeat: boolean) => Promise<Result>) {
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
        if (isReadOnly(cause)) void connection().pool.close();
      }
      await sleep(pauseMs, undefined, { signal });
    }
  } finally {
    clearTimeout(timer);
    resumeClock();
  }
}

/**
 * Where an attempt stands. It moves along these arrows, and may skip states.
 *
 *     working → threw → failing → failed
 *        ↓        ↓
 *    finishing  retrying
 *        ↓
 *     finished
 */
export type AttemptState =
  /** With `failedFinish`, a `finish` was never committed, so the run's work is not done even if it returns. */
  | { is: "working"; failedFinish?: { reason: unknown } }
  /** A `finish` is being committed, with all that the run had triggered until then. If it fails, the run works on. */
  | { is: "finishing" }
  | { is: "finished" }
  /** An error has reached a hook, and nothing has been decided. */
  | { is: "threw" }
  /** The step goes on. With `inMs`, that is in this run, after so long. */
  | { is: "retrying"; inMs?: number }
  /** No attempt follows, which `onFailure` is to record. */
  | { is: "failing"; verdict: Failing }
  | { is: "failed" };

/** A step that the run has triggered, and the id of the application's transaction if it did so in one. */
type Triggered = { step: StepSpec; background: boolean; transactionId?: string };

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
  readonly #triggered: Promise<Triggered | undefined>[] = [];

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
  async follow(making: Promise<Triggered>): Promise<void> {
    this.#triggered.push(making.catch(() => undefined));
    await making;
  }

  /** Adds what the run has triggered. One foreground step is its successor; several are its children, and must all finish. */
  async #withTriggered({ next, background = [], result }: Finish, findUndone = rolledBack): Promise<Finish> {
    const noted = (await Promise.all(this.#triggered)).flatMap((one) => one ?? []);
    const undone = await findUndone(
      connection().pool,
      noted.flatMap(({ transactionId }) => transactionId ?? []),
    );
    const all = noted.filter(({ transactionId }) => !transactionId || !undone.includes(transactionId));
    const keyed = new Map(all.map((one, index) => [`${one.step.task}:${one.step.plain?.key ?? index}`, one]));
    const children = [...keyed].flatMap(([key, one]) => (one.background ? [] : { key, step: one.step }));
    const beside = [...keyed.values()].flatMap((one) => (one.background ? one.step : []));
    const foreground = next || children.length > 1 ? { next, children } : { next: children[0]?.step };
    return { ...foreground, background: [...background, ...beside], result };
  }

  /** Ends the step's own work, together with `write`. False if the run has lost its step. */
  finish(outcome: Finish, write?: CommitOptions<{ is: string }>["write"]): Promise<boolean> {
    return this.#write(async (isRepeat) => {
      const move = (from: AttemptState["is"], to: AttemptState) => {
        if (this.state.is === from) this.state = to;
      };
      move("working", { is: "finishing" });
      const { is, reading } = await this.#withTriggered(outcome)
        .then((whole) => commit(finishStep, { guard: this.guard, ...whole }, { write }))
        .catch((reason: unknown) => {
          move("finishing", { is: "working", failedFinish: { reason } });
          throw reason;
        });
      move("finishing", { is: "finished" });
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
      const message = storableMessage(`Its return value was not kept as its result. ${Object(err).message}`);
      // If the database is away, so is the finish, which says so.
      await this.record({ warnings: [{ reason: "result_not_kept", message }] }).catch(() => {});
    }
    await this.finish({ result }).catch(async (err: unknown) => {
      log.warn({ err, ...this.ids }, "A step's success could not be recorded. The sweep will do it.");
      // With the database away, nothing tells of a rollback. Losing the success would be worse.
      this.#leaveNote({
        outcome: await this.#withTriggered({ result }, (...asked) => rolledBack(...asked).catch(() => [])),
      });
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
