// An attempt's error as the dashboard and the command line show it.
import type { AttemptError } from "../../trigger/index.js";
import { isStepError } from "../../trigger/library/failures.js";

type Thrown = AttemptError["causes"][number];

/** The error and its causes, without the StepErrors: an event already has their reason and message. */
export function underlyingErrors(error: AttemptError): Thrown[] {
  return [error, ...error.causes].filter((one) => !isStepError(one));
}

export function linesOf(errors: Thrown[]): string[] {
  return errors.flatMap(({ name, message, stack = "" }, index) => [
    ...`${index > 0 ? "Caused by " : ""}${name}: ${message}`.split("\n"),
    // A stack begins with the message, which may have been changed since.
    ...stack.split("\n").filter((line) => /^\s+at /.test(line)),
  ]);
}
