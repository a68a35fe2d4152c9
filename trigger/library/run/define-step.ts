import { locals } from "@trigger.dev/core/v3";
import { z } from "zod/v4";
import { DEFAULT_POLICY, MAX_BACKOFF_MS, type Policy, policySchema } from "../../../db/ledger/policy.js";
import { ALL_TASKS } from "../../../db/ledger/settings.js";
import { MAX_INPUT_BYTES, type StepSpec, storable } from "../../../db/ledger/step-spec.js";
import { StepError } from "../failures.js";
import { ownObservers } from "../observers/observers.js";
import { oneAProcess } from "../process-state.js";
import { ATTEMPT } from "./attempt.js";
import { type EnqueueOptions, enqueuedWith } from "./enqueue-options.js";
import { RunningStep } from "./running-step.js";

export const payloadSchema = z.object({ itemId: z.string(), stepId: z.uuid(), dispatchId: z.uuid().optional() });

const definedIds = oneAProcess("steps", new Set<string>());

/** Whether the task's runs carry ids only, with their input in the ledger. Any other task is a plain one. */
export const isDefinedStep = (task: string): boolean => definedIds.has(task);

/** What is needed of a schema, which those of zod 3 and of zod 4 both have. */
export type InputSchema = {
  _input: unknown;
  _output: unknown;
  safeParse(value: unknown): { data?: unknown; error?: { issues: { message: string; path: PropertyKey[] }[] } };
};

export type StepDefinition<Id extends string = string, Schema extends InputSchema = InputSchema> = {
  id: Id;
  policy: Policy;
  /** Spread this into `schemaTask`. */
  task: ReturnType<typeof taskOptions<Id>>;
  /** A step of this task, to start an item with, or to be a successor, a child or a fallback. */
  with(input: Schema["_input"], options?: EnqueueOptions): StepSpec;
  /** Inside `run`: the step that this attempt holds, with its input as first enqueued. */
  current(): RunningStep<Schema["_output"]>;
};

function taskOptions<Id extends string>(id: Id, policy: Policy) {
  // The engine's delays apply only where no hook could speak: after a crash, or with the database down.
  const retry = {
    maxAttempts: policy.maxAttempts,
    minTimeoutInMs: policy.backoffMs,
    maxTimeoutInMs: MAX_BACKOFF_MS,
    factor: policy.backoff === "fixed" ? 1 : 2,
    randomize: policy.backoff === "exponential_jitter",
  };
  return { id, schema: payloadSchema, retry, maxDuration: policy.maxDuration };
}

/** What would be a warning in a stored setting is an exception in code. */
function checkedPolicy(id: string, given: Partial<Policy>): Policy {
  const { data: policy, error } = policySchema.safeParse({ ...DEFAULT_POLICY, ...given });
  if (error) throw new TypeError(`The policy of ${id} is invalid.\n${z.prettifyError(error)}`);
  const unknown = policy.observers?.find((name) => !ownObservers().includes(name));
  if (unknown) throw new TypeError(`${id} names the observer "${unknown}". Register it before defining the step.`);
  return policy;
}

/**
 * Declares an item task's id, input and policy. It holds none of the task's code, so anything can import it.
 *
 * @example
 * export const sendInvoice = defineStep({
 *   id: "send-invoice",
 *   input: z.object({ to: z.email() }),
 *   policy: { maxAttempts: 5 },
 * });
 */
export function defineStep<const Id extends string, Schema extends InputSchema>(definition: {
  id: Id;
  /** The input is stored as JSON, so use `z.iso.datetime()` or `z.coerce.date()` for a time. */
  input: Schema;
  policy?: Partial<Policy>;
}): StepDefinition<Id, Schema> {
  const { id, input: schema } = definition;
  if (!id || id === ALL_TASKS) throw new TypeError(`"${id}" cannot be a task's id.`);
  const policy = checkedPolicy(id, definition.policy ?? {});
  definedIds.add(id);

  return {
    id,
    policy,
    task: taskOptions(id, policy),

    with(given, options = {}) {
      // Checked as the task will get it, so that a value which JSON cannot carry is refused now and not then.
      const input = storable(`The input of ${id}`, given, MAX_INPUT_BYTES);
      if (input === null || input === undefined)
        throw new TypeError(`The input of ${id} is missing. For none, use {}.`);
      const { error } = schema.safeParse(input);
      if (error) throw new TypeError(`The input of ${id} is invalid.\n${z.prettifyError(error)}`);
      return { task: id, input, policy, ...enqueuedWith(options) };
    },

    current() {
      const attempt = locals.get(ATTEMPT);
      if (attempt?.step.task !== id) {
        throw new TypeError(
          `current() works only in the run of ${id}, and only if that task spreads itemFailureHooks.`,
        );
      }
      const parsed = schema.safeParse(attempt.step.input);
      if (!parsed.error) return new RunningStep(attempt, parsed.data);
      throw new StepError("unknown", `The stored input no longer fits ${id}.`, {
        permanent: true,
        cause: parsed.error,
      });
    },
  };
}
