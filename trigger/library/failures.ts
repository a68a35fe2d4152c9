import { REASON_PATTERN } from "../../db/ledger/policy.js";

/** The reasons that Intake gives. An application may add its own. */
export const REASONS = [
  "source_blocked",
  "source_not_found",
  "source_unreachable",
  "source_rejected",
  "needs_browser",
  "fetch_refused",
  "too_large",
  "unsupported_content",
  "file_unreadable",
  "document_too_long",
  "model_throttled",
  "model_unavailable",
  "model_quota_spent",
  "model_rejected",
  "unknown",
  "timed_out",
  "crashed",
  "cancelled",
  "expired",
  "stalled",
  "not_started",
  "outcome_lost",
  "offline",
  "database_unavailable",
  "disk_full",
] as const;

export type Reason = (typeof REASONS)[number] | (string & {});

/** What went wrong with an attempt. `message` is for users, and is stored. */
export type Failure = { reason: Reason; message: string; permanent: boolean; notBefore?: Date };

export type StepErrorOptions = ErrorOptions & {
  /** No further attempt could succeed. */
  permanent?: boolean;
  /** The earliest time for the next attempt. It never shortens the backoff. */
  notBefore?: Date;
};

/**
 * An error that says why a step failed, in words fit for users, and whether to try again.
 *
 * @example
 * throw new StepError("card_declined", "The bank declined the card.", { permanent: true });
 * throw new StepError("bank_busy", "The bank asked us to wait.", { notBefore: new Date(Date.now() + 60_000) });
 */
export class StepError extends Error {
  readonly notBefore: Date | undefined;

  constructor(
    readonly reason: Reason,
    message: string,
    { permanent = false, notBefore, ...options }: StepErrorOptions = {},
  ) {
    super(message, options);
    if (!REASON_PATTERN.test(reason)) {
      throw new TypeError(
        `"${reason}" is not a valid reason: use up to 64 lower-case letters, digits and underscores.`,
      );
    }
    // The engine keeps only an error's name and message, and the sweep must be able to read the verdict from them.
    this.name = `${permanent ? "Permanent" : "Passing"}StepError:${reason}`;
    this.notBefore = notBefore;
  }
}

const STEP_ERROR_NAME = /^(Permanent|Passing)StepError:(\w+)$/;

/** It goes by the name, so it also knows the stored record of one. */
export const isStepError = (error: unknown): boolean => STEP_ERROR_NAME.test(String(Object(error).name));

/** An error's `cause`, the cause of that, and so on, up to five. */
export function causesOf(error: unknown, most = 5): unknown[] {
  const { cause }: { cause?: unknown } = Object(error);
  return cause === undefined || cause === null || most === 0 ? [] : [cause, ...causesOf(cause, most - 1)];
}

/**
 * Says what an error means for its step: what the first `StepError` among it and its causes says. It also reads the
 * `{ name, message }` that the engine keeps of one.
 */
export function classifyFailure(error: unknown): Failure {
  const explained = [error, ...causesOf(error)].find(isStepError);
  const { name, message, notBefore }: Record<string, unknown> = Object(explained ?? error);
  const [, verdict, reason] = STEP_ERROR_NAME.exec(String(name)) ?? [];
  if (!reason) {
    return {
      reason: "unknown",
      message: "Something went wrong on our side. The log has the details.",
      permanent: name === "AbortTaskRunError",
    };
  }
  const asksToWait = notBefore instanceof Date && Number.isFinite(notBefore.getTime());
  return { reason, message: String(message), permanent: verdict === "Permanent", ...(asksToWait && { notBefore }) };
}

/** What Node and undici report when a request has got no answer at all. */
const NO_ANSWER_CODE =
  /^(ENOTFOUND|EAI_(AGAIN|FAIL)|E(NET|HOST)(UNREACH|DOWN)|EADDRNOTAVAIL|ETIMEDOUT|ECONN(REFUSED|RESET)|UND_ERR_CONNECT_TIMEOUT)$/;

/** Whether the error, or one of its causes, is that of a request which got no answer. Only that can mean being offline. */
export function isUnanswered(error: unknown): boolean {
  return [error, ...causesOf(error)].some((one) => {
    const { code, name, reason }: Record<string, unknown> = Object(one);
    return NO_ANSWER_CODE.test(String(code)) || name === "TimeoutError" || reason === "offline";
  });
}

/** Whether another attempt would be wasted on this error. */
export function isPermanentFailure(error: unknown): boolean {
  return classifyFailure(error).permanent;
}

/** What an error of the application's own means. The message is for users, and by default is made from the reason. */
export type Classify = (
  error: unknown,
) => { reason: Reason; message?: string; permanent?: boolean; notBefore?: Date } | false | null | undefined;

/** The error as a `StepError`, if `classify` knows it or one of its causes. */
export function explain(error: unknown, classify: Classify | undefined): unknown {
  if (!classify || classifyFailure(error).reason !== "unknown") return error;
  try {
    for (const one of [error, ...causesOf(error)]) {
      const meaning = classify(one);
      if (!meaning) continue;
      // The error's own message is for operators: it may hold a query, an address or another user's data.
      const { reason, message = `It could not be processed (${reason.replaceAll("_", " ")}).` } = meaning;
      return new StepError(reason, message, meaning);
    }
    return error;
  } catch (mistake) {
    // A hook that threw would end the run with no retry and no failure hook.
    return new StepError("unknown", "The error could not be classified. The log has the details.", { cause: mistake });
  }
}
