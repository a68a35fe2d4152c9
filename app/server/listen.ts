import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { errorCode } from "../../db/connection/errors.js";

export type Listener = { url: string; answerWith(listener: RequestListener): void; close(): Promise<void> };

const STARTING = JSON.stringify({ error: { code: "starting", message: "Intake is starting. Try again shortly." } });
/** Requests that are under way get this long to finish. */
const CLOSE_MS = 2000;

/** Takes the port at once, so that a taken one is reported before anything else starts. It answers 503 until told otherwise. */
export async function listen(host: string, port: number): Promise<Listener> {
  let listener: RequestListener = (_request, response) =>
    response.writeHead(503, { "content-type": "application/json", "retry-after": "1" }).end(STARTING);
  // Node's five minutes would cut off 100 MB on a phone's connection.
  const server = createServer({ requestTimeout: 3_600_000, keepAliveTimeout: 65_000 }, (request, response) =>
    listener(request, response),
  );

  await once(server.listen(port, host), "listening").catch((error: Error) => {
    const code = errorCode(error);
    if (code === "EADDRINUSE")
      throw new Error(`Port ${port} is already in use. Stop what is using it, or set PORT to another.`);
    if (code === "EACCES") throw new Error(`This user may not listen on port ${port}. Set PORT to one above 1023.`);
    throw new Error(`INTAKE_HOST must be an address of this machine. ${error.message}`);
  });

  const name = ["0.0.0.0", "::"].includes(host) ? "localhost" : host.includes(":") ? `[${host}]` : host;
  return {
    url: `http://${name}:${(server.address() as AddressInfo).port}`,
    answerWith(next) {
      listener = next;
    },
    async close() {
      const cutOff = setTimeout(() => server.closeAllConnections(), CLOSE_MS);
      const idle = setInterval(() => server.closeIdleConnections(), 20);
      await once(server.close(), "close");
      clearTimeout(cutOff);
      clearInterval(idle);
    },
  };
}
