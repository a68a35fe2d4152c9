// Loaded only for the test kit. It makes a task's sense of time follow its run's clock.
import { ApiClient } from "@trigger.dev/core/v3";
import { runs, wait } from "@trigger.dev/sdk";
import { cover, uncover } from "./cover.js";
import type { Execution } from "./execution.js";
import { currentExecution } from "./registry.js";

/** Up to this, the SDK waits on a timer of its own and tells the engine nothing. */
const SHORT_WAIT_MS = 5_000;

const nowBy = (date: DateConstructor) => date.now() + (currentExecution()?.aheadMs ?? 0);

const MOVED_DATE: ProxyHandler<DateConstructor> = {
  construct: (date, values, subclass) => Reflect.construct(date, values.length > 0 ? values : [nowBy(date)], subclass),
  apply: (date) => String(new date(nowBy(date))),
  get: (date, name) => (name === "now" ? () => nowBy(date) : Reflect.get(date, name)),
};

const ahead = new Set<Execution>();

/** Call it whenever an attempt has begun, gone on or ended. `Date` is the real one unless some clock is ahead. */
export function moveDateFor(execution: Execution): void {
  if (execution.aheadMs > 0 && !execution.hasEnded) ahead.add(execution);
  else ahead.delete(execution);
  if (ahead.size > 0) cover(globalThis, "Date", MOVED_DATE);
  else uncover(globalThis, "Date");
}

// With the run's id, a token's timeout follows that run's clock.
const { createWaitpointToken } = ApiClient.prototype;
ApiClient.prototype.createWaitpointToken = function (options, requestOptions) {
  const withRun = { ...options, runId: currentExecution()?.ctx.run.id };
  return createWaitpointToken.call(this, withRun, requestOptions);
};

function skippingExecution(): Execution | undefined {
  const execution = currentExecution();
  return execution?.host.test?.skipWaits ? execution : undefined;
}

async function standStill({ host, ctx, waits }: Execution, ms: number): Promise<void> {
  const { waitpoint } = await host.client.waitForDuration(ctx.run.id, { date: new Date(Date.now() + ms) });
  await waits.until({ id: waitpoint.id });
}

/** It stands still as a long wait does, but with no hooks, and several may do so at once. */
function waitShortly(ms: number): Promise<void> | undefined {
  const execution = skippingExecution();
  return execution && ms > 0 && ms <= SHORT_WAIT_MS ? standStill(execution, ms) : undefined;
}

const original = { ...wait, poll: runs.poll };
wait.for = (options) => ("seconds" in options && waitShortly(options.seconds * 1000)) || original.for(options);
wait.until = (options) => waitShortly(options.date.getTime() - Date.now()) ?? original.until(options);
runs.poll = async (run, ...options) => {
  await skippingExecution()?.waits.until({ id: typeof run === "string" ? run : run.id });
  return original.poll(run, ...options);
};
