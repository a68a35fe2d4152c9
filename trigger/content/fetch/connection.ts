import { StepError } from "../../lifecycle/failures.js";
import { gaveNoAnswer, SafeFetchError } from "./errors.js";
import { safeFetch } from "./safe-fetch.js";

const PROBE_TIMEOUT_MS = 5000;

/**
 * Whether an origin answers a HEAD request, with any status or even a TLS error. An open port proves nothing:
 * a proxy or a tunnel accepts connections while the network behind it is down.
 */
export async function answers(origin: string, { signal }: { signal?: AbortSignal } = {}): Promise<boolean> {
  try {
    await safeFetch(new URL("/", origin).href, { signal, timeoutMs: PROBE_TIMEOUT_MS, probe: true });
    return true;
  } catch (error) {
    if (!(error instanceof StepError)) throw error;
    return !gaveNoAnswer(error) && !(error instanceof SafeFetchError);
  }
}
