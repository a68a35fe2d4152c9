import { isLoopback } from "../runner/loopback.js";
import type { Caller, SentOutcome, SentRequest } from "../runner/protocol.js";
import { packOutcome, type RunsRequest, unpackRequest } from "../runner/worker/test-fetch.js";

/** Answers a run's request, or returns nothing to leave it to the next handler. What it throws, `fetch` rejects with. */
export type FetchHandler = (request: Request) => Response | undefined | Promise<Response | undefined>;

/** A part of a URL, or an expression that matches it. */
export type UrlPattern = string | RegExp;

export type Sent = Pick<SentRequest, "method" | "url">;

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
  /** Set by `explore`, which cannot put a fault into a request of `node:http`, and must say so. */
  onOtherRequest?: (request: Sent) => void;
  /** The latest is first. */
  #handlers: { handler: FetchHandler }[] = [];

  /** `allowed` is the option `allowNetwork`. */
  constructor(readonly allowed: boolean | UrlPattern[] | undefined) {}

  /** The error for a request that nothing has answered, unless it may really be sent. */
  refusalOf({ method, url }: Sent, remedy = "kit.fetch or a mock"): Error | undefined {
    const { allowed } = this;
    const isOutside = /^https?:/.test(url) && !isLoopback(new URL(url).hostname);
    if (!isOutside || allowed === true || matchesAny(allowed || [], url)) return undefined;
    return new TypeError(
      `Nothing answers ${method} ${withoutQuery(url)}, and the test kit keeps runs off the network. ` +
        `Answer it with ${remedy}, or let it out with startTestKit({ allowNetwork }).`,
    );
  }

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

  /**
   * A worker process makes an unanswered request itself, unless an interceptor has to see its reply. With no
   * `allowNetwork`, only the requests of `explore` are kept off the network, because it repeats them on purpose.
   */
  carryForProcess(sent: SentRequest, caller: Caller): Promise<SentOutcome> {
    const expectAllowed = () => {
      const refusal = this.refusalOf(sent, "kit.fetch");
      if (refusal) throw refusal;
    };
    const carry = async () => {
      const request = unpackRequest(sent);
      if (this.interceptor) {
        const send = () => {
          expectAllowed();
          return fetch(unpackRequest(sent));
        };
        return this.carry({ request, caller, send });
      }
      const response = await this.#askHandlers(request);
      if (!response && this.allowed !== undefined) expectAllowed();
      return response;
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
