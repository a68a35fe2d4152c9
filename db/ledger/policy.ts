import { z } from "zod/v4";

/** Reasons end up in error names, metric labels and URLs, so they are plain words. */
export const REASON_PATTERN = /^[a-z][a-z0-9_]{0,63}$/;

export const MAX_ATTEMPTS = 10;
/** No backoff grows past an hour. */
export const MAX_BACKOFF_MS = 3_600_000;

export const policySchema = z.strictObject({
  /** One means that the task is not safe to repeat, and no setting overrides that. */
  maxAttempts: z.int().min(1).max(MAX_ATTEMPTS),
  backoff: z.enum(["fixed", "exponential", "exponential_jitter"]),
  /** The first delay. */
  backoffMs: z.int().min(1).max(MAX_BACKOFF_MS),
  /** Seconds an attempt. Trigger.dev accepts no fewer than 5. */
  maxDuration: z.int().min(5).max(1_209_600),
  /** When given, only these reasons are retried. A permanent failure never is. */
  retryOn: z.array(z.string().regex(REASON_PATTERN, "expected a reason such as source_unreachable")).optional(),
  /** When given, only these observers hear of the step. */
  observers: z.array(z.string()).optional(),
  /** Whether input is kept where it is needed to start again: on a failed step, and as the item's first step. */
  keepInput: z.boolean(),
  /** Seconds for which an outage of their dependency may hold bulk steps. */
  patience: z.int().min(0).max(604_800).optional(),
});

export type Policy = z.infer<typeof policySchema>;

export const DEFAULT_PATIENCE = 3600;

export const DEFAULT_POLICY: Policy = {
  maxAttempts: 3,
  backoff: "exponential_jitter",
  backoffMs: 1000,
  maxDuration: 300,
  keepInput: true,
};

/** The delay after a failed attempt. Jitter only lengthens it, by up to a quarter. */
export function backoffMs(policy: Policy, attempt: number, random = Math.random()): number {
  const growth = policy.backoff === "fixed" ? 1 : 2 ** (attempt - 1);
  const jitter = policy.backoff === "exponential_jitter" ? 1 + random / 4 : 1;
  return Math.ceil(Math.min(policy.backoffMs * growth * jitter, MAX_BACKOFF_MS));
}
