// Loaded only in the test kit's workers. It makes a task's sense of time follow its run's clock.
import { ApiClient, apiClientManager, taskContext } from "@trigger.dev/core/v3";
import { runs, wait } from "@trigger.dev/sdk";
import { waits } from "./waits.js";

/** Up to this, the SDK waits on a timer of its own and tells the engine nothing. */
const SHORT_WAIT_MS = 5_000;

/** Returns the function that sets how far `Date` is ahead. */
export function useTestTime({ skipWaits }: { skipWaits: boolean }): (aheadMs: number) => void {
  const { createWaitpointToken } = ApiClient.prototype;
  ApiClient.prototype.createWaitpointToken = function (options, requestOptions) {
    const withRun = { ...options, runId: taskContext.ctx?.run.id };
    return createWaitpointToken.call(this, withRun, requestOptions);
  };
  if (skipWaits) skipTimersOfTheSdk();

  const RealDate = Date;
  let ahead = 0;
  const now = () => RealDate.now() + ahead;
  const MovedDate = new Proxy(RealDate, {
    construct: (target, values, subclass) => Reflect.construct(target, values.length > 0 ? values : [now()], subclass),
    apply: () => String(new RealDate(now())),
    get: (target, name) => (name === "now" ? now : Reflect.get(target, name)),
  });
  return (aheadMs) => {
    ahead = aheadMs;
    globalThis.Date = ahead === 0 ? RealDate : MovedDate;
  };
}

/** These stand still as a long wait does, but with no hooks, and several may do so at once. */
function skipTimersOfTheSdk(): void {
  async function standStill(ms: number, runId: string): Promise<void> {
    const date = new Date(Date.now() + ms);
    const { waitpoint } = await apiClientManager.clientOrThrow().waitForDuration(runId, { date });
    await waits.until(waitpoint.id);
  }
  function waitShortly(ms: number): Promise<void> | undefined {
    const { ctx } = taskContext;
    return ctx && ms > 0 && ms <= SHORT_WAIT_MS ? standStill(ms, ctx.run.id) : undefined;
  }

  const original = { ...wait, poll: runs.poll };
  wait.for = (options) => ("seconds" in options && waitShortly(options.seconds * 1000)) || original.for(options);
  wait.until = (options) => waitShortly(options.date.getTime() - Date.now()) ?? original.until(options);
  runs.poll = async (run, ...options) => {
    await waits.until(typeof run === "string" ? run : run.id);
    return original.poll(run, ...options);
  };
}
