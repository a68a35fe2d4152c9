import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { answers } from "../../../../trigger/content/fetch/connection.js";
import { gaveNoAnswer } from "../../../../trigger/content/fetch/errors.js";
import { safeFetch } from "../../../../trigger/content/fetch/safe-fetch.js";
import { reply, startSite } from "../../../support/site.js";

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

test.each<[string, boolean, RequestListener]>([
  ["hangs up at once", false, ({ socket }) => socket.destroy()],
  ["resets the connection", false, ({ socket }) => socket.resetAndDestroy()],
  ["hangs up within its headers", true, ({ socket }) => socket.end("HTTP/1.1 200 OK\r\n")],
  ["reports an outage", true, (_, response) => response.writeHead(503).end()],
])("a host that %s is retried, and has answered: %s", async (_, answered, listener) => {
  const { origin } = await serve(listener);
  const failure = await failureAt(origin);
  expect([failure.name, gaveNoAnswer(failure), await answers(origin)]).toEqual([UNREACHABLE, !answered, answered]);
});

test("a refused connection is no answer, unless a redirect led to it", async () => {
  const [site, closed] = [await startSite(), await startSite()];
  onTestFinished(site.close);
  closed.close();
  const failure = await failureAt(closed.origin);
  expect([failure.name, gaveNoAnswer(failure), await answers(closed.origin)]).toEqual([UNREACHABLE, true, false]);
  expect(gaveNoAnswer(await failureAt(site.address(reply.status(302, { location: closed.origin })).url))).toBe(false);
});

test("a host that accepts and stays silent gives no answer, and a probe waits 5 s for it", async () => {
  const { server, origin } = await serve(() => {});
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] });
  const probe = answers(origin);
  await once(server, "request");
  vi.advanceTimersByTime(5000);
  expect(await probe).toBe(false);

  const failure = failureAt(origin);
  await once(server, "request");
  vi.advanceTimersByTime(30_000);
  expect([(await failure).name, gaveNoAnswer(await failure)]).toEqual([UNREACHABLE, true]);
});

test("a probe is one HEAD request for the root, and follows no redirect", async () => {
  const requests: string[] = [];
  const { origin } = await serve(({ method, url }, response) => {
    requests.push(`${method} ${url}`);
    response.writeHead(302, { location: "/elsewhere" }).end();
  });
  expect([await answers(origin), requests]).toEqual([true, ["HEAD /"]]);
});

test("a TLS error is an answer", async () => {
  const origin = (await serve(() => {})).origin.replace("http", "https");
  expect([gaveNoAnswer(await failureAt(origin)), await answers(origin)]).toEqual([false, true]);
});
