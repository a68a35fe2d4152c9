// Reads an HTTP/1 reply as leniently as browsers do. Node's parser refuses many replies that real sites send, even in
// its lenient mode, and different ones in each version. Its strictness protects connections that carry several
// messages; ours carry one.
import type { IncomingHttpHeaders } from "node:http";
import { ByteReader } from "./byte-reader.js";
import { decompress } from "./decompress.js";
import { malformed } from "./errors.js";

/** `body` is decompressed no faster than it is read. It throws if the reply turns out to be cut off. */
export type Reply = { status: number; headers: IncomingHttpHeaders; body: AsyncIterable<Buffer> };

/** Chromium's limit. Real sites pass Node's 16 KB with cookies and security policies alone. */
const MAX_HEAD_BYTES = 256 * 1024;
const MAX_CHUNK_LINE_BYTES = 16 * 1024;

/** A few stray bytes may come first, such as a byte order mark. */
const STATUS_LINE = /^.{0,4}HTTP\/\d(?:\.\d)? +(\d{3})(?!\d)/is;
/** Headers whose repetitions add up. Of any other, the first counts. */
const LISTS = new Set(["content-encoding", "content-length", "transfer-encoding"]);

export async function readReply(connection: AsyncIterable<Buffer>): Promise<Reply> {
  const input = new ByteReader(connection);
  const { status, headers } = await readHead(input);
  const isChunked = /\bchunked\b/i.test(headers["transfer-encoding"] ?? "");
  const length = isChunked ? undefined : statedLength(headers);
  headers["content-length"] = length?.toString();

  const hasBody = status !== 204 && status !== 205;
  const body = hasBody && isChunked ? readChunks(input) : input.stream(hasBody ? length : 0);
  const hasKnownEnd = isChunked || length !== undefined;
  return { status, headers, body: decompress(body, headers["content-encoding"], hasKnownEnd) };
}

async function readHead(input: ByteReader): Promise<Pick<Reply, "status" | "headers">> {
  let allowance = MAX_HEAD_BYTES;
  const nextLine = async () => {
    const line = await input.line(allowance);
    allowance -= line.length;
    return line;
  };
  const isBlank = (line: string) => /^\r?\n$/.test(line);

  for (;;) {
    const first = await nextLine();
    if (isBlank(first)) continue;
    const status = Number(STATUS_LINE.exec(first)?.[1]);
    if (!status) throw malformed("The reply is not HTTP.");
    let fields = "";
    for (let line = await nextLine(); !isBlank(line); line = await nextLine()) fields += line;
    // An interim reply, such as 103 Early Hints, is followed by the real one.
    if (status >= 200 || status === 101) return { status, headers: parseFields(fields) };
  }
}

function parseFields(fields: string): IncomingHttpHeaders {
  const headers: IncomingHttpHeaders = Object.create(null);
  const cookies: string[] = [];
  // A line that begins with a space continues the one before it.
  for (const line of fields.replace(/\r?\n[ \t]+/g, " ").split(/[\r\n]+/)) {
    const colon = line.indexOf(":");
    if (colon < 1) continue;
    const name = trim(line.slice(0, colon)).toLowerCase();
    const value = trim(line.slice(colon + 1));
    if (name === "set-cookie") cookies.push(value);
    else if (LISTS.has(name) && name in headers) headers[name] += `,${value}`;
    else headers[name] ??= value;
  }
  headers["set-cookie"] = cookies;
  return headers;
}

/** `String.trim` would also take the byte A0, with which a letter of UTF-8 can end. */
function trim(text: string): string {
  return /[^ \t](?:.*[^ \t])?/s.exec(text)?.[0] ?? "";
}

/** A length that is no number counts as none. Two that differ leave no way to tell whether the body is whole. */
function statedLength({ "content-length": stated = "" }: IncomingHttpHeaders): number | undefined {
  const [length = "", ...others] = stated.split(",").map(trim);
  if (others.some((other) => other !== length)) throw malformed("The reply states several lengths.");
  return /^\d+$/.test(length) ? Number(length) : undefined;
}

async function* readChunks(input: ByteReader): AsyncGenerator<Buffer> {
  for (;;) {
    const [, digits] = /^([\da-f]{1,32})\s*(?:;|$)/i.exec(await input.line(MAX_CHUNK_LINE_BYTES)) ?? [];
    if (!digits) throw malformed("A chunk has no size.");
    const size = Number.parseInt(digits, 16);
    if (size === 0) return;
    yield* input.stream(size);
    if ((await input.line(2)).trim()) throw malformed("A chunk is longer than its size.");
  }
}
