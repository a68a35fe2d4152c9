// Apart from the observer, because the server checks its variables before it loads the log.
import { Webhook } from "standardwebhooks";

/** The least that Standard Webhooks allows. */
const LEAST_SECRET_BYTES = 24;

/** Throws if the secret is not base64, or is short enough to be guessed. */
export function signerFor(secret: string): Webhook {
  if (Buffer.from(secret.trim().replace(/^whsec_/, ""), "base64").length < LEAST_SECRET_BYTES) {
    throw new TypeError(
      `A webhook's secret needs at least ${LEAST_SECRET_BYTES} bytes. Make one with: echo whsec_$(openssl rand -base64 32)`,
    );
  }
  return new Webhook(secret);
}
