// Seeded property tests of the HTTP reply's parser. FUZZ_SEED chooses other cases.
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readReply } from "../../../../trigger/extract/fetch/reply.js";
import { damage, FUZZ } from "../../../support/fuzz.js";

const CODINGS = { identity: Buffer.from, gzip: gzipSync, deflate: deflateSync, br: brotliCompressSync };
const sizes = fc.array(fc.integer({ min: 1, max: 60 }), { minLength: 1 });

function* cut(bytes: Buffer, lengths: number[]) {
  for (let at = 0, turn = 0; at < bytes.length; turn++) {
    const length = lengths[turn % lengths.length];
    yield bytes.subarray(at, at + length);
    at += length;
  }
}

/** A reply in any of the ways that a server may write it, as Latin-1. It always says where it ends. */
const replies = fc
  .record({
    status: fc.constantFrom(200, 404, 503),
    value: fc.stringMatching(/^[!-~]([ -~]{0,30}[!-~])?$/),
    body: fc.uint8Array({ maxLength: 400, size: "max" }).map((bytes) => Buffer.from(bytes)),
    coding: fc.constantFrom(...Object.keys(CODINGS)),
    chunks: fc.option(sizes),
    end: fc.constantFrom("\r\n", "\n"),
    hasHints: fc.boolean(),
  })
  .map(({ status, value, body, coding, chunks, end, hasHints }) => {
    const encoded = CODINGS[coding](body);
    const framed = chunks
      ? [...cut(encoded, chunks), Buffer.of()].map((chunk) => [chunk.length.toString(16), chunk.toString("latin1")])
      : [];
    const lines = [
      ...(hasHints ? ["HTTP/1.1 103 Early Hints", "X-Value: early", ""] : []),
      ...[`HTTP/1.1 ${status} Any`, `X-Value: ${value}`, `Content-Encoding: ${coding}`],
      ...[chunks ? "Transfer-Encoding: chunked" : `Content-Length: ${encoded.length}`, ""],
      ...(chunks ? [...framed.flat(), ""] : [encoded.toString("latin1")]),
    ];
    return { wire: lines.join(end), meant: { status, value, body } };
  });

async function read(wire: string, packets: number[]) {
  const { status, headers, body } = await readReply(Readable.from(cut(Buffer.from(wire, "latin1"), packets)));
  return { status, value: headers["x-value"], body: await buffer(body) };
}

test("a reply is read as it was meant, however it is cut into packets", () =>
  fc.assert(
    fc.asyncProperty(replies, sizes, async ({ wire, meant }, packets) => {
      expect(await read(wire, packets)).toEqual(meant);
    }),
    FUZZ,
  ));

test("a reply that is cut off fails, or has lost nothing of its body", () =>
  fc.assert(
    fc.asyncProperty(replies, sizes, fc.nat(), async ({ wire, meant }, packets, length) => {
      expect(await read(wire.slice(0, length % wire.length), packets).catch(() => meant)).toEqual(meant);
    }),
    FUZZ,
  ));

test("a damaged reply has one outcome whatever its packets, and fails only with a code", () => {
  const damaged = replies.chain(({ wire }) =>
    damage(wire, ["\r\n", "\n", ":", " ", "0", "ffffffffff", "-1", "\0", "\xff"]),
  );
  const outcomeOf = (wire, packets) =>
    read(wire, packets).catch((error) => {
      expect(error, error.stack).toHaveProperty("code", expect.not.stringMatching(/^ERR_(INVALID|OUT_OF|BUFFER)/));
      return "failed";
    });
  return fc.assert(
    fc.asyncProperty(damaged, sizes, async (wire, packets) => {
      expect(await outcomeOf(wire, packets)).toEqual(await outcomeOf(wire, [wire.length]));
    }),
    FUZZ,
  );
});
