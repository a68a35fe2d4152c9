import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";

/**
 * As much of Trigger.dev's API as its CLI needs to build and index a project. `answer` may serve more of it.
 * `indexed` gets what the indexer reports: the tasks, or its error.
 */
export async function startMockPlatform(answer: (path: string, body) => object | undefined = () => undefined) {
  const indexed = [];

  function route(path: string, body): object | undefined {
    if (/^\/api\/v1\/projects\/\w+\/(prod|dev)$/.test(path))
      return { apiKey: "tr_prod_root", name: "test", apiUrl: url, projectId: "project" };
    if (path === "/api/v2/whoami") return { userId: "user", email: "dev@example.com", dashboardUrl: url };
    if (path.endsWith("/dev/dequeue")) return { dequeuedMessages: [] };
    if (path.endsWith("/dev/config")) {
      const intervals = { dequeueIntervalWithRun: 1000, dequeueIntervalWithoutRun: 1000 };
      return { ...intervals, environmentId: "dev", maxConcurrentRuns: 1, engineUrl: url };
    }
    if (path.endsWith("/deploy-settings")) return { build_path: "depot" };
    if (path.endsWith("/envvars")) return { variables: telemetry };
    if (!/\/(background-workers|fail)$/.test(path)) return answer(path, body);
    indexed.push(body.metadata ?? body);
    return { id: "worker", version: "1", contentHash: "hash" };
  }

  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url, url);
    const bytes = await buffer(request);
    const reply = pathname.startsWith("/otel") ? {} : route(pathname, bytes.length > 0 && JSON.parse(String(bytes)));
    response.writeHead(reply ? 200 : 404, { "content-type": "application/json", "x-trigger-jwt": "none" });
    response.end(JSON.stringify(reply ?? { error: "Not found" }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const telemetry = {
    OTEL_EXPORTER_OTLP_ENDPOINT: `${url}/otel`,
    TRIGGER_OTEL_EXPORTER_OTLP_ENDPOINT: `${url}/otel`,
    TRIGGER_OTEL_METRICS_ENDPOINT: `${url}/otel/v1/metrics`,
  };

  /** A process that talks to the mock alone. Of several `--import` flags the CLI passes on only its own. */
  const env = {
    ...telemetry,
    TRIGGER_API_URL: url,
    TRIGGER_TELEMETRY_DISABLED: "1",
    NODE_OPTIONS: `--require=${import.meta.dirname}/loopback-only.js`,
  };
  return { env, indexed, close: () => server.close().closeAllConnections() };
}
