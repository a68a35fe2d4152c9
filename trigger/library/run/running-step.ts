import { locals, parsePacket, stringifyIO } from "@trigger.dev/core/v3";
import { AbortTaskRunError } from "@trigger.dev/sdk";
import type { Database, Transaction } from "../../../db/connection/connect.js";
import type { DriverTransaction } from "../../../db/connection/pool.js";
import type { Child } from "../../../db/ledger/functions/record-progress.js";
import { startSideSteps } from "../../../db/ledger/functions/start-over.js";
import type { Policy } from "../../../db/ledger/policy.js";
import { policyOf } from "../../../db/ledger/settings.js";
import {
  type Info,
  MAX_INPUT_BYTES,
  MAX_PAYLOAD_BYTES,
  type StepSpec,
  storable,
} from "../../../db/ledger/step-spec.js";
import { cleanText } from "../../../db/text.js";
import { commit } from "../commit.js";
import { database, drizzleIn } from "../database.js";
import { type Reason, StepError } from "../failures.js";
import { ATTEMPT, type Attempt } from "./attempt.js";
import { causeOf } from "./verdict.js";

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

/** A result of `once` as it is stored: in the SDK's own encoding, or as plain JSON. */
type Memo = { packet: string } | { value: unknown };

async function toMemo(name: string, value: unknown): Promise<Memo> {
  // In an object, so that `undefined` and a string are results like any other.
  const { data } = await stringifyIO({ value });
  const problem =
    typeof data !== "string"
      ? "cannot be serialised"
      : Buffer.byteLength(data) > MAX_PAYLOAD_BYTES
        ? "is too large"
        : undefined;
  if (!problem) return { packet: String(data) };
  // Another attempt would pay for the work again, and fare no better.
  throw new AbortTaskRunError(`The result of once("${name}") ${problem}. Store it yourself, and return its id.`);
}

async function fromMemo(memo: Memo): Promise<unknown> {
  return ("packet" in memo ? await parsePacket({ data: memo.packet, dataType: "application/super+json" }) : memo).value;
}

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
    return this.#attempt.record({}, (isHeld, tx) => {
      // The wait for the item's lock may have outlasted the run.
      this.#attempt.signal.throwIfAborted();
      return isHeld && write(drizzleIn(tx));
    });
  }

  /** Adds a warning to the item's history, in words fit for users. */
  warn(reason: Reason, message: string): Promise<boolean> {
    const { error: _, ...warning } = causeOf(new StepError(reason, message));
    return this.#attempt.record({ warnings: [warning] });
  }

  /**
   * Does `work` and stores its result, which may be whatever a payload may. Later attempts, and a Retry or requeue, get that result
   * without doing the work. A crash between the work and the storing does repeat it. A run that has lost its step is
   * aborted.
   *
   * @example
   * const summary = await step.once("summary", () => askModel(text));
   */
  async once<Result>(key: string, work: () => Result | Promise<Result>): Promise<Result> {
    const { memo } = this.#attempt;
    const name = cleanText(key);
    const doAndStore = async () => {
      const stored = await toMemo(name, await work());
      if (await this.#attempt.record({ memo: { [name]: stored } })) return stored;
      throw new AbortTaskRunError("This run has lost its step.");
    };
    const known = memo.get(name) ?? doAndStore();
    memo.set(name, known);
    try {
      return (await fromMemo((await known) as Memo)) as Result;
    } catch (error) {
      memo.delete(name);
      throw error;
    }
  }

  /** Adds children, which start at once. A repeated attempt adds none twice. */
  addChildren(children: Child[]): Promise<boolean> {
    const keyed = children.map((child) => ({ ...child, key: cleanText(child.key) }));
    return this.#attempt.record({ children: keyed });
  }

  /** Commits your writes, the end of the step and the start of what follows it, all or nothing. */
  finish({ next, background, result, write }: Outcome = {}): Promise<boolean> {
    const choose = typeof background === "function" ? background : undefined;
    const writeWithIt = async ({ is }: { is: string }, own: DriverTransaction) => {
      this.#attempt.signal.throwIfAborted();
      if (is !== "finished") return;
      const tx = drizzleIn(own);
      await write?.(tx);
      const specs = (await choose?.(tx)) ?? [];
      if (specs.length > 0)
        await commit(startSideSteps, { itemId: this.itemId, specs, bulk: this.bulk, info: this.info }, { tx });
    };
    const given = Array.isArray(background) ? background : [];
    const outcome = { next, background: given, result: storable("The result", result, MAX_INPUT_BYTES) };
    return this.#attempt.finish(outcome, (write ?? choose) && writeWithIt);
  }

  /**
   * For a bulk step with a host that finds the machine offline: gives the attempt back, and holds all such steps for
   * `ms`. Return from `run` after it. Once the task's patience is over, it throws a passing error instead.
   */
  waitForConnection(ms: number): Promise<boolean> {
    if (!this.bulk || !this.#attempt.step.host)
      throw new TypeError("Only a bulk step with a host can wait for the connection.");
    const offline = new StepError("offline", "This machine seems to have lost its connection.");
    const { error: _, ...cause } = causeOf(offline);
    return this.#attempt.hold({ ...cause, requestedWaitMs: ms }).then((isHeld) => isHeld ?? Promise.reject(offline));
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
