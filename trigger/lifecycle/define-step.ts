import { locals } from "@trigger.dev/sdk";
import { z } from "zod";
import { DEFAULT_POLICY, MAX_BACKOFF_MS, type Policy, policySchema } from "../../db/ledger/policy.js";
import { ALL_TASKS } from "../../db/ledger/settings.js";
import { type Info, MAX_INPUT_BYTES, type StepSpec, storable, storableInfo } from "../../db/ledger/step-spec.js";
import { cleanText } from "../../db/text.js";
import { ATTEMPT } from "./attempt.js";
import { StepError } from "./failures.js";
import { ownObservers } from "./observers.js";
import { RunningStep } from "./running-step.js";

/** No name in the DNS is longer, and the index of the window could not hold every string that a URL allows. */
const MAX_HOST_LENGTH = 253;

const storableName = (name = "") => cleanText(name.slice(0, MAX_HOST_LENGTH)) || undefined;

const payloadSchema = z.object({ itemId: z.string(), stepId: z.uuid() });

/** A run carries ids only. Its input is in the ledger. */
export type Payload = z.infer<typeof payloadSchema>;

export type EnqueueOptions = {
  /** The host that the step will call. Bulk steps take turns on it, and are held while it is down. */
  host?: string;
  /** Names what the step calls, such as "model", if that is not its `host`. While it is down, bulk steps are held. */
  dependency?: string;
  /** Added to the info that the step inherits. */
  info?: Info;
  /** Starts in place of failing the item or the parent. */
  fallback?: StepSpec;
};

export type StepDefinition<Id extends string = string, Schema extends z.ZodType = z.ZodType> = {
  id: Id;
  policy: Policy;
  /** Spread this into `schemaTask`. */
  task: ReturnType<typeof taskOptions<Id>>;
  /** A step of this task, to start an item with, or to be a successor, a child or a fallback. */
  with(input: z.input<Schema>, options?: EnqueueOptions): StepSpec;
  /** Inside `run`: the step that this attempt holds, with its input as first enqueued. */
  current(): RunningStep<z.output<Schema>>;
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
export function defineStep<const Id extends string, Schema extends z.ZodType>(definition: {
  id: Id;
  /** The input is stored as JSON, so use `z.iso.datetime()` or `z.coerce.date()` for a time. */
  input: Schema;
  policy?: Partial<Policy>;
}): StepDefinition<Id, Schema> {
  const { id, input: schema } = definition;
  if (!id || id === ALL_TASKS) throw new TypeError(`"${id}" cannot be a task's id.`);
  const policy = checkedPolicy(id, definition.policy ?? {});

  return {
    id,
    policy,
    task: taskOptions(id, policy),

    with(given, { host, dependency, info, fallback } = {}) {
      // Checked as the task will get it, so that a value which JSON cannot carry is refused now and not then.
      const input = storable(`The input of ${id}`, given, MAX_INPUT_BYTES);
      if (input === null || input === undefined)
        throw new TypeError(`The input of ${id} is missing. For none, use {}.`);
      const { error } = schema.safeParse(input);
      if (error) throw new TypeError(`The input of ${id} is invalid.\n${z.prettifyError(error)}`);
      return {
        task: id,
        input,
        policy,
        host: storableName(host),
        dependency: storableName(dependency),
        info: info && storableInfo(info),
        fallback,
      };
    },

    current() {
      const attempt = locals.get(ATTEMPT);
      if (attempt?.step.task !== id) {
        throw new TypeError(
          `current() works only in the run of ${id}, and only if that task spreads itemFailureHooks.`,
        );
      }
      const parsed = schema.safeParse(attempt.step.input);
      if (parsed.success) return new RunningStep(attempt, parsed.data);
      throw new StepError("unknown", `The stored input no longer fits ${id}.`, {
        permanent: true,
        cause: parsed.error,
      });
    },
  };
}
