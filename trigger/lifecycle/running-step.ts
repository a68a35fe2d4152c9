import { and, eq, inArray } from "drizzle-orm";
import type { Database, Transaction } from "../../db/connect.js";
import { startSideSteps } from "../../db/items/start-side-steps.js";
import { steps } from "../../db/ledger/schema/steps.js";
import type { Policy } from "../../db/policy.js";
import { policyOf } from "../../db/settings.js";
import { type Info, MAX_INPUT_BYTES, type StepSpec, storable } from "../../db/step-spec.js";
import { addChildren, type Child } from "../../db/steps/add-children.js";
import { type Holder, heldBy } from "../../db/steps/guards.js";
import { postponeWhileOffline } from "../../db/steps/postpone.js";
import { finishStep } from "../../db/steps/succeed.js";
import type { Transition } from "../../db/transition.js";
import { type Attempt, commitForRun } from "./attempt.js";
import { database } from "./connection.js";
import { outlastOutage } from "./outage.js";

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

const finishedBy = ({ stepId, runId, attempt }: Holder) =>
  and(
    eq(steps.id, stepId),
    eq(steps.runId, runId),
    eq(steps.attempts, attempt),
    inArray(steps.state, ["succeeded", "waiting_children"]),
  );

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
    return outlastOutage(this.#attempt.signal, async () => query(database()));
  }

  /** Commits writes of yours without finishing the step. */
  write(write: Write): Promise<boolean> {
    return this.#commit(async ({ tx }) => {
      if ((await tx.$count(steps, heldBy(this.#attempt.holder))) === 0) return false;
      await write(tx);
      return true;
    });
  }

  /** Adds children, which start at once. A repeated attempt adds none twice. */
  addChildren(children: Child[]): Promise<boolean> {
    this.#attempt.addsChildren = true;
    return this.#commit((t) => addChildren(t, this.#attempt.holder, children));
  }

  /** Commits your writes, the end of the step and the start of what follows it, all or nothing. */
  finish({ next, background = [], result, write }: Outcome = {}): Promise<boolean> {
    const outcome = { next, result: storable("The result", result, MAX_INPUT_BYTES) };
    const { holder } = this.#attempt;
    let mayHaveCommitted = false;
    return this.#settle(async (t) => {
      const step = await finishStep(t, heldBy(holder), outcome);
      // A connection can break after a commit and before its reply, and then this runs again.
      if (!step) return mayHaveCommitted && (await t.tx.$count(steps, finishedBy(holder))) > 0;
      await write?.(t.tx);
      await startSideSteps(t, step, Array.isArray(background) ? background : await background(t.tx));
      mayHaveCommitted = true;
      return true;
    });
  }

  /**
   * For a bulk step with a host that finds the machine offline: gives the attempt back, and holds all such steps for
   * `ms`. Return from `run` after it.
   */
  waitForConnection(ms: number): Promise<boolean> {
    if (!this.bulk || !this.#attempt.step.host)
      throw new TypeError("Only a bulk step with a host can wait for the connection.");
    return this.#settle((t) => postponeWhileOffline(t, this.#attempt.holder, ms));
  }

  #commit(body: (t: Transition) => Promise<boolean>): Promise<boolean> {
    return commitForRun(this.itemId, this.#attempt.signal, body);
  }

  async #settle(body: (t: Transition) => Promise<boolean>): Promise<boolean> {
    const held = await this.#commit(body);
    this.#attempt.isSettled = true;
    return held;
  }
}
