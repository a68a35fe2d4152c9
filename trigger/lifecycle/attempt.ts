// One attempt of a run: how it takes its step, and how it reaches the ledger through an outage.
import { setTimeout as sleep } from "node:timers/promises";
import { usage } from "@trigger.dev/core/v3";
import { locals, metadata } from "@trigger.dev/sdk";
import { isDatabaseOutage, isDiskFull, isReadOnly, LedgerMismatchError } from "../../db/errors.js";
import { engineMismatch } from "../../db/ledger/engine-id.js";
import { failStep } from "../../db/ledger/functions/fail-step.js";
import { recordProgress } from "../../db/ledger/functions/record-progress.js";
import { type AttemptRequest, startAttempt } from "../../db/ledger/functions/start-attempt.js";
import { type Step, stepFromJson } from "../../db/ledger/schema/steps.js";
import { warningsOf } from "../../db/ledger/settings.js";
import { type Guard, type Holder, heldBy, unchanged } from "../../db/ledger/transition.js";
import { storableMessage } from "../../db/text.js";
import { commit } from "./commit.js";
import { connection, database } from "./connection.js";
import { StepError } from "./failures.js";
import { log } from "./log.js";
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
  /** An error may reach `catchError`, `onFailure` or both, and is logged once. */
  isLogged = false;
  /** The results of `once` that are stored, or on their way. */
  readonly memo: Map<string, Promise<unknown>>;
  #lastWrite: Promise<unknown> = Promise.resolve();
  readonly #unfinished = new Set<Promise<unknown>>();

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

  /** Leaves an outcome that the ledger could not be told with the engine, for the next attempt or the sweep. */
  leaveNote(outcome: Pick<Note, "failure" | "result">): void {
    try {
      metadata.set(NOTE_KEY, JSON.stringify({ stepId: this.step.id, attempt: this.step.attempts, ...outcome }));
    } catch (err) {
      log.warn({ err, ...this.holder }, "An attempt's outcome could not be left in its run's metadata.");
    }
  }
}

export const ATTEMPT = locals.create<Attempt | undefined>("intake.attempt");

type Run = Omit<AttemptRequest, "engine">;

async function askForStep(run: Run): Promise<Step | undefined> {
  const engine = connection().engine?.id;
  const outcome = await commit(startAttempt, { ...run, engine });
  if (outcome.is === "refused") return undefined;
  if (outcome.is === "other_engine") throw new LedgerMismatchError(engine && engineMismatch(outcome.engine, engine));
  const step = stepFromJson(outcome.step);
  if (outcome.is === "started") return step;

  const { silentEnd, stop } = reviewAttempts(step, step.state === "running" ? metadata.current() : undefined);
  if (!stop) return askForStep({ ...run, reviewed: unchanged(step), silentEnd });
  await commit(failStep, { guard: unchanged(step), ...stop });
  return undefined;
}

/** Starts an attempt. Resolves to `undefined` for a run that must not go on. */
export async function takeStep(run: Run, signal: AbortSignal): Promise<Attempt | undefined> {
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
