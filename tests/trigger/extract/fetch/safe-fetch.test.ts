import { once } from "node:events";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from "node:zlib";
import { afterAll, afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { downloadFile } from "../../../../trigger/extract/fetch/download.js";
import { SafeFetchError, safeFetch } from "../../../../trigger/extract/fetch/safe-fetch.js";
import { MEGABYTE } from "../../../../trigger/extract/limits.js";
import { type Reply, reply, startSite } from "../../../support/site.js";
import { certificate, selfSigned } from "./certificate.js";

const [site, other] = [await startSite(), await startSite()];
beforeEach(() => void vi.stubEnv("INTAKE_FETCH_ALLOW", "127.0.0.1/32"));
afterEach(() => void vi.useRealTimers());
afterAll(() => {
  site.close();
  other.close();
});

const at = (answer: Reply) => site.address(answer).url;
const redirect = (location: string, headers = {}) => reply.status(302, { location, ...headers });
const encoded = (body: Buffer, coding: string) => reply.body(body, "text/plain", { "content-encoding": coding });
const echo: Reply = (response, request) => response.end(JSON.stringify(request.headers));
const textAt = async (url: string) => (await safeFetch(url)).bytes.toString();
const permanent = (reason: string) => ({ name: `PermanentStepError:${reason}` });
const UNREACHABLE = { name: "PassingStepError:source_unreachable" };

test("an address that is not allowed gets no request, by number or by name", async () => {
  vi.stubEnv("INTAKE_FETCH_ALLOW", "");
  const { url, requests } = site.address(reply.article());
  for (const link of [url, url.replace("127.0.0.1", "localhost")]) {
    await expect(safeFetch(link)).rejects.toBeInstanceOf(SafeFetchError);
  }
  expect(requests).toEqual([]);
});

test("a name that resolves to an allowed address is fetched", async () => {
  expect(await textAt(at(reply.body("hello", "text/plain")).replace("127.0.0.1", "localhost"))).toBe("hello");
});

test("the address is checked again after a redirect", async () => {
  const target = other.address(reply.article());
  const url = at((response, request) => {
    vi.stubEnv("INTAKE_FETCH_ALLOW", "");
    redirect(target.url)(response, request);
  });
  await expect(safeFetch(url)).rejects.toMatchObject(permanent("fetch_refused"));
  expect(target.requests).toEqual([]);
});

test("ten redirects are followed, and eleven are refused", async () => {
  const end = at(reply.article());
  let url = end;
  for (let hop = 0; hop < 10; hop++) url = at(redirect(new URL(url).pathname));
  expect((await safeFetch(url)).url).toBe(end);
  await expect(safeFetch(at(redirect(url)))).rejects.toMatchObject(permanent("fetch_refused"));
});

test("a redirect to something that is not a web address is refused", async () => {
  for (const answer of [redirect(site.origin.replace("http", "ftp")), redirect("http://"), reply.status(302)]) {
    await expect(safeFetch(at(answer))).rejects.toMatchObject(permanent("fetch_refused"));
  }
});

test("a redirect may be written in UTF-8", async () => {
  const end = at(reply.article());
  const { url } = await safeFetch(at(redirect(Buffer.from(`${end}?q=é`).toString("latin1"))));
  expect(decodeURI(url)).toBe(`${end}?q=é`);
});

test("a link's password goes to its own origin only, and into no message", async () => {
  const signedIn = (url: string) => url.replace("//", "//ada:s%40cret@");
  const sent = async (url: string) => JSON.parse(await textAt(signedIn(at(redirect(url))))).authorization;
  expect(await sent(at(echo))).toBe(`Basic ${btoa("ada:s@cret")}`);
  expect(await sent(other.address(echo).url)).toBeUndefined();
  const { message } = await safeFetch(`${signedIn(at(reply.status(401)))}?key=hush`).catch((error) => error);
  expect(message).toBe("127.0.0.1 asks for a sign-in (HTTP 401).");
});

test("cookies come back along a chain of redirects, to the host that set them", async () => {
  const setCookie = ["seen=1; Path=/", "private=1; Secure", "foreign=1; Domain=example.com"];
  const sent = async (url: string) => JSON.parse(await textAt(at(redirect(url, { "set-cookie": setCookie })))).cookie;
  expect(await sent(at(echo))).toBe("seen=1");
  expect(await sent(at(echo).replace("127.0.0.1", "localhost"))).toBeUndefined();
});

test.each([
  ["gzip", gzipSync],
  ["deflate", deflateSync],
  ["deflate", deflateRawSync],
  ["br", brotliCompressSync],
  ["gzip, br", (text: string) => brotliCompressSync(gzipSync(text))],
])("a body in %s is decompressed, and retried if it is incomplete", async (coding, compress) => {
  const text = Array.from({ length: 2000 }, (_, number) => number).join(" ");
  expect(await textAt(at(encoded(compress(text), coding)))).toBe(text);
  await expect(safeFetch(at(encoded(compress(text).subarray(0, 500), coding)))).rejects.toMatchObject(UNREACHABLE);
});

const cutOff =
  (headers: object, body: Buffer | string = "half"): Reply =>
  (response) =>
    response.writeHead(200, { ...headers }).write(body, () => response.destroy());

test.each<[string, Reply]>([
  ["a reset", (response) => response.destroy()],
  ["a body shorter than announced", cutOff({ "content-length": 99 })],
  ["a chunked body with no end", cutOff({})],
  ["a compressed body with no end", cutOff({ "content-encoding": "gzip" }, gzipSync("half").subarray(0, 14))],
  ["damaged gzip", encoded(Buffer.from("this is not gzip"), "gzip")],
  ["damaged Brotli", encoded(Buffer.alloc(99, 0xff), "br")],
  ["an answer that is not HTTP", (response) => response.socket?.end("hello\r\n\r\n")],
  ["an outage", reply.status(503)],
])("%s is retried", async (_, answer) => {
  await expect(safeFetch(at(answer))).rejects.toMatchObject(UNREACHABLE);
});

test("a page may be 20 MB after decompression and no more", async () => {
  const page = (size: number) => at(encoded(gzipSync(Buffer.alloc(size), { level: 1 }), "gzip"));
  expect((await safeFetch(page(20 * MEGABYTE))).bytes.length).toBe(20 * MEGABYTE);
  await expect(safeFetch(page(20 * MEGABYTE + 1))).rejects.toThrow("limit of 20 MB");
});

test("a file may be 100 MB, and a larger one is refused on its announced size", async () => {
  const { bytes } = await downloadFile(at(reply.body(Buffer.alloc(100 * MEGABYTE), "application/pdf")));
  expect(bytes.length).toBe(100 * MEGABYTE);
  const announce: Reply = (response) =>
    response.writeHead(200, { "content-length": 100 * MEGABYTE + 1 }).flushHeaders();
  await expect(downloadFile(at(announce))).rejects.toThrow("limit of 100 MB");
});

/** Starts a fetch whose body stays open, and stops the clock. */
async function held(fetch: (url: string) => Promise<unknown>) {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "setInterval", "clearInterval", "Date"] });
  let outcome: Promise<unknown> = Promise.resolve();
  const response = await new Promise<Parameters<Reply>[0]>((resolve) => {
    outcome = fetch(at(resolve)).catch((error) => error);
  });
  response.write("a");
  return { response, outcome };
}

test("a page may take 30 seconds and no more", async () => {
  const timely = await held(textAt);
  vi.advanceTimersByTime(29_999);
  timely.response.end("b");
  expect(await timely.outcome).toBe("ab");

  const late = await held(textAt);
  vi.advanceTimersByTime(30_000);
  expect(await late.outcome).toMatchObject(UNREACHABLE);
});

test("a download that only trickles ends long before its time is up", async () => {
  const { outcome } = await held(downloadFile);
  vi.advanceTimersByTime(30_000);
  expect(await outcome).toMatchObject({ ...UNREACHABLE, message: "127.0.0.1 was too slow to answer." });
});

test("an aborted fetch throws the signal's own reason, and hangs up", async () => {
  const run = new AbortController();
  const { response, outcome } = await held((url) => safeFetch(url, { signal: run.signal }));
  run.abort(new Error("cancelled"));
  await once(response, "close");
  expect(await outcome).toBe(run.signal.reason);
});

test.each([
  ["that nobody vouches for", selfSigned(), "cannot be trusted"],
  [
    "sent without its intermediate",
    certificate("localhost", certificate("Middle", certificate("Root"))),
    "intermediate",
  ],
])("a certificate %s is rejected for good", async (_, identity, words) => {
  const server = createServer(identity).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const failure = await safeFetch(`https://localhost:${(server.address() as AddressInfo).port}`).catch(
    (error) => error,
  );
  expect(failure).toMatchObject({ ...permanent("source_rejected"), message: expect.stringContaining(words) });
});

test("a site that does not speak TLS is rejected for good", async () => {
  await expect(safeFetch(site.origin.replace("http", "https"))).rejects.toMatchObject(permanent("source_rejected"));
});

test.each([
  ['attachment; filename="annual report.pdf"', "annual report.pdf"],
  ["attachment; filename=a.pdf; filename*=UTF-8''%C3%A9t%C3%A9%00.pdf", "été.pdf"],
  ['inline; filename="../../up.pdf"', "up.pdf"],
  ["inline", expect.stringMatching(/^[\da-f-]{36}$/)],
])("a download offered as %s is named", async (disposition, name) => {
  const url = at(reply.body("%PDF-", "application/pdf", { "content-disposition": disposition }));
  expect((await downloadFile(url)).fileName).toEqual(name);
});
