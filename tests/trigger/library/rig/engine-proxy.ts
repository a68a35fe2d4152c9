import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

export const json = (status, body, headers = {}) => ({ status, body: JSON.stringify(body), headers });

/** An HTTP server on loopback. `answer` gets each call, and gives a reply, or nothing to break the connection. */
export async function serve(answer) {
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const reply = await answer({ method, url, headers, body: await text(request) });
    if (!reply) return response.destroy();
    response.writeHead(reply.status, { "content-type": "application/json", "x-trigger-jwt": "none", ...reply.headers });
    response.end(reply.body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() };
}

/** Stands between this process and the runner. `fault(pass, call)` decides what becomes of each call. */
export async function startEngineProxy(runnerUrl) {
  const proxy = { fault: undefined, calls: [] };
  const server = await serve((call) => {
    const { method, url, headers, body } = call;
    async function pass() {
      const reply = await fetch(runnerUrl + url, {
        method,
        headers: { authorization: headers.authorization },
        body: body || undefined,
      });
      return { status: reply.status, body: await reply.text() };
    }
    proxy.calls.push(call);
    return proxy.fault ? proxy.fault(pass, call) : pass();
  });
  return Object.assign(proxy, server);
}
