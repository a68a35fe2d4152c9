// Keeps the runs' requests on this machine. It acts where a request is about to connect, and so below every mock.
import { type ClientRequest, Agent as HttpAgent, type RequestOptions } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import { isIPv6, Socket } from "node:net";
import { setImmediate } from "node:timers";
import { runInThisContext } from "node:vm";
import { cover, uncover } from "../../runner/worker/cover.js";
import type { TestNetwork } from "../network.js";
import { shared } from "./scope.js";

type Dispatcher = { dispatch(request: { origin: unknown; method: string; path: string }): boolean };

/** Node's types leave these two methods of an agent out. */
type Agent = { addRequest(request: ClientRequest): void; createConnection(options: RequestOptions): Socket };

/** Where undici, which is Node's `fetch`, keeps the dispatcher that it connects with. */
const DISPATCHER_KEYS = [1, 2].map((version) => Symbol.for(`undici.globalDispatcher.${version}`));

const AGENTS = { "http:": HttpAgent.prototype, "https:": HttpsAgent.prototype } as unknown as Record<
  "http:" | "https:",
  Agent
>;

const inUrl = (host: string) => (isIPv6(host) ? `[${host}]` : host);

/** Returns the function that ends it. */
export function keepFetchOffline(network: TestNetwork): () => void {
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
        const scope = shared.scopes.getStore();
        const refusal = scope && network.refusalOf({ method, url: `${new URL(String(origin)).origin}${path}` });
        if (!scope || !refusal) return Reflect.apply(dispatch, self, parameters);
        scope.refusal = refusal;
        throw refusal;
      },
    });
  }
  return () => {
    for (const dispatcher of dispatchers) uncover(dispatcher, "dispatch");
  };
}

/**
 * The same for clients on `node:http`, as axios and Stripe's are. Every request is added to an agent, also one that msw or
 * nock goes on to answer. Only a real one makes it to Node's own `createConnection`, which is not told the path.
 */
export function keepHttpOffline(network: TestNetwork): () => void {
  cover(AGENTS["http:"], "addRequest", {
    apply(addRequest, self, parameters: Parameters<Agent["addRequest"]>) {
      const [{ method, protocol, host, path }] = parameters;
      // A request to a proxy has a whole URL as its path.
      const url = path.startsWith("/") ? `${protocol}//${inUrl(host)}${path}` : path;
      if (shared.scopes.getStore() && URL.canParse(url)) network.onOtherRequest?.({ method, url });
      return Reflect.apply(addRequest, self, parameters);
    },
  });
  for (const [protocol, agent] of Object.entries(AGENTS)) {
    cover(agent, "createConnection", {
      apply(connect, self, parameters: Parameters<Agent["createConnection"]>) {
        const [{ host, port, method = "GET" }] = parameters;
        const url = URL.parse(`${protocol}//${inUrl(host ?? "localhost")}:${port ?? ""}/`)?.href;
        const remedy = "a mock of node:http, such as msw";
        const refusal = shared.scopes.getStore() && url && network.refusalOf({ method, url }, remedy);
        if (!refusal) return Reflect.apply(connect, self, parameters);
        // It fails like a connection that is refused: a moment later, when the request is listening for that.
        const socket = Object.assign(new Socket(), { connecting: true });
        setImmediate(() => socket.destroy(refusal));
        return socket;
      },
    });
  }
  return () => {
    uncover(AGENTS["http:"], "addRequest");
    for (const agent of Object.values(AGENTS)) uncover(agent, "createConnection");
  };
}
