import { StepError } from "../../library/failures.js";
import { requestedWaitMs } from "./model-wait.js";

/** No wait is long enough for an item to hang on it. A 429 that names none still asks for a pause, and gets `unnamed`. */
const WAIT_MS = { least: 1000, unnamed: 20_000, most: 3_600_000 };

// Providers answer 429 or 400 for an empty account too, and only the body tells. The word "quota" alone does not:
// some use it for their limit per minute.
const QUOTA_SPENT =
  /insufficient[_ ](quota|balance|credits?|funds)|billing_(hard_limit|not_active)|credit balance|budget[\w ]{1,12}exceeded/i;

// A filter is named by an error's code or message, or by how a completion ended. Some providers list their filters'
// findings in every completion, so there the name alone says nothing.
const FILTERED_REQUEST =
  /content[_ ]?(filter|policy|management policy|moderation|exists risk)|prohibited_content|data_?inspection_?failed|flagged/i;
const FILTERED_COMPLETION =
  /"finish_reason"\s*:\s*"(content_filter|refusal|safety|sensitive|prohibited_content)|"(refusal|blockReason)"\s*:\s*"[^"]/i;

/** Whether the model's content filter has refused the text. Asking again would change nothing. */
export function isFiltered({ ok, status }: Response, body: string): boolean {
  return ok ? FILTERED_COMPLETION.test(body) : [400, 403, 422, 451].includes(status) && FILTERED_REQUEST.test(body);
}

const CONTEXT_EXCEEDED = /context[_ ](size|length|window)|n_ctx|(prompt|input) is too long/i;

/** Whether the text is more than the model has room for. Some servers say so with 500, as if it might pass. */
export function isTooLong({ ok, status }: Response, body: string): boolean {
  return status === 413 || (!ok && status !== 429 && CONTEXT_EXCEEDED.test(body));
}

/** Whether the account has credit, but not for the longest answer that the model could give. */
export function wantsAnswerLimit({ status }: Response, body: string): boolean {
  return status === 402 && /max_tokens/i.test(body);
}

function notBeforeOf(response: Response, body: string): Date | undefined {
  // The body of a success is the model's own prose, which may speak of waiting too.
  const named = requestedWaitMs(response, response.ok ? "" : body);
  const wait = named ?? (response.status === 429 ? WAIT_MS.unnamed : undefined);
  return wait === undefined ? undefined : new Date(Date.now() + Math.min(Math.max(wait, WAIT_MS.least), WAIT_MS.most));
}

/** Says why a model server's response holds no answer. Its body goes to operators, as the cause, and never to users. */
export function modelFailure(response: Response, body: string): StepError {
  const { ok, status } = response;
  const cause = new Error(`HTTP ${status}: ${body.slice(0, 1000)}`);
  const passing = { cause, notBefore: notBeforeOf(response, body) };
  const permanent = { cause, permanent: true };

  if (status === 402 || (!ok && QUOTA_SPENT.test(body))) {
    const message = "The account at the model provider has no quota or credit left. Top it up, then retry.";
    return new StepError("model_quota_spent", message, permanent);
  }
  if (isTooLong(response, body)) {
    const message =
      "The model's context is too small, even for the start of this text. Raise it to 4,096 tokens or more on the " +
      "model server (in llama.cpp, with --ctx-size), then retry.";
    return new StepError("model_rejected", message, permanent);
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
