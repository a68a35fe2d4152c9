import { DrizzleQueryError } from "drizzle-orm";
import { levels, pino, stdSerializers, stdTimeFunctions } from "pino";
import { hideUrlPasswords } from "../../db/text.js";

/** A webhook's URL is often its only secret. */
const SECRET_VARIABLES = /^(TRIGGER|INTAKE)_\w*(KEY|TOKEN|SECRET|WEBHOOK_URL)$/;

/** Masks URL passwords, and the values of Intake's secret variables. */
export function hideSecrets(text: string): string {
  const secrets = Object.entries(process.env).flatMap(([name, value = ""]) =>
    SECRET_VARIABLES.test(name) && value.length >= 8 ? [value] : [],
  );
  return hideUrlPasswords(secrets.reduce((masked, secret) => masked.replaceAll(secret, "***"), text));
}

/** A failed query's message lists its parameters, which may be a whole document. */
function serializeError(error: unknown): unknown {
  if (error instanceof DrizzleQueryError) return serializeError(error.cause);
  if (!(error instanceof Error)) return String(error);
  const { type, message, stack, code } = stdSerializers.err(error);
  return { type, message, code, stack };
}

const level = process.env.INTAKE_LOG_LEVEL ?? "";

/** JSON lines. They go through `console`, because that is what Trigger.dev records with a run. */
export const log = pino(
  {
    level: level === "silent" || level in levels.values ? level : "info",
    base: null,
    timestamp: stdTimeFunctions.isoTime,
    formatters: { level: (label) => ({ level: label }) },
    serializers: { err: serializeError },
  },
  { write: (line) => console.log(hideSecrets(line.trimEnd())) },
);
