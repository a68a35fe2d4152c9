import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { brotliCompressSync, constants, deflateSync, gzipSync } from "node:zlib";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { readReply } from "../../../../trigger/extract/fetch/reply.js";
import { safeFetch } from "../../../../trigger/extract/fetch/safe-fetch.js";

beforeEach(() => void vi.stubEnv("INTAKE_FETCH_ALLOW", "127.0.0.1/32"));

const BODY = Array.from({ length: 300 }, (_, number) => number).join(" ");
const LENGTH = `Content-Length: ${BODY.length}\r\n`;
const CHUNKED = "Transfer-Encoding: chunked\r\n";
const GZIP = gzipSync(BODY);
const FLUSHED = gzipSync(BODY, { finishFlush: constants.Z_SYNC_FLUSH });

const ok = (fields: string, body = BODY) => `HTTP/1.1 200 OK\r\n${fields}\r\n${body}`;
const chunks = (afterSize = "") => `${BODY.length.toString(16)}${afterSize}\r\n${BODY}\r\n0\r\n\r\n`;
function encoded(coding: string, ...parts: (Buffer | string)[]) {
  const body = parts.map((part) => part.toString("latin1")).join("");
  return ok(`Content-Encoding: ${coding}\r\nContent-Length: ${body.length}\r\n`, body);
}

/** A server that gives these replies in turn, byte for byte, and hangs up after each. */
async function serve(...replies: string[]) {
  const requests: string[] = [];
  const server = createServer((socket) => {
    socket.on("error", () => {});
    socket.once("data", (request) => socket.end(replies[requests.push(request.toString("latin1")) - 1], "latin1"));
  });
  onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`, requests };
}

test.each([
  ["a folded header", ok(`Content-Length:\r\n\t${BODY.length}\r\n`, `${BODY}more`)],
  ["a space before a colon", ok(`Content-Length : ${BODY.length}\r\n`, `${BODY}more`)],
  ["a control byte in a cookie", ok(`Set-Cookie: a=\x01\r\n${LENGTH}`)],
  ["lines that are no headers", ok(`Warning on line 3\r\n: x\r\nCaf\xe9 au lait: 1\r\n__proto__: 1\r\n${LENGTH}`)],
  ["bare line feeds", ok(CHUNKED, chunks()).replaceAll("\r", "")],
  ["a stray carriage return", ok(`Server: old\r\r\n${LENGTH}`)],
  ["its length twice", ok(LENGTH + LENGTH)],
  ["a length that is no number", ok("Content-Length: unknown\r\n")],
  ["a wrong length beside chunks", ok(`${CHUNKED}Content-Length: 999999999\r\n`, chunks())],
  ["padding and an extension after a chunk's size", ok(CHUNKED, chunks("  ;a=b c"))],
  ["an odd status line", ok(LENGTH).replace("HTTP/1.1 200 OK", "\xef\xbb\xbfhttp/2  200")],
  ["early hints", `\r\nHTTP/1.1 103 Early Hints\r\nContent-Length: 1\r\n\r\n${ok(LENGTH)}`],
  ["bytes after its gzip", encoded("gzip", GZIP, "\n<!-- served in 3 ms -->")],
  ["gzip with no trailer", encoded("gzip", GZIP.subarray(0, -8))],
  ["gzip with half a trailer", encoded("gzip", GZIP.subarray(0, -3))],
  ["gzip that was flushed and never closed", encoded("gzip", FLUSHED)],
  ["gzip in two parts", encoded("gzip", gzipSync(BODY.slice(0, 99)), gzipSync(BODY.slice(99)))],
  ["every field of a gzip header", encoded("gzip", "\x1f\x8b\x08\x1e......\x02\0..name\0note\0..", GZIP.subarray(10))],
  ["deflate with no checksum", encoded("deflate", deflateSync(BODY).subarray(0, -4))],
  ["bytes after its Brotli", encoded("br", brotliCompressSync(BODY), "\n")],
])("a reply with %s is read, however it is split", async (_, reply) => {
  expect(String((await safeFetch((await serve(reply)).url)).bytes)).toBe(BODY);
  const byteByByte = Readable.from([...reply].map((byte) => Buffer.from(byte, "latin1")));
  expect(await text((await readReply(byteByByte)).body)).toBe(BODY);
});

test.each([
  ["two lengths that differ", ok(`${LENGTH}Content-Length: 5\r\n`), "damaged"],
  ["a chunk with no size", ok(CHUNKED, "text\r\n"), "damaged"],
  ["a chunk longer than its size", ok(CHUNKED, "2\r\nabc\r\n0\r\n\r\n"), "damaged"],
  ["no last chunk", ok(CHUNKED, chunks().slice(0, -5)), "broke off"],
  ["gzip that lacks its last byte of data", encoded("gzip", GZIP.subarray(0, -9)), "broke off"],
  ["gzip that hangs up at a flush", ok("Content-Encoding: gzip\r\n", FLUSHED.toString("latin1")), "broke off"],
  ["over 256 KB of headers", ok("A: b\r\n".repeat(44_000)), "damaged"],
  ["over 256 KB of interim replies", "HTTP/1.1 100 Continue\r\n\r\n".repeat(11_000) + ok(LENGTH), "damaged"],
])("a reply with %s is not taken for whole", async (_, reply, words) => {
  await expect(safeFetch((await serve(reply)).url)).rejects.toMatchObject({
    name: "PassingStepError:source_unreachable",
    message: expect.stringContaining(words),
  });
});

test.each([
  ["with no trailer", encoded("gzip", GZIP.subarray(0, -8))],
  ["in parts that are each within it", encoded("gzip", gzipSync(BODY.slice(0, 500)), gzipSync(BODY.slice(500)))],
  ["in chunks, under a smaller length", ok(`${CHUNKED}Content-Length: 5\r\n`, chunks())],
])("the size limit holds for a body %s", async (_, reply) => {
  const { url } = await serve(reply);
  await expect(safeFetch(url, { maxBytes: BODY.length - 1 })).rejects.toMatchObject({ reason: "too_large" });
});

test("a cookie with a control byte is not sent back, and the others are", async () => {
  const redirect = "HTTP/1.1 302 Found\r\nLocation : /next\r\nSet-Cookie: bad=a\x01b\r\nSet-Cookie: good=1\r\n\r\n";
  const { url, requests } = await serve(redirect, ok(LENGTH));
  expect((await safeFetch(url)).url).toBe(`${url}next`);
  expect(requests[1]).toContain("\r\ncookie: good=1\r\n");
});

test("a 204 ends with its headers, though the connection stays open", async () => {
  const connection = new Readable({ read() {} });
  connection.push("HTTP/1.1 204 No Content\r\nContent-Encoding: br\r\n\r\n");
  expect(await text((await readReply(connection)).body)).toBe("");
});
