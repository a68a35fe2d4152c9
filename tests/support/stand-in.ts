import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { resolve } from "node:path";
import { text } from "node:stream/consumers";
import { REAPER_ID } from "../../trigger/library/engine/engine.js";
import { type RunnerOptions, startRunner } from "../../trigger/runner/runner.js";
import { cleanEnv, until } from "./product.js";

export const SERVER_KEY = "tr_prod_sk_of_the_servers";
export const WORKER_KEY = "tr_prod_of_the_workers";

/**
 * Intake's tasks on the embedded runner, behind an address that takes production keys and records every call.
 * To the servers and to the workers it is Trigger.dev, and as there, the two have different keys.
 */
export async function startStandIn(env: Record<string, string>, onRunEnded?: RunnerOptions["onRunEnded"]) {
  const calls = [];
  /** While `answer` is set, it replies in the engine's place. */
  const fault = { answer: undefined };
  const front = createServer(async (request, response) => {
    const { method, url: path } = request;
    const body = await text(request);
    calls.push({ method, path, key: request.headers.authorization?.slice(7), body: body && JSON.parse(body) });
    if (fault.answer) return fault.answer(response);
    const headers = { authorization: `Bearer ${runner.secretKey}` };
    try {
      const reply = await fetch(runner.url + path, { method, headers, body: body || undefined });
      const answer = await reply.text();
      response.writeHead(reply.status, { "content-type": "application/json", "x-trigger-jwt": "none" }).end(answer);
    } catch {
      response.destroy();
    }
  });
  await once(front.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(front.address() as AddressInfo).port}`;

  // The runner gives its workers its own address and key, so they are replaced as each worker starts.
  const redirect = `Object.assign(process.env, ${JSON.stringify({ TRIGGER_API_URL: url, TRIGGER_SECRET_KEY: WORKER_KEY })})`;
  const runner = await startRunner({
    configFile: resolve("trigger.config.ts"),
    workers: 3,
    env: {
      INTAKE_FETCH_ALLOW: "127.0.0.0/8",
      INTAKE_LOG_LEVEL: "silent",
      NODE_OPTIONS: `${cleanEnv().NODE_OPTIONS} --import=data:text/javascript,${encodeURIComponent(redirect)}`,
      ...env,
    },
    skipSchedules: true,
    onRunEnded,
  });

  return {
    url,
    calls,
    fault,
    /** What a server needs to use it. */
    env: { TRIGGER_API_URL: url, TRIGGER_SECRET_KEY: SERVER_KEY, TRIGGER_PROJECT_REF: "proj_embedded" },
    /** For a test that expects the ledger to stand still. With nothing open, a wake-up schedules no other. */
    async cancelWakeUps() {
      const open = () => runner.engine.runs.all().filter((run) => run.taskId === REAPER_ID && !run.finishedAt);
      await until("the wake-ups to end", async () => {
        for (const { id, status } of open())
          if (status === "DELAYED") await fetch(`${url}/api/v2/runs/${id}/cancel`, { method: "POST" });
        return open().length === 0;
      });
    },
    async stop() {
      await runner.stop();
      front.close().closeAllConnections();
    },
  };
}
