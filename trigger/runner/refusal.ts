import { ApiError } from "@trigger.dev/core/v3";

/** The error that the SDK throws for a reply with this status and the body `{ error }`. */
export const refusal = (status: number, error: string) => ApiError.generate(status, { error }, undefined, {});

/** A 400, which neither the SDK nor a task retries. */
export const unsupported = (call: string) => refusal(400, `The embedded runner does not support ${call}.`);
