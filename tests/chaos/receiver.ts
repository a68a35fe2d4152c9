import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createDice } from "./dice.js";

/** A webhook's receiver that now and then fails, or takes an event and drops the connection. */
export async function startReceiver(seed: number) {
  const dice = createDice(seed, "receiver");
  /** The ids of the events that it has taken. */
  const heard = new Set<string>();
  const server = createServer((request, response) => {
    request.resume();
    if (dice.chance(0.02)) return response.writeHead(500).end();
    heard.add(String(request.headers["webhook-id"]));
    return dice.chance(0.01) ? response.destroy() : response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const env = {
    INTAKE_WEBHOOK_URL: `http://127.0.0.1:${server.address().port}/`,
    INTAKE_WEBHOOK_SECRET: `whsec_${randomBytes(32).toString("base64")}`,
  };
  return { heard, env, close: () => server.close().closeAllConnections() };
}
