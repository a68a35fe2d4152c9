import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { safeFetch } from "../../../../trigger/extract/fetch/safe-fetch.js";

// The system finds no name, as on a Mac that is offline, and the only name server is the test's own.
const names = vi.hoisted(() => ({ server: "127.0.0.1:9" }));
vi.mock("node:dns", () => ({
  lookup: (host, _, done) => process.nextTick(done, Object.assign(new Error(host), { code: "ENOTFOUND" })),
}));
vi.mock("node:dns/promises", async (original) => {
  const { Resolver } = await original();
  return {
    Resolver: class extends Resolver {
      constructor(options) {
        super(options);
        this.setServers([names.server]);
      }
    },
  };
});

beforeEach(() => void vi.stubEnv("INTAKE_FETCH_ALLOW", "127.0.0.1/32"));
afterEach(() => void vi.useRealTimers());

async function serve(listener: RequestListener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, "listening");
  return { server, origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

const failureAt = (url: string) => safeFetch(url).catch((error) => error);
const UNREACHABLE = "PassingStepError:source_unreachable";

test.each<[string, RequestListener]>([
  ["hangs up at once", ({ socket }) => socket.destroy()],
  ["resets the connection", ({ socket }) => socket.resetAndDestroy()],
  ["hangs up within its headers", ({ socket }) => socket.end("HTTP/1.1 200 OK")],
  ["reports an outage", (_, response) => response.writeHead(503).end()],
])("a host that %s is retried", async (_, listener) => {
  const { origin } = await serve(listener);
  expect((await failureAt(origin)).name).toBe(UNREACHABLE);
});

test("a host that accepts and stays silent is given 30 s", async () => {
  const { server, origin } = await serve(() => {});
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] });
  const failure = failureAt(origin);
  await once(server, "request");
  vi.advanceTimersByTime(30_000);
  expect((await failure).name).toBe(UNREACHABLE);
});

/** A name server that answers every query with this code. */
async function serveNames(code: number) {
  const server = createSocket("udp4", (query, { port, address }) => {
    query.writeUInt16BE(0x8180 + code, 2);
    server.send(query, port, address);
  });
  await once(server.bind(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `127.0.0.1:${server.address().port}`;
}

test.each([
  ["has no such name", 3, "PermanentStepError:source_not_found"],
  ["has no address for it", 0, "PermanentStepError:source_not_found"],
  ["cannot reach the others", 2, UNREACHABLE],
  ["refuses", 5, UNREACHABLE],
])("a host that the system does not find, when the name server %s", async (_, code, name) => {
  names.server = await serveNames(code);
  expect((await failureAt("http://gone.example/")).name).toBe(name);
});
