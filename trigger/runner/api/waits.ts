import { json } from "node:stream/consumers";
import {
  CompleteWaitpointTokenRequestBody,
  CreateWaitpointTokenRequestBody,
  stringifyIO,
  WaitForDurationRequestBody,
  type WaitpointRetrieveTokenResponse,
} from "@trigger.dev/core/v3";
import { z } from "zod/v4";
import type { Engine } from "../engine.js";
import { refusal } from "../refusal.js";
import type { Waitpoint } from "../waits.js";
import { cursorPage, filtered } from "./lists.js";
import { dateOf } from "./retrieve.js";
import { parse, type Routes, readBody } from "./route.js";

/** In a test, a worker adds its run's id, so that the token's timeout follows that run's clock. */
const OfRun = z.object({ runId: z.string().optional() });

/** These calls only make and complete waitpoints. A worker says by a message when it stands still for one. */
export function waitRoutes(engine: Engine, url: string): Routes {
  const { waitpoints } = engine;
  const callbackOf = ({ id, secret }: Waitpoint) => `${url}/api/v1/waitpoints/tokens/${id}/callback/${secret}`;

  function find(id: string): Waitpoint {
    const waitpoint = waitpoints.store.get(id);
    if (!waitpoint) throw refusal(404, "Waitpoint not found");
    return waitpoint;
  }

  async function complete(token: Waitpoint, data: unknown) {
    waitpoints.complete(token, await stringifyIO(data));
    return { success: true };
  }

  const show = (token: Waitpoint): WaitpointRetrieveTokenResponse => ({
    id: token.id,
    url: callbackOf(token),
    status: token.isTimedOut ? "TIMED_OUT" : token.completedAt === undefined ? "WAITING" : "COMPLETED",
    idempotencyKey: token.key?.name,
    idempotencyKeyExpiresAt: dateOf(token.key?.expiresAt === Infinity ? undefined : token.key?.expiresAt),
    tags: token.tags.toSorted(),
    createdAt: new Date(token.createdAt),
    timeoutAt: dateOf(token.dueAt),
    completedAt: dateOf(token.completedAt),
    output: token.output?.data,
    outputType: token.output?.dataType,
    outputIsError: token.isTimedOut,
  });

  return {
    async "POST /engine/v1/runs/*/wait/duration"(request, runId) {
      const { date, ...options } = await readBody(WaitForDurationRequestBody, request);
      const { waitpoint } = waitpoints.create("DATETIME", engine.find(runId).clock, { ...options, due: date });
      return { waitUntil: date, waitpoint: { id: waitpoint.id } };
    },

    "POST /engine/v1/runs/*/waitpoints/tokens/*/wait"(_request, _runId, id) {
      find(id);
      return { success: true };
    },

    async "POST /api/v1/waitpoints/tokens"(request) {
      const body = await json(request);
      const { timeout, ...options } = parse(CreateWaitpointTokenRequestBody, body);
      const { runId } = parse(OfRun, body);
      const { waitpoint, isCached } = waitpoints.create("MANUAL", engine.clockOf(runId), { ...options, due: timeout });
      return { id: waitpoint.id, isCached, url: callbackOf(waitpoint) };
    },

    "GET /api/v1/waitpoints/tokens/*": (_request, id) => show(find(id)),

    "GET /api/v1/waitpoints/tokens"({ query }) {
      const all = waitpoints.store.all().filter(({ type }) => type === "MANUAL");
      const tokens = filtered("wait.listTokens()", all.reverse(), query, {
        status: (token) => [show(token).status],
        idempotencyKey: ({ key }) => [key?.name],
        tags: ({ tags }) => tags,
      });
      return cursorPage(tokens, query, show);
    },

    "POST /api/v1/waitpoints/tokens/*/complete": async (request, id) =>
      complete(find(id), (await readBody(CompleteWaitpointTokenRequestBody, request)).data),

    async "POST /api/v1/waitpoints/tokens/*/callback/*"(request, id, secret) {
      const token = find(id);
      if (secret !== token.secret) throw refusal(401, "Invalid URL, hash doesn't match");
      // As on Trigger.dev, a body that is not JSON completes the token with an empty object.
      return complete(token, await json(request).catch(() => ({})));
    },
  };
}
