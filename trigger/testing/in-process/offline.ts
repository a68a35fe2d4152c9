// Keeps the runs' requests on this machine. It acts where Node's `fetch` is about to connect, and so below every mock.
import { runInThisContext } from "node:vm";
import { isLoopback } from "../../runner/loopback.js";
import { cover, uncover } from "../../runner/worker/cover.js";
import { matchesAny, type UrlPattern, withoutQuery } from "../network.js";
import { shared } from "./scope.js";

type Dispatcher = { dispatch(request: { origin: unknown; method: string; path: string }): boolean };

/** Where undici, which is Node's `fetch`, keeps the dispatcher that it connects with. */
const DISPATCHER_KEYS = [1, 2].map((version) => Symbol.for(`undici.globalDispatcher.${version}`));

const refusalOf = (method: string, url: string) =>
  new TypeError(
    `Nothing answers ${method} ${withoutQuery(url)}, and the test kit keeps runs off the network. ` +
      "Answer it with kit.fetch or a mock, or let it out with startTestKit({ allowNetwork }).",
  );

/** Returns the function that ends it. */
export function keepRunsOffline(allowed: boolean | UrlPattern[]): () => void {
  if (allowed === true) return () => {};
  // Node loads undici when one of its classes is first used.
  new Headers();
  // Under Jest, `globalThis` is a sandbox's, and `fetch` looks at the real one.
  const globals: Record<symbol, Dispatcher | undefined> = runInThisContext("globalThis");
  // undici's MockAgent is itself a mock, with its own rule for the network.
  const dispatchers = DISPATCHER_KEYS.flatMap((key) => globals[key] ?? []).filter((one) => !("isMockActive" in one));
  for (const dispatcher of dispatchers) {
    cover(dispatcher, "dispatch", {
      apply(dispatch, self, parameters: Parameters<Dispatcher["dispatch"]>) {
        const [{ origin, method, path }] = parameters;
        const url = `${new URL(String(origin)).origin}${path}`;
        const scope = shared.scopes.getStore();
        if (!scope || isLoopback(new URL(url).hostname) || matchesAny(allowed || [], url)) {
          return Reflect.apply(dispatch, self, parameters);
        }
        scope.refusal = refusalOf(method, url);
        throw scope.refusal;
      },
    });
  }
  return () => {
    for (const dispatcher of dispatchers) uncover(dispatcher, "dispatch");
  };
}
