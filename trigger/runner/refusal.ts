import { ApiClient, ApiError } from "@trigger.dev/core/v3";

/** The error that the SDK throws for a reply with this status and the body `{ error }`. */
export const refusal = (status: number, error: string) => ApiError.generate(status, { error }, undefined, {});

/** A 400, which neither the SDK nor a task retries. */
export const unsupported = (call: string) => refusal(400, `The embedded runner does not support ${call}.`);

/** Makes methods throw, each under the name by which a task calls it. Returns a function that puts them back. */
export function refuseCalls<Target extends object>(target: Target, calls: { [Method in keyof Target]?: string }) {
  const methods = Object.keys(calls) as (keyof Target)[];
  const originals = Object.fromEntries(methods.map((method) => [method, target[method]]));
  for (const method of methods) {
    Object.assign(target, {
      [method]() {
        throw unsupported(String(calls[method]));
      },
    });
  }
  return () => void Object.assign(target, originals);
}

/** The API cannot refuse a subscription: the SDK drops the error, and the subscriber then waits for ever. */
export const refuseSubscriptions = () =>
  refuseCalls(ApiClient.prototype, {
    subscribeToRun: "runs.subscribeToRun() or triggerAndSubscribe()",
    subscribeToRunsWithTag: "runs.subscribeToRunsWithTag()",
    subscribeToBatch: "runs.subscribeToBatch()",
    subscribeToSessionStream: "session streams",
    fetchStream: "streams.read()",
  });
