import { type IncomingMessage, type OutgoingHttpHeaders, request } from "node:http";
import { isIP } from "node:net";
import { addAbortSignal, pipeline, Readable, type Transform } from "node:stream";
import { connect as connectSecurely } from "node:tls";
import { createBrotliDecompress, createGunzip, createInflate, createInflateRaw } from "node:zlib";
import { guardedConnect, socketHost } from "./guard.js";

const HEADERS = {
  "user-agent": "Mozilla/5.0 (compatible; Intake/1.0)",
  "accept-encoding": "gzip, deflate, br",
  "accept-language": "en,*;q=0.5",
  // Told to close, a server may mark the end of a body by hanging up, and one that was cut off would look whole.
  connection: "keep-alive",
};

type Request = { method: "GET" | "HEAD"; headers: OutgoingHttpHeaders; signal: AbortSignal; onFirstByte: () => void };

/** One request on a connection of its own, which lasts until `signal` is aborted. */
export async function send(url: URL, { method, headers, signal, onFirstByte }: Request): Promise<IncomingMessage> {
  const host = socketHost(url);
  const plain = await guardedConnect(url, signal);
  const servername = isIP(host) ? undefined : host.replace(/\.$/, "");
  const socket = url.protocol === "https:" ? connectSecurely({ socket: plain, host, servername }) : plain;
  // This also listens for the socket's errors, so a reset after the response cannot bring the process down.
  addAbortSignal(signal, socket).once("data", onFirstByte);
  return new Promise((resolve, reject) => {
    const outgoing = request({
      createConnection: () => socket,
      method,
      path: url.pathname + url.search,
      headers: { host: url.host, ...HEADERS, ...headers },
      // Real sites pass Node's 16 KB with cookies and security policies alone.
      maxHeaderSize: 256 * 1024,
    });
    outgoing.on("response", resolve).on("upgrade", resolve).on("error", reject).end();
  });
}

const DECOMPRESSORS = new Map<string, (firstByte: number) => Transform>([
  ["gzip", () => createGunzip()],
  ["x-gzip", () => createGunzip()],
  ["br", () => createBrotliDecompress()],
  // Servers disagree on whether "deflate" has the zlib header.
  ["deflate", (firstByte) => ((firstByte & 0x0f) === 8 ? createInflate() : createInflateRaw())],
]);

/** A response's body, decompressed no faster than it is read. */
export function bodyOf(response: IncomingMessage): AsyncIterable<Buffer> {
  const codings = response.headers["content-encoding"]?.toLowerCase().match(/[\w-]+/g) ?? [];
  return codings.slice(-3).reduceRight<AsyncIterable<Buffer>>((body, coding) => {
    const create = DECOMPRESSORS.get(coding);
    return create ? decompress(body, create) : body;
  }, response);
}

async function* decompress(body: AsyncIterable<Buffer>, create: (firstByte: number) => Transform) {
  const rest = body[Symbol.asyncIterator]();
  const first = await rest.next();
  if (first.done) return;
  const decompressor = create(first.value[0] ?? 0);
  decompressor.write(first.value);
  // An error anywhere in the pipeline reaches whoever reads its end.
  yield* pipeline(Readable.from({ [Symbol.asyncIterator]: () => rest }), decompressor, () => {});
}
