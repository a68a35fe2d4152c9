import type { RequestListener } from "node:http";
import { pipeline } from "node:stream/promises";
import { ApiError } from "@trigger.dev/core/v3";
import type { Engine } from "../engine.js";
import { unsupported } from "../refusal.js";
import type { Schedules } from "../schedules.js";
import { Access, CLAIMS } from "./access.js";
import { batchRoutes } from "./batches.js";
import { queueRoutes } from "./queues.js";
import { type ApiRequest, Reply, type Routes } from "./route.js";
import { runRoutes } from "./runs.js";
import { scheduleRoutes } from "./schedules.js";
import { streamRoutes } from "./streams.js";
import { subscriptionRoutes } from "./subscriptions.js";
import { uploadRoutes } from "./uploads.js";
import { waitRoutes } from "./waits.js";

type ApiOptions = {
  engine: Engine;
  schedules: Schedules;
  url: string;
  secretKey: string;
  onProblem(message: string): void;
};

/** The SDK's name for what lies under an unsupported path, where the path does not say it. */
const SDK_NAMES: [RegExp, string][] = [
  [/\/bulk-actions/, "runs.bulk"],
  [/\/sessions|\/session-streams/, "sessions"],
];

/** A page on any origin may call, as Trigger.dev's React hooks do. It needs a token, and no cookie counts. */
const COMMON_HEADERS = {
  "access-control-allow-origin": "*",
  "access-control-allow-methods": "*",
  "access-control-allow-headers": "*, authorization",
  "access-control-expose-headers": "*",
  "cache-control": "no-store",
  "content-type": "application/json",
  "x-trigger-jwt-claims": JSON.stringify(CLAIMS),
};

/** The part of Trigger.dev's HTTP API that the embedded runner serves. */
export function createApi({ engine, schedules, url, secretKey, onProblem }: ApiOptions): RequestListener {
  const access = new Access(engine, secretKey);
  const routes = Object.entries<Routes[string]>({
    ...runRoutes(engine),
    ...batchRoutes(engine),
    ...waitRoutes(engine, url),
    ...uploadRoutes(engine, url),
    ...streamRoutes(engine),
    ...subscriptionRoutes(engine),
    ...scheduleRoutes(schedules),
    ...queueRoutes(engine),
    "POST /api/v1/auth/jwt/claims": () => CLAIMS,
  }).map(([name, answer]) => ({ name, pattern: new RegExp(`^${name.replaceAll("*", "([^/]+)")}$`), answer }));

  async function answer(call: string, request: ApiRequest): Promise<Reply> {
    if (request.method === "OPTIONS") return new Reply({}, {});
    const route = routes.find(({ pattern }) => pattern.test(call));
    const parameters = route?.pattern.exec(call)?.slice(1).map(decodeURIComponent) ?? [];
    const isPublic = await access.check(request, route?.name, parameters[0]);
    if (!route) {
      const name = SDK_NAMES.find(([pattern]) => pattern.test(call))?.[1];
      throw unsupported(name ? `${name} (${call})` : call);
    }
    const body = await route.answer(request, ...parameters);
    if (body instanceof Reply) return body;
    const hasTriggered = isPublic && route.name.endsWith("/trigger") && "id" in body;
    return new Reply(body, hasTriggered ? { "x-trigger-jwt": await access.tokenToRead(String(body.id)) } : {});
  }

  return async (request, response) => {
    const [path, search] = String(request.url).split("?");
    const call = `${request.method} ${path}`;
    const gone = new AbortController();
    // With no reason of its own, an abort would make an error, and its stack, for every call.
    response.on("close", () => gone.abort("closed"));
    const asked = Object.assign(request, { query: new URLSearchParams(search), gone: gone.signal });

    const { body, headers } = await answer(call, asked).catch((error: Error) => {
      // Otherwise a 400, because the SDK repeats a call that got a 5xx, and no repeat would fare better.
      response.statusCode = (error instanceof ApiError && error.status) || 400;
      if (response.statusCode !== 404 && !gone.signal.aborted) onProblem(`Refused ${call}: ${error.message}`);
      // Trigger.dev reads runs from a replica, and asks the SDK to look again.
      const mayBeLate = response.statusCode === 404 && request.method === "GET" && !/schedules|queues/.test(call);
      return new Reply({ error: error.message }, mayBeLate ? { "x-should-retry": "true" } : {});
    });
    for (const [name, value] of Object.entries({ ...COMMON_HEADERS, ...headers })) response.setHeader(name, value);
    // It fails when the reader hangs up, which is how most readers end.
    if (Symbol.asyncIterator in body) await pipeline(body, response).catch(() => {});
    else response.end(JSON.stringify(body, (_key, value) => (typeof value === "bigint" ? String(value) : value)));
  };
}
