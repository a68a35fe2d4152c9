import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage, RequestListener } from "node:http";
import { json } from "node:stream/consumers";
import { TriggerTaskRequestBody } from "@trigger.dev/core/v3";
import { z } from "zod";
import type { Engine } from "./engine.js";
import { retrieve } from "./retrieve.js";
import type { Run } from "./run.js";

type Reply = { status: number; body: object };
type Route = [pattern: RegExp, answer: (id: string, request: IncomingMessage) => Promise<Reply>];

const digest = (text: string) => createHash("sha256").update(text).digest();
const unsupported = (what: string) =>
  new RangeError(`The embedded runner does not support ${what}. It can trigger, retrieve, cancel and replay runs.`);

/** The part of Trigger.dev's HTTP API that the embedded runner serves. */
export function createApi(
  engine: Engine,
  secretKey: string,
  onProblem: (message: string, error?: unknown) => void,
): RequestListener {
  const authorization = digest(`Bearer ${secretKey}`);

  async function trigger(taskId: string, request: IncomingMessage): Promise<Reply> {
    const parsed = TriggerTaskRequestBody.safeParse(await json(request));
    if (!parsed.success) throw new RangeError(z.prettifyError(parsed.error));
    const { payload, options = {} } = parsed.data;
    if (options.resumeParentOnCompletion) throw unsupported("waiting for another run");
    if (options.debounce) throw unsupported("debounce");
    const packet =
      options.payloadType && typeof payload === "string"
        ? { data: payload, dataType: options.payloadType }
        : { data: JSON.stringify(payload), dataType: "application/json" };
    return { status: 200, body: engine.trigger({ taskId, payload: packet, options }) };
  }

  const withRun = (act: (run: Run) => object | Promise<object>) => async (id: string) => {
    const run = engine.runs.get(id);
    return run ? { status: 200, body: await act(run) } : { status: 404, body: { error: "Not found" } };
  };

  function cancel(run: Run) {
    engine.cancel(run);
    return { id: run.id };
  }

  const routes: Route[] = [
    [/^POST \/api\/v1\/tasks\/([^/]+)\/trigger$/, trigger],
    [/^GET \/api\/v3\/runs\/([^/]+)$/, withRun(retrieve)],
    [/^POST \/api\/v2\/runs\/([^/]+)\/cancel$/, withRun(cancel)],
    [/^POST \/api\/v1\/runs\/([^/]+)\/replay$/, withRun((run) => engine.replay(run))],
  ];

  async function answer(request: IncomingMessage): Promise<Reply> {
    const call = `${request.method} ${request.url?.split("?")[0]}`;
    const refuse = (status: number, error: string) => {
      onProblem(`Refused ${call}: ${error}`);
      return { status, body: { error } };
    };
    if (!timingSafeEqual(digest(request.headers.authorization ?? ""), authorization)) {
      return refuse(401, "Invalid API key");
    }
    try {
      for (const [pattern, route] of routes) {
        const id = pattern.exec(call)?.[1];
        if (id) return await route(decodeURIComponent(id), request);
      }
      throw unsupported(call);
    } catch (error) {
      // A 400, because the SDK repeats a call that got a 5xx, and no repeat would fare better.
      return refuse(400, error instanceof Error ? error.message : String(error));
    }
  }

  return async (request, response) => {
    const { status, body } = await answer(request);
    // Without a token in the reply, the SDK signs one for every trigger. Nothing here would accept it.
    response.writeHead(status, { "content-type": "application/json", "x-trigger-jwt": "none" });
    response.end(JSON.stringify(body, (_key, value) => (typeof value === "bigint" ? String(value) : value)));
  };
}
