import { inspect } from "node:util";
import { DrizzleQueryError } from "drizzle-orm";
import { levels, pino, stdTimeFunctions } from "pino";
import { hideUrlPasswords } from "../../db/text.js";

/** A webhook's URL is often its only secret. */
const SECRET_VARIABLES = [
  "INTAKE_TOKEN",
  "INTAKE_MODEL_KEY",
  "INTAKE_WEBHOOK_SECRET",
  "INTAKE_WEBHOOK_URL",
  "TRIGGER_SECRET_KEY",
];

/** Masks URL passwords, and the values of Intake's secret variables, also as a line of JSON spells them. */
export function hideSecrets(text: string): string {
  const secrets = SECRET_VARIABLES.map((name) => process.env[name]?.trim() ?? "").flatMap((value) =>
    value.length >= 8 ? [value, JSON.stringify(value).slice(1, -1)] : [],
  );
  return hideUrlPasswords(secrets.reduce((masked, secret) => masked.replaceAll(secret, "***"), text));
}

const MOST_CAUSES = 5;

/** A failed query's message lists its parameters, which may be a whole document, so only its cause is kept. */
function serializeError(error: unknown, depth = 0): unknown {
  if (error instanceof DrizzleQueryError) return serializeError(error.cause, depth);
  if (!(error instanceof Error)) return typeof error === "string" ? error : inspect(error);
  const { name: type, message, code, stack }: NodeJS.ErrnoException = error;
  const cause = error.cause && depth < MOST_CAUSES ? serializeError(error.cause, depth + 1) : undefined;
  return { type, message, code, stack, cause };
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
