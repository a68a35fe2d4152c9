// Undoes a reply's Content-Encoding. A body is whole when its compressed data has reached its own end mark. Servers get
// what follows the mark wrong, by leaving out the checksum or adding output of their own, so browsers ignore it.
import type { Transform } from "node:stream";
import { createBrotliDecompress, createInflateRaw, type Zlib } from "node:zlib";
import { ByteReader } from "./byte-reader.js";
import { malformed, truncated } from "./errors.js";

type Decoder = (input: ByteReader, hasKnownEnd: boolean) => AsyncGenerator<Buffer>;

const DECODERS = new Map<string, Decoder>([
  ["gzip", gunzip],
  ["x-gzip", gunzip],
  ["deflate", inflate],
  ["br", (input) => decode(input, createBrotliDecompress(), false)],
]);

/** `hasKnownEnd` says that `body` throws if it is cut off. A coding that is not known is taken for none. */
export function decompress(body: AsyncIterable<Buffer>, codings: string | undefined, hasKnownEnd: boolean) {
  const names = codings?.toLowerCase().match(/[\w-]+/g) ?? [];
  return names.slice(-3).reduceRight(async function* (encoded, name): AsyncIterable<Buffer> {
    const input = new ByteReader(encoded);
    const decoder = DECODERS.get(name);
    const isEmpty = (await input.peek(1)).length === 0;
    yield* decoder && !isEmpty ? decoder(input, hasKnownEnd) : input.stream();
  }, body);
}

const GZIP_START = Buffer.of(0x1f, 0x8b, 0x08);
const GZIP_FLAGS = { headerChecksum: 2, extra: 4, name: 8, comment: 16 };
const GZIP_TRAILER_BYTES = 8;
const MAX_GZIP_NAME_BYTES = 64 * 1024;

/** Several gzip files in a row are one body. */
async function* gunzip(input: ByteReader, hasKnownEnd: boolean): AsyncGenerator<Buffer> {
  do {
    await skipGzipHeader(input);
    yield* decode(input, createInflateRaw(), hasKnownEnd);
    await input.take(GZIP_TRAILER_BYTES);
  } while (GZIP_START.equals(await input.peek(GZIP_START.length)));
}

async function skipGzipHeader(input: ByteReader): Promise<void> {
  const header = await input.take(10);
  if (header.length < 10) throw truncated();
  if (!GZIP_START.equals(header.subarray(0, GZIP_START.length))) throw malformed("The body is not gzip.");
  const flags = header.readUInt8(3);
  if (flags & GZIP_FLAGS.extra) {
    const [low = 0, high = 0] = await input.take(2);
    await input.take(high * 256 + low);
  }
  if (flags & GZIP_FLAGS.name) await input.line(MAX_GZIP_NAME_BYTES, 0);
  if (flags & GZIP_FLAGS.comment) await input.line(MAX_GZIP_NAME_BYTES, 0);
  if (flags & GZIP_FLAGS.headerChecksum) await input.take(2);
}

async function* inflate(input: ByteReader, hasKnownEnd: boolean): AsyncGenerator<Buffer> {
  // Servers disagree on whether "deflate" has zlib's header of two bytes.
  const [first = 0] = await input.peek(1);
  if ((first & 0x0f) === 8) await input.take(2);
  yield* decode(input, createInflateRaw(), hasKnownEnd);
}

/** What deflate writes when it is flushed, and the empty block that would have closed it. */
const FLUSH_MARK = Buffer.of(0x00, 0x00, 0xff, 0xff);
const END_MARK = Buffer.of(0x03, 0x00);

/** Decodes up to the data's end mark, and leaves what follows in `input`. */
async function* decode(input: ByteReader, decoder: Transform & Zlib, mayEndAtFlush: boolean): AsyncGenerator<Buffer> {
  async function feed(): Promise<void> {
    let tail = Buffer.alloc(0);
    for (let piece = await input.read(); piece; piece = await input.read()) {
      const before = decoder.bytesWritten;
      await new Promise((written) => decoder.write(piece, written));
      const used = decoder.bytesWritten - before;
      if (used < piece.length) return input.unread(piece.subarray(used));
      tail = Buffer.concat([tail, piece.subarray(-FLUSH_MARK.length)]).subarray(-FLUSH_MARK.length);
    }
    // A server that streams its pages may flush the last part and never close the compressor.
    decoder.end(mayEndAtFlush && tail.equals(FLUSH_MARK) ? END_MARK : undefined);
  }

  const fed = feed().catch((error) => decoder.destroy(error));
  yield* decoder;
  await fed;
}
