import { log } from "../log.js";
import { retryAfterMs } from "../retry-after.js";
import type { Handler, Observer } from "./observers.js";
import { signerFor } from "./webhook-secret.js";

const MINUTE_MS = 60_000;
/** How long all deliveries pause after these statuses, if the receiver names no time. */
const PAUSE_MS = new Map([
  [410, 60 * MINUTE_MS],
  [429, MINUTE_MS],
]);
const LONGEST_PAUSE_MS = 24 * 60 * MINUTE_MS;

/**
 * POSTs each event, less its `error`, as JSON, signed as Standard Webhooks. Any answer but a 2xx is tried again. A 410, a 429 or a
 * Retry-After pauses all deliveries.
 *
 * @example
 * registerObservers({ webhook: webhookObserver({ url: "https://hooks.example.com/intake", secret: "whsec_…" }) });
 */
export function webhookObserver({ url, secret }: { url: string; secret: string }): Observer {
  const signer = signerFor(secret);
  const target = new URL(url);
  // `fetch` refuses a URL that holds credentials.
  const credentials =
    (target.username || target.password) &&
    Buffer.from(decodeURIComponent(`${target.username}:${target.password}`)).toString("base64");
  target.username = target.password = "";

  const post: Handler = async ({ error: _, ...event }, { signal }) => {
    const body = JSON.stringify(event);
    const sentAt = new Date();
    const response = await fetch(target, {
      method: "POST",
      headers: {
        "content-type": "application/json",
        "webhook-id": event.id,
        "webhook-timestamp": String(Math.floor(sentAt.getTime() / 1000)),
        "webhook-signature": signer.sign(event.id, sentAt, body),
        ...(credentials && { authorization: `Basic ${credentials}` }),
      },
      body,
      // Following a redirect would turn the POST into a GET, whose 200 would lose the event.
      redirect: "manual",
      signal,
    });
    await response.body?.cancel();
    if (!response.ok) throw refusal(response);
  };

  return {
    onEnqueued: post,
    onSucceeded: post,
    onRetryScheduled: post,
    onFailed: post,
    onItemCompleted: post,
    onItemFailed: post,
  };
}

function refusal({ status, headers }: Response): Error {
  const pause = retryAfterMs(headers.get("retry-after"), headers.get("date")) ?? PAUSE_MS.get(status);
  const notBefore = pause === undefined ? undefined : new Date(Date.now() + Math.min(pause, LONGEST_PAUSE_MS));
  // A wrong deploy can answer 410 too, so dropping the events is left to the operator.
  if (status === 410) {
    log.error(
      { notBefore },
      "The webhook's receiver says that it is gone (HTTP 410). Deliveries are paused, and its events are kept. If it " +
        "is gone for good, unset INTAKE_WEBHOOK_URL or stop registering it, and run: intake forget-observer webhook",
    );
  }
  return Object.assign(new Error(`The webhook's receiver answered ${status}.`), { notBefore });
}
