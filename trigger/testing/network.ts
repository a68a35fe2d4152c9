import type { Caller, SentOutcome, SentRequest } from "../runner/protocol.js";
import { packOutcome, type RunsRequest, unpackRequest } from "../runner/worker/test-fetch.js";

/** Answers a run's request, or returns nothing to leave it to the next handler. What it throws, `fetch` rejects with. */
export type FetchHandler = (request: Request) => Response | undefined | Promise<Response | undefined>;

/** A part of a URL, or an expression that matches it. */
export type UrlPattern = string | RegExp;

export const matchesAny = (patterns: UrlPattern[], url: string) =>
  patterns.some((pattern) => (typeof pattern === "string" ? url.includes(pattern) : url.search(pattern) >= 0));

/** A query often holds a key, and a test's output ends up in the logs of CI. */
export function withoutQuery(url: string): string {
  const { origin, pathname } = new URL(url);
  return origin + pathname;
}

/** What stands between the runs and the outside world. */
export class TestNetwork {
  /** Set by `explore`. Its call's `send` asks the handlers first. */
  interceptor?: (call: RunsRequest) => Promise<Response>;
  /** The latest is first. */
  #handlers: { handler: FetchHandler }[] = [];

  get isWatched(): boolean {
    return this.#handlers.length > 0 || this.interceptor !== undefined;
  }

  /** Returns the function that removes the handler. */
  add(handler: FetchHandler): () => void {
    const entry = { handler };
    this.#handlers = [entry, ...this.#handlers];
    return () => {
      this.#handlers = this.#handlers.filter((other) => other !== entry);
    };
  }

  carry(call: RunsRequest): Promise<Response> {
    const send = async () => (await this.#askHandlers(call.request)) ?? call.send();
    return this.interceptor ? this.interceptor({ ...call, send }) : send();
  }

  /** A worker process makes an unanswered request itself, unless an interceptor has to see its reply. */
  carryForProcess(sent: SentRequest, caller: Caller): Promise<SentOutcome> {
    const carry = async () => {
      if (!this.isWatched) return undefined;
      const request = unpackRequest(sent);
      if (!this.interceptor) return this.#askHandlers(request);
      return this.carry({ request, caller, send: () => fetch(unpackRequest(sent)) });
    };
    return packOutcome(carry());
  }

  async #askHandlers(request: Request): Promise<Response | undefined> {
    for (const { handler } of this.#handlers) {
      const response = await handler(request.clone());
      if (!response) continue;
      if (typeof response.status !== "number") {
        throw new TypeError("A handler of kit.fetch must return a Response, such as Response.json(value), or nothing.");
      }
      if (response.type === "error") throw new TypeError("fetch failed");
      return response;
    }
    return undefined;
  }
}
