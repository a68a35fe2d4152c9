import type { IncomingHttpHeaders } from "node:http";
import { StepError } from "../../library/failures.js";
import { afterAwake } from "../awake-timer.js";
import { HEAD_BYTES, MEGABYTE } from "../limits.js";
import { parseHtml } from "../pages/html.js";
import { isChallenge, MAX_CHALLENGE_BYTES } from "./challenge.js";
import { challenged, networkFailure, SafeFetchError, statusFailure } from "./errors.js";
import type { Reply } from "./reply.js";
import { send } from "./request.js";
import { Visit } from "./visit.js";

export { SafeFetchError };

/** A source that sends less than this has stalled, however much time is left. */
const SLOWEST = { bytes: 16 * 1024, perMs: 30_000 };

export type SafeFetchOptions = {
  signal?: AbortSignal;
  /** Counted after decompression. 20 MB by default. */
  maxBytes?: number;
  /** For everything, redirects included. 30 s by default. */
  timeoutMs?: number;
  accept?: string;
  /** Is shown the first few kilobytes. If it says no, they are all that is read. */
  wantsRest?: (head: Buffer) => Promise<boolean>;
};

export type Fetched = { url: string; headers: IncomingHttpHeaders; bytes: Buffer };

/**
 * Fetches a link that a stranger may have chosen: from public addresses only, in bounded time and memory.
 * Whatever is wrong with the source is thrown as a StepError, ready for the failure hooks.
 *
 * @example
 * const { bytes, url } = await safeFetch("https://example.com/feed.xml", { signal, maxBytes: 1_000_000 });
 */
export async function safeFetch(link: string | Visit, options: SafeFetchOptions = {}): Promise<Fetched> {
  const { signal, timeoutMs = 30_000, accept = "*/*" } = options;
  signal?.throwIfAborted();
  const visit = typeof link === "string" ? new Visit(link) : link;
  const connections = new AbortController();
  // With no reason given, each fetch would pay for building an exception.
  const hangUp = () => connections.abort("hung up");
  const giveUp = (what: string) =>
    connections.abort(new StepError("source_unreachable", `${visit.url.hostname} ${what}.`));

  const progress = { bytes: 0 };
  const cancelDeadline = afterAwake(timeoutMs, () => giveUp(`took longer than ${timeoutMs / 1000} seconds`));
  let cancelPace = afterAwake(SLOWEST.perMs, function checkPace() {
    if (progress.bytes < SLOWEST.bytes) return giveUp("was too slow to answer");
    progress.bytes = 0;
    cancelPace = afterAwake(SLOWEST.perMs, checkPace);
  });
  signal?.addEventListener("abort", hangUp);

  try {
    for (;;) {
      const reply = await send(visit.url, { accept, ...visit.headers() }, connections.signal);
      const { status, headers } = reply;
      visit.keepCookies(headers["set-cookie"]);
      if (status >= 300 && status < 400) {
        reply.close();
        // Headers are read as Latin-1, and browsers read this one as UTF-8.
        visit.follow(headers.location?.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16)}`));
        continue;
      }
      await expectSuccess(reply, visit.url.hostname);
      const bytes = await readBody(reply, options, progress);
      // Hanging up looks like the end of a body that has no stated length.
      connections.signal.throwIfAborted();
      return { url: visit.url.href, headers, bytes };
    }
  } catch (error) {
    signal?.throwIfAborted();
    throw error instanceof StepError ? error : (connections.signal.reason ?? networkFailure(visit.url.hostname, error));
  } finally {
    cancelDeadline();
    cancelPace();
    signal?.removeEventListener("abort", hangUp);
    hangUp();
  }
}

async function expectSuccess(reply: Reply, host: string): Promise<void> {
  const { status, headers } = reply;
  if (headers["cf-mitigated"] === "challenge" || /challenge|captcha/.test(String(headers["x-amzn-waf-action"]))) {
    throw challenged(host);
  }
  if (status >= 200 && status < 300) return;
  if (status === 503) {
    // Only the page tells an outage from a challenge. If it cannot be read, the status stands.
    const page = await readBody(reply, { maxBytes: MAX_CHALLENGE_BYTES }).catch(() => "");
    if (isChallenge(parseHtml(page.toString()))) throw challenged(host);
  }
  throw statusFailure(host, status, headers);
}

async function readBody(
  reply: Reply,
  { maxBytes = 20 * MEGABYTE, wantsRest }: SafeFetchOptions,
  progress = { bytes: 0 },
): Promise<Buffer> {
  const expectWithinLimit = (size: number) => {
    if (size <= maxBytes) return;
    const limit = maxBytes % MEGABYTE ? `${maxBytes} bytes` : `${maxBytes / MEGABYTE} MB`;
    throw new SafeFetchError("too_large", `What this link leads to is larger than the limit of ${limit}.`);
  };
  const announced = Number(reply.headers["content-length"] ?? 0);
  let undecided = wantsRest;
  if (!undecided) expectWithinLimit(announced);

  // One growing buffer, because a list of pieces takes far more than the limit if a server sends them a byte at a time.
  let bytes = Buffer.alloc(0);
  let size = 0;
  for await (const chunk of reply.body) {
    if (size + chunk.length > bytes.length) bytes = Buffer.concat([bytes], size + Math.max(size, chunk.length));
    size += chunk.copy(bytes, size);
    progress.bytes += chunk.length;
    if (undecided && size >= HEAD_BYTES) {
      const head = bytes.subarray(0, HEAD_BYTES);
      if (!(await undecided(head))) return head;
      undecided = undefined;
      expectWithinLimit(announced);
    }
    expectWithinLimit(size);
  }
  return bytes.subarray(0, size);
}
