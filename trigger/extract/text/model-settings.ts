import { StepError } from "../../library/failures.js";

export type ModelSettings = { endpoint: URL; model: string; key: string | undefined };

/**
 * The OpenAI-compatible server that INTAKE_MODEL_URL, INTAKE_MODEL and INTAKE_MODEL_KEY describe, or null if there is
 * none. It throws if they make no sense, so call it at start. No message repeats a value, which might be the key.
 */
export function readModelSettings(env: NodeJS.ProcessEnv = process.env): ModelSettings | null {
  const [url, model, key] = [env.INTAKE_MODEL_URL, env.INTAKE_MODEL, env.INTAKE_MODEL_KEY].map(
    (value) => value?.trim() || undefined,
  );
  if (!url) {
    if (model || key)
      throw invalid(`${model ? "INTAKE_MODEL" : "INTAKE_MODEL_KEY"} is set, but INTAKE_MODEL_URL is not.`);
    return null;
  }
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw invalid("INTAKE_MODEL_URL must be an http or https address, such as http://localhost:11434/v1.");
  }
  const endpoint = new URL(url);
  if (endpoint.username || endpoint.password) {
    throw invalid("INTAKE_MODEL_URL must not hold a user name or password. Put the key in INTAKE_MODEL_KEY.");
  }
  if (!model) throw invalid("INTAKE_MODEL_URL is set, so INTAKE_MODEL must name the model to use.");
  if (key && /[^!-~]/.test(key)) throw invalid("INTAKE_MODEL_KEY holds a space or a character that no key has.");

  // Providers' manuals give the base address or the whole endpoint, and people paste either.
  endpoint.pathname = `${endpoint.pathname.replace(/(\/chat\/completions)?\/*$/, "")}/chat/completions`;
  return { endpoint, model, key };
}

// A deployed worker has variables of its own and no start to check them at, so there the item must say what is wrong.
function invalid(message: string): StepError {
  return new StepError("model_rejected", message, { permanent: true });
}
