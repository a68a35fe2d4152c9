import { availableParallelism } from "node:os";
import { Cron } from "croner";
import { z } from "zod";
import { parseAllowedRanges } from "../../trigger/extract/fetch/addresses.js";
import { readOcrLanguages } from "../../trigger/extract/files/ocr-languages.js";
import { readModelSettings } from "../../trigger/extract/text/model-settings.js";
import { isLoopback } from "../../trigger/runner/loopback.js";
import { readPrivateAuthorities, signerFor } from "../../trigger/server.js";
import { isStrongEnough, TOO_WEAK } from "./access/strength.js";

const wholeNumber = (least: number, most: number) => {
  const error = `must be a whole number from ${least} to ${most}`;
  return z.coerce.number({ error }).int({ error }).min(least, { error }).max(most, { error });
};

const webAddress = z.url({ protocol: /^https?$/, error: "must be an http or https address" });

function succeeds(attempt: () => unknown): boolean {
  try {
    attempt();
    return true;
  } catch {
    return false;
  }
}

// No message repeats a value, which might be a secret.
const variablesSchema = z.object({
  PORT: wholeNumber(0, 65_535).default(4310),
  INTAKE_HOST: z.string().default("127.0.0.1"),
  INTAKE_TOKEN: z
    .string()
    .regex(/^[!-~]+$/, "must hold only ASCII letters, digits and punctuation")
    .refine(isStrongEnough, TOO_WEAK)
    .optional(),
  INTAKE_PUBLIC_URL: webAddress
    .refine((url) => (URL.parse(url)?.pathname ?? "/") === "/", "must have no path: give Intake a host name of its own")
    .optional(),
  INTAKE_DATA_DIR: z.string().default(".intake"),
  // Most steps wait for the network, so there are more workers than cores.
  INTAKE_WORKERS: wholeNumber(1, 256).default(Math.min(Math.max(4, availableParallelism() + 2), 12)),
  INTAKE_WEBHOOK_URL: webAddress.optional(),
  INTAKE_WEBHOOK_SECRET: z
    .string()
    .refine(
      (secret) => succeeds(() => signerFor(secret)),
      "must be whsec_ and then at least 24 bytes in base64, as from: echo whsec_$(openssl rand -base64 32)",
    )
    .optional(),
  INTAKE_RETENTION_DAYS: z.coerce
    .number({ error: "must be a number of days" })
    .positive("must be more than 0")
    .max(36_500, "must be at most 36500")
    .optional(),
  INTAKE_REAPER_CRON: z
    .string()
    .refine(
      (cron) => succeeds(() => new Cron(cron, { mode: "5-part" })),
      'must be a cron pattern of five fields, such as "*/10 * * * *"',
    )
    .optional(),
  INTAKE_LOG_LEVEL: z
    .enum(["debug", "info", "warn", "error", "silent"], "must be debug, info, warn, error or silent")
    .optional(),
  DATABASE_URL: z
    .string()
    .regex(/^postgres(ql)?:\/\//, "must begin with postgres://")
    .optional(),
  TRIGGER_SECRET_KEY: z
    .string()
    .startsWith("tr_", "must be a secret key of Trigger.dev, which begins with tr_")
    .optional(),
  TRIGGER_API_URL: webAddress.optional(),
});

type Variables = z.infer<typeof variablesSchema>;

function conflictsIn(set: Variables): string[] {
  const needs = (name: keyof Variables, other: keyof Variables, why: string) =>
    set[name] && !set[other] ? [`${name} needs ${other}: ${why}.`] : [];
  return [
    ...(isLoopback(set.INTAKE_HOST)
      ? []
      : needs("INTAKE_HOST", "INTAKE_TOKEN", "it is not a loopback address, so others could reach your items")),
    ...needs("INTAKE_PUBLIC_URL", "INTAKE_TOKEN", "otherwise anyone could reach your items"),
    ...needs("INTAKE_WEBHOOK_URL", "INTAKE_WEBHOOK_SECRET", "every request is signed"),
    ...needs("INTAKE_WEBHOOK_SECRET", "INTAKE_WEBHOOK_URL", "there is nowhere to send events"),
    ...needs("TRIGGER_SECRET_KEY", "DATABASE_URL", "Trigger.dev's workers cannot reach the embedded database"),
  ];
}

/** The variables that only the tasks read. They are checked now, so that no item has to find the mistake. */
function problemsOfTasks(env: NodeJS.ProcessEnv): string[] {
  return [
    () => parseAllowedRanges(env.INTAKE_FETCH_ALLOW),
    () => readOcrLanguages(env),
    () => readModelSettings(env),
    () => readPrivateAuthorities(env),
  ].flatMap((read) => {
    try {
      read();
      return [];
    } catch (error) {
      return [error instanceof Error ? error.message : String(error)];
    }
  });
}

export type Config = ReturnType<typeof readConfig>;

/** Throws one error that names every bad variable. An empty variable is an unset one. */
export function readConfig(env: NodeJS.ProcessEnv = process.env) {
  const given = Object.fromEntries(Object.entries(env).map(([name, value]) => [name, value?.trim() || undefined]));
  const { data: set, error } = variablesSchema.safeParse(given);
  const problems = [
    ...(set ? conflictsIn(set) : error.issues.map(({ path, message }) => `${String(path[0])} ${message}.`)),
    ...problemsOfTasks(given),
  ];
  if (!set || problems.length > 0) throw new Error(problems.join("\n"));

  return {
    port: set.PORT,
    host: set.INTAKE_HOST,
    token: set.INTAKE_TOKEN,
    publicUrl: set.INTAKE_PUBLIC_URL ? new URL(set.INTAKE_PUBLIC_URL) : undefined,
    dataDir: set.INTAKE_DATA_DIR,
    workers: set.INTAKE_WORKERS,
    retentionDays: set.INTAKE_RETENTION_DAYS,
    databaseUrl: set.DATABASE_URL,
    triggerDev: set.TRIGGER_SECRET_KEY ? { secretKey: set.TRIGGER_SECRET_KEY, url: set.TRIGGER_API_URL } : undefined,
  };
}
