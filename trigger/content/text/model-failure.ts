import { StepError } from "../../lifecycle/failures.js";
import { retryAfterMs } from "../../lifecycle/retry-after.js";

/** A longer wait is cut to this, so that no item hangs on it. */
const MAX_WAIT_MS = 3_600_000;

// Providers answer 429 or 400 for an empty account too, and only the body tells. The word "quota" alone does not:
// some use it for their limit per minute.
const QUOTA_SPENT =
  /insufficient[_ ](quota|balance|credits?|funds)|billing_(hard_limit|not_active)|credit balance|budget[\w ]{1,12}exceeded/i;

/** Says why a model server's response holds no answer. Its body goes to operators, as the cause, and never to users. */
export function modelFailure({ ok, status, headers }: Response, body: string): StepError {
  const cause = new Error(`HTTP ${status}: ${body.slice(0, 1000)}`);
  const wait = retryAfterMs(headers.get("retry-after"), headers.get("date"));
  const passing = { cause, notBefore: wait ? new Date(Date.now() + Math.min(wait, MAX_WAIT_MS)) : undefined };
  const permanent = { cause, permanent: true };

  if (status === 402 || (!ok && QUOTA_SPENT.test(body))) {
    const message = "The account at the model provider has no quota or credit left. Top it up, then retry.";
    return new StepError("model_quota_spent", message, permanent);
  }
  if (status === 429) return new StepError("model_throttled", "The model server asked us to slow down.", passing);
  if (ok) return new StepError("model_unavailable", "The model did not answer with tags and a summary.", passing);
  if (status >= 500 || status === 408 || status === 409) {
    return new StepError("model_unavailable", `The model server is having trouble (HTTP ${status}).`, passing);
  }
  const settings = status === 401 || status === 403 ? "INTAKE_MODEL_KEY" : "INTAKE_MODEL and INTAKE_MODEL_URL";
  const message = `The model server refused the request (HTTP ${status}). Check ${settings}.`;
  return new StepError("model_rejected", message, permanent);
}
