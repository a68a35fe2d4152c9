import { AbortTaskRunError, locals } from "@trigger.dev/sdk";
import type { Database, Transaction } from "../../../db/connection/connect.js";
import { finishStep } from "../../../db/ledger/functions/finish-step.js";
import { addChildren, type Child, recordProgress } from "../../../db/ledger/functions/record-progress.js";
import { scheduleRetry } from "../../../db/ledger/functions/schedule-retry.js";
import { startSideSteps } from "../../../db/ledger/functions/start-over.js";
import type { Policy } from "../../../db/ledger/policy.js";
import { policyOf } from "../../../db/ledger/settings.js";
import { type Info, MAX_INPUT_BYTES, type StepSpec, storable } from "../../../db/ledger/step-spec.js";
import { cleanText } from "../../../db/text.js";
import { commit, commitAndWrite, type Within } from "../commit.js";
import { database } from "../connection.js";
import { type Reason, StepError } from "../failures.js";
import { ATTEMPT, type Attempt } from "./attempt.js";
import { causeOf, outageOf } from "./verdict.js";

/** Your own queries, in the ledger's transaction. Use only `tx`, and no network: it holds a lock and may run again. */
export type Write = (tx: Transaction) => Promise<unknown>;

export type Outcome = {
  /** The successor. It starts once the step's children are done. With none, a root step completes its item. */
  next?: StepSpec;
  /** Steps that start now and never change the item's status. A function chooses them under the item's lock. */
  background?: StepSpec[] | ((tx: Transaction) => Promise<StepSpec[]>);
  /** JSON of up to 128 KB, kept on the step. A parent's successor can read its children's. */
  result?: unknown;
  write?: Write;
};

/** The step that a run holds. Each write resolves to false, and writes nothing, if the run has lost it. */
export class RunningStep<Input> {
  readonly id: string;
  readonly itemId: string;
  /** Counted by the ledger, from 1. */
  readonly attempt: number;
  readonly policy: Policy;
  readonly info: Info;
  readonly background: boolean;
  readonly bulk: boolean;
  /** The step that this one succeeds, or stands in for. Its children are read with `listChildren`. */
  readonly predecessorId: string | null;
  /** The failed step that a Retry or a requeue made this one from. */
  readonly requeuedFrom: string | null;
  readonly #attempt: Attempt;

  constructor(
    attempt: Attempt,
    readonly input: Input,
  ) {
    const { step } = attempt;
    this.id = step.id;
    this.itemId = step.itemId;
    this.attempt = step.attempts;
    this.policy = policyOf(step);
    this.info = step.info;
    this.background = step.role !== "foreground";
    this.bulk = step.bulk;
    this.predecessorId = step.predecessorId;
    this.requeuedFrom = step.requeuedFrom;
    this.#attempt = attempt;
  }

  /** Runs a query that is safe to repeat, through a lost connection for up to 30 s. */
  query<Result>(query: (db: Database) => PromiseLike<Result>): Promise<Result> {
    return this.#attempt.query(async () => query(database()));
  }

  /** Commits writes of yours without finishing the step. */
  write(write: Write): Promise<boolean> {
    const { guard, signal } = this.#attempt;
    return this.#attempt.write(() =>
      commitAndWrite(recordProgress, { guard }, (isHeld, tx) => {
        // The wait for the item's lock may have outlasted the run.
        signal.throwIfAborted();
        return isHeld && write(tx);
      }),
    );
  }

  /** Adds a warning to the item's history, in words fit for users. */
  warn(reason: Reason, message: string): Promise<boolean> {
    const { error: _, ...warning } = causeOf(new StepError(reason, message));
    return this.#attempt.write(() => commit(recordProgress, { guard: this.#attempt.guard, warnings: [warning] }));
  }

  /**
   * Does `work` and stores its result, JSON of up to 128 KB. Later attempts, and a Retry or requeue, get that result
   * without doing the work. A crash between the work and the storing does repeat it. A run that has lost its step is
   * aborted.
   *
   * @example
   * const summary = await step.once("summary", () => askModel(text));
   */
  async once<Result>(key: string, work: () => Result | Promise<Result>): Promise<Result> {
    const { memo, guard } = this.#attempt;
    const name = cleanText(key);
    const doAndStore = async () => {
      // In an object, so that `undefined` is a result too.
      const stored = storable(`The result of once("${name}")`, { value: await work() }, MAX_INPUT_BYTES);
      if (await this.#attempt.write(() => commit(recordProgress, { guard, memo: { [name]: stored } }))) return stored;
      throw new AbortTaskRunError("This run has lost its step.");
    };
    const known = memo.get(name) ?? doAndStore();
    memo.set(name, known);
    try {
      return ((await known) as { value: Result }).value;
    } catch (error) {
      memo.delete(name);
      throw error;
    }
  }

  /** Adds children, which start at once. A repeated attempt adds none twice. */
  addChildren(children: Child[]): Promise<boolean> {
    const keyed = children.map((child) => ({ ...child, key: cleanText(child.key) }));
    return this.#attempt.write(() => commit(addChildren, { guard: this.#attempt.guard, children: keyed }));
  }

  /** Commits your writes, the end of the step and the start of what follows it, all or nothing. */
  finish({ next, background, result, write }: Outcome = {}): Promise<boolean> {
    const { guard, signal } = this.#attempt;
    const choose = typeof background === "function" ? background : undefined;
    const own = { guard, result: storable("The result", result, MAX_INPUT_BYTES) };
    const writeWithIt = async (outcome: string, tx: Transaction, within: Within) => {
      signal.throwIfAborted();
      if (outcome !== "finished") return;
      await write?.(tx);
      const steps = (await choose?.(tx)) ?? [];
      if (steps.length > 0)
        await within(startSideSteps, { itemId: this.itemId, steps, bulk: this.bulk, info: this.info });
    };

    return this.#attempt.write(async (isRepeat) => {
      const sequel = await this.#attempt.sequel({ next, background: Array.isArray(background) ? background : [] });
      const finishing = commitAndWrite(finishStep, { ...own, ...sequel }, (write ?? choose) && writeWithIt);
      const outcome = await finishing.catch((reason: unknown) => {
        this.#attempt.failedFinish = { reason };
        throw reason;
      });
      this.#attempt.isSettled = true;
      // A connection can break after a commit and before its reply.
      return outcome === "finished" || (isRepeat && outcome === "finished_before");
    });
  }

  /**
   * For a bulk step with a host that finds the machine offline: gives the attempt back, and holds all such steps for
   * `ms`. Return from `run` after it. Once the task's patience is over, it throws a passing error instead.
   */
  waitForConnection(ms: number): Promise<boolean> {
    const { guard, step } = this.#attempt;
    if (!this.bulk || !step.host) throw new TypeError("Only a bulk step with a host can wait for the connection.");
    const offline = new StepError("offline", "This machine seems to have lost its connection.");
    const { error: _, ...cause } = causeOf(offline);
    const outage = { ...outageOf(step), mayRepeat: true, offlineForMs: ms };

    return this.#attempt.write(async () => {
      const outcome = await commit(scheduleRetry, { guard, cause, outage });
      if (outcome.is === "not_retried") throw offline;
      this.#attempt.isSettled = true;
      return outcome.is === "held";
    });
  }
}

/**
 * Inside the run of any item task: the step that it holds.
 *
 * @example
 * const summary = await currentStep().once("summary", () => askModel(text));
 */
export function currentStep(): RunningStep<unknown> {
  const attempt = locals.get(ATTEMPT);
  if (!attempt) {
    throw new TypeError(
      "currentStep() works only in the run of a task that spreads itemFailureHooks, and that no step of its item awaits.",
    );
  }
  return new RunningStep(attempt, attempt.step.input);
}
