import { inspect } from "node:util";
import { DrizzleQueryError } from "drizzle-orm";
import type { Logger } from "pino";
import pino from "pino/browser.js";
import type { AttemptError, Cause } from "../../db/ledger/event.js";
import type { Step } from "../../db/ledger/schema/steps.js";
import { cleanText, hideUrlPasswords } from "../../db/text.js";
import { causesOf } from "./failures.js";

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

/** Variables whose names say that they hold a secret, an application's own among them. */
const SECRET_NAME = /KEY|SECRET|TOKEN|PASSWORD|CREDENTIAL/i;
/** Credentials as headers and URLs carry them, and keys as the common providers shape them. */
const SECRET_TEXT =
  /(?<=\b(?:Bearer|Basic) )[\w.~+/=-]{12,}|(?<=[?&][\w-]*(?:key|token|secret|signature|sig|password)=)[^\s&"')]+|\b(?:sk|tr|whsec|gh[pousr])[-_][\w-]{16,}/gi;
/** A frame of a stack, and one that is in no file of the task's own. */
const FRAME = /^\s+at (?:async )?(?:.* \()?(?:file:\/\/)?([^()]+:\d+):\d+\)?$/;
const FOREIGN_FILE = /^node:|[\\/]node_modules[\\/]/;

/** An error's text comes from anywhere, so it is masked more widely than Intake's own messages. */
function newMask(): (text: unknown, length: number) => string {
  const secrets = Object.keys(process.env)
    .filter((name) => SECRET_NAME.test(name))
    .map((name) => process.env[name] ?? "")
    .filter((value) => value.length >= 8);
  return (text, length) => {
    // The cut comes last, since half a secret would not be recognised.
    const whole = hideSecrets(String(text).slice(0, 4 * length)).replace(SECRET_TEXT, "***");
    return cleanText(secrets.reduce((masked, secret) => masked.replaceAll(secret, "***"), whole).slice(0, length));
  };
}

/** What was thrown, or the engine's record of it, as the ledger keeps it for operators. */
export function describeError(error: unknown): AttemptError {
  const { name = "Error", message, stack, cause }: Record<string, unknown> = Object(error);
  if (error instanceof DrizzleQueryError) return describeError(cause);
  const maskedText = newMask();
  const own = {
    name: maskedText(name, 100),
    message: maskedText(message ?? (typeof error === "string" ? error : inspect(error)), 2000),
    stack: typeof stack === "string" ? maskedText(stack, 6000) : undefined,
  };
  const places = (own.stack ?? "").split("\n").flatMap((line) => FRAME.exec(line)?.[1] ?? []);
  const causes = causesOf(error).filter((one) => !(one instanceof DrizzleQueryError));
  return {
    ...own,
    thrownAt: places.find((place) => !FOREIGN_FILE.test(place)) ?? places[0],
    causes: causes.map((one) => {
      const { name = "Error", message = inspect(one), stack }: Record<string, unknown> = Object(one);
      const frames = typeof stack === "string" ? maskedText(stack, 2000) : undefined;
      return { name: maskedText(name, 100), message: maskedText(message, 1000), stack: frames };
    }),
  };
}

const level = process.env.INTAKE_LOG_LEVEL ?? "";

/** A line is written whatever it holds, even a BigInt or a reference to itself. */
function toLine({ level, time, ...fields }: Record<string, unknown>): string {
  try {
    return JSON.stringify({ level, time, ...fields });
  } catch {
    return JSON.stringify({ level, time, msg: fields.msg, fields: inspect(fields) });
  }
}

/**
 * JSON lines. They go through `console`, because that is what Trigger.dev records with a run. So pino's build for
 * browsers will do, which is a fifth of the size and has none of the streams and threads to load.
 */
export const log: Logger = pino({
  level: level === "silent" || level in pino.levels.values ? level : "info",
  timestamp: pino.stdTimeFunctions.isoTime,
  browser: {
    // For an error that is logged by itself.
    serialize: true,
    formatters: {
      level: (label) => ({ level: label }),
      log: (line) => (line.err === undefined ? line : { ...line, err: serializeError(line.err) }),
    },
    write: (line) => console.log(hideSecrets(toLine({ ...line }))),
  },
});

/** Logs a warning that this process has added to a step's history. */
export function logWarning(
  { itemId, id: stepId, task, runId, host, info }: Step,
  { message, reason, error }: Cause,
): void {
  // That one follows an orderly stop.
  const level = reason === "interrupted" ? "info" : "warn";
  log[level](
    { type: "warning", itemId, stepId, task, runId: runId ?? undefined, host: host ?? undefined, info, reason, error },
    message,
  );
}
