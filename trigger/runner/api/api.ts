import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage, RequestListener } from "node:http";
import { ApiError } from "@trigger.dev/core/v3";
import type { Engine } from "../engine.js";
import { refusal, unsupported } from "../refusal.js";
import { batchRoutes } from "./batches.js";
import { runRoutes } from "./runs.js";
import { uploadRoutes } from "./uploads.js";
import { waitRoutes } from "./waits.js";

type ApiOptions = { engine: Engine; url: string; secretKey: string; onProblem(message: string): void };

/** Addresses that are handed out with a secret in them, and are called without the API key. */
const SIGNED = /^(PUT \/uploads\/|POST \/api\/v1\/waitpoints\/tokens\/\w+\/callback\/)/;

/** The SDK's name for what lies under an unsupported path, where the path does not say it. */
const SDK_NAMES: [RegExp, string][] = [
  [/^GET \/api\/v1\/(projects\/[^/]+\/)?runs$/, "runs.list()"],
  [/\/bulk-actions/, "runs.bulk"],
  [/\/realtime\/|-streams\//, "streams"],
];

const digest = (text: string) => createHash("sha256").update(text).digest();

/** The part of Trigger.dev's HTTP API that the embedded runner serves. */
export function createApi({ engine, url, secretKey, onProblem }: ApiOptions): RequestListener {
  const authorization = digest(`Bearer ${secretKey}`);
  const routes = Object.entries({
    ...runRoutes(engine),
    ...batchRoutes(engine),
    ...waitRoutes(engine, url),
    ...uploadRoutes(engine, url),
  }).map(([call, answer]) => ({ pattern: new RegExp(`^${call.replaceAll("*", "([^/]+)")}$`), answer }));

  async function route(call: string, request: IncomingMessage): Promise<object> {
    if (!SIGNED.test(call) && !timingSafeEqual(digest(request.headers.authorization ?? ""), authorization)) {
      throw refusal(401, "Invalid API key");
    }
    for (const { pattern, answer } of routes) {
      const match = pattern.exec(call);
      if (match) return answer(request, ...match.slice(1).map(decodeURIComponent));
    }
    const name = SDK_NAMES.find(([pattern]) => pattern.test(call))?.[1];
    throw unsupported(name ? `${name} (${call})` : call);
  }

  return async (request, response) => {
    const call = `${request.method} ${request.url?.split("?")[0]}`;
    const body = await route(call, request).catch((error: Error) => {
      // Otherwise a 400, because the SDK repeats a call that got a 5xx, and no repeat would fare better.
      response.statusCode = (error instanceof ApiError && error.status) || 400;
      if (response.statusCode !== 404) onProblem(`Refused ${call}: ${error.message}`);
      // Trigger.dev reads from a replica, and asks the SDK to look again.
      else if (request.method === "GET") response.setHeader("x-should-retry", "true");
      return { error: error.message };
    });
    response.setHeader("content-type", "application/json");
    // Without a token in the reply, the SDK signs one for every trigger. Nothing here would accept it.
    response.setHeader("x-trigger-jwt", "none");
    response.end(JSON.stringify(body, (_key, value) => (typeof value === "bigint" ? String(value) : value)));
  };
}
