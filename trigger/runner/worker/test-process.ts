// What a worker process of the test kit does beyond one of a server.
import type { Fetched, FromWorker, SentOutcome } from "../protocol.js";
import { cover } from "./cover.js";
import { recordConsole } from "./logger.js";
import { currentExecution } from "./registry.js";
import {
  describeCall,
  type FetchArguments,
  isForRunner,
  packRequest,
  unpackOutcome,
  untilAborted,
} from "./test-fetch.js";

export { moveDateFor } from "./test-time.js";

/** Call it before the tasks load, because a client library may keep the `fetch` that it first sees. */
export function reportToTest(send: (message: FromWorker) => void): void {
  recordConsole();
  const asked = new Map<number, (outcome: SentOutcome) => void>();
  let lastId = 0;
  process.on("message", (message: Fetched) => {
    if (message.type !== "fetched") return;
    asked.get(message.id)?.(message.outcome);
    asked.delete(message.id);
  });

  async function apply(realFetch: typeof fetch, _self: unknown, parameters: FetchArguments): Promise<Response> {
    const execution = currentExecution();
    if (!execution || isForRunner(parameters, execution.host.client.baseUrl)) return realFetch(...parameters);
    const { request, caller, send: sendItself } = describeCall(execution, parameters, apply, realFetch);
    request.signal.throwIfAborted();
    const message = { type: "fetch", id: ++lastId, caller, request: await packRequest(request) } as const;
    const outcome = new Promise<SentOutcome>((resolve) => asked.set(message.id, resolve));
    send(message);
    return unpackOutcome(await untilAborted(request, outcome)) ?? sendItself();
  }
  cover(globalThis, "fetch", { apply });
}
