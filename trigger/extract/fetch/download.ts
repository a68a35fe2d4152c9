import type { IncomingHttpHeaders } from "node:http";
import { unescape as percentDecode } from "node:querystring";
import { MAX_FILE_BYTES } from "../limits.js";
import { parseHtml } from "../pages/html.js";
import { isChallenge, MAX_CHALLENGE_BYTES } from "./challenge.js";
import { challenged } from "./errors.js";
import { safeFetch } from "./safe-fetch.js";

/** Enough for the largest file at 1.5 Mbit/s. A task that downloads needs a longer maxDuration than this. */
export const DOWNLOAD_TIMEOUT_MS = 10 * 60 * 1000;

export type Download = { bytes: Buffer; url: string; fileName: string | null };

/** Fetches a file of up to 100 MB. `url` is where the redirects ended. */
export async function downloadFile(link: string, { signal }: { signal?: AbortSignal } = {}): Promise<Download> {
  const limits = { maxBytes: MAX_FILE_BYTES, timeoutMs: DOWNLOAD_TIMEOUT_MS };
  const { bytes, url, headers } = await safeFetch(link, { signal, ...limits });
  const { hostname, pathname } = new URL(url);
  const isSmallPage = bytes.length <= MAX_CHALLENGE_BYTES && /^\s*</.test(bytes.toString("utf8", 0, 256));
  if (isSmallPage && isChallenge(parseHtml(bytes.toString()))) throw challenged(hostname);

  const path = offeredName(headers) ?? percentDecode(pathname);
  const name = path.split(/[/\\]/).at(-1) ?? "";
  const fileName = name
    .replace(/\p{Cc}/gu, "")
    .trim()
    .slice(0, 255)
    .toWellFormed();
  return { bytes, url, fileName: fileName || null };
}

function offeredName({ "content-disposition": header = "" }: IncomingHttpHeaders): string | undefined {
  const disposition = Buffer.from(header, "latin1").toString();
  const encoded = /filename\*\s*=\s*"?utf-8'[^']*'([^;"]+)/i.exec(disposition)?.[1];
  if (encoded) return percentDecode(encoded);
  const [, quoted, bare] = /filename\s*=\s*(?:"((?:[^"\\]|\\.)+)"|([^;"]+))/i.exec(disposition) ?? [];
  return quoted?.replaceAll('\\"', '"') ?? bare;
}
