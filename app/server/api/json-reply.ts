// An item's text can be 20 MB, and its history many thousands of events. Writing such a reply in one go would keep every
// other request waiting, so it is written a piece at a time.
import { Readable } from "node:stream";
import { setImmediate as letOthersRun } from "node:timers/promises";
import type { Context } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";

/** How many characters of a string, or entries of a list, take a few milliseconds to write. */
const pieceLengthOf = (value: string | unknown[]) => (typeof value === "string" ? 250_000 : 1000);

const isLong = (value: unknown): value is string | unknown[] =>
  (typeof value === "string" || Array.isArray(value)) && value.length > pieceLengthOf(value);

/** The same JSON as `c.json` gives. If one of the reply's own fields is long, it is streamed. */
export function jsonReply(c: Context, reply: unknown, status: ContentfulStatusCode): Response {
  const headers = { "content-type": "application/json" };
  if (!reply || typeof reply !== "object" || Array.isArray(reply) || !Object.values(reply).some(isLong)) {
    return c.body(JSON.stringify(reply), status, headers);
  }
  return c.body(
    Readable.toWeb(Readable.from(piecesOf(reply), { objectMode: false })) as ReadableStream,
    status,
    headers,
  );
}

async function* piecesOf(reply: object): AsyncGenerator<string> {
  const fields = Object.entries(reply).filter(([, value]) => value !== undefined);
  for (const [index, [key, value]] of fields.entries()) {
    yield `${index === 0 ? "{" : ","}${JSON.stringify(key)}:`;
    if (isLong(value)) yield* piecesOfLong(value);
    else yield JSON.stringify(value);
  }
  yield "}";
}

/** A cut between the halves of a surrogate pair does no harm: each is written as an escape, and a parser joins them. */
async function* piecesOfLong(value: string | unknown[]): AsyncGenerator<string> {
  const [opening, between, closing] = typeof value === "string" ? ['"', "", '"'] : ["[", ",", "]"];
  const length = pieceLengthOf(value);
  for (let at = 0; at < value.length; at += length) {
    yield `${at === 0 ? opening : between}${JSON.stringify(value.slice(at, at + length)).slice(1, -1)}`;
    await letOthersRun();
  }
  yield closing;
}
