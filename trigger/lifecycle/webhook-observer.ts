import { Webhook } from "standardwebhooks";
import type { Handler, Observer } from "./observers.js";

/**
 * POSTs each event as JSON, signed as Standard Webhooks. Any answer but a 2xx is tried again.
 *
 * @example
 * registerObservers({ webhook: webhookObserver({ url: "https://hooks.example.com/intake", secret: "whsec_…" }) });
 */
export function webhookObserver({ url, secret }: { url: string; secret: string }): Observer {
  const signer = new Webhook(secret);
  const target = new URL(url);
  // `fetch` refuses a URL that holds credentials.
  const credentials =
    (target.username || target.password) &&
    Buffer.from(decodeURIComponent(`${target.username}:${target.password}`)).toString("base64");
  target.username = target.password = "";

  const post: Handler = async (event, { signal }) => {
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
    if (!response.ok) throw new Error(`The webhook's receiver answered ${response.status}.`);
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
