// How long a model server asks to be left alone. Every provider says it in a place of its own.
import { retryAfterMs } from "../../library/retry-after.js";

const UNIT_MS = { ms: 1, milli: 1, s: 1000, m: 60_000, h: 3_600_000 };
const PART = /(\d+(?:\.\d+)?) ?(ms|milli|s|m|h)[a-z]*/gi;

/** A field such as `"retryDelay": "15s"` or `"retry_after": 3`, and a sentence such as "try again in 1m2.5s". */
const IN_A_FIELD = /"retry_?(?:delay|after)(?:_?seconds)?\\?"\s*:\s*\\?"?([\d.hms]+)/i;
const IN_A_SENTENCE = /(?:try again|retry|wait) (?:in |after |for )?((?:[\d.]+ ?[a-z]+ ?){1,3})/i;

/** Reads "1m2.5s", "20 seconds" and the like. A bare number is seconds. */
function durationMs(text: string | null | undefined): number | undefined {
  if (!text) return undefined;
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text) * 1000;
  const parts = [...text.toLowerCase().matchAll(PART)];
  if (parts.length === 0) return undefined;
  return parts.reduce((sum, [, count, unit]) => sum + Number(count) * UNIT_MS[unit as keyof typeof UNIT_MS], 0);
}

/** When the limits that are used up start afresh: after a duration, or at a Unix time in seconds or milliseconds. */
function resetMs(headers: Headers): number | undefined {
  const waits = ["", "-requests", "-tokens"].flatMap((limit) => {
    const reset = headers.get(`x-ratelimit-reset${limit}`);
    if (Number(headers.get(`x-ratelimit-remaining${limit}`)) > 0) return [];
    const time = Number(reset);
    return time > 1e9 ? (time > 1e12 ? time : time * 1000) - Date.now() : (durationMs(reset) ?? []);
  });
  return waits.length > 0 ? Math.max(...waits) : undefined;
}

/** In milliseconds, or undefined if the response names no wait. */
export function requestedWaitMs({ status, headers }: Response, body: string): number | undefined {
  const start = body.slice(0, 10_000);
  return (
    (Number(headers.get("retry-after-ms")) || undefined) ??
    retryAfterMs(headers.get("retry-after"), headers.get("date")) ??
    durationMs(IN_A_FIELD.exec(start)?.[1]) ??
    durationMs(IN_A_SENTENCE.exec(start)?.[1]) ??
    // These headers come with every response, so only on a 429 do they ask for anything.
    (status === 429 ? resetMs(headers) : undefined)
  );
}
