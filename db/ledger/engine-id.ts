/** Which engine and environment a ledger or a process belongs to. A process leaves out what it cannot know. */
export type EngineId = {
  kind: "embedded" | "trigger.dev";
  environment?: string;
  project?: string;
  /** A short hash of the secret key. */
  key?: string;
};

/**
 * The SQL condition that two `EngineId`s disagree on something that both know. Keys get rotated, so they count only
 * where a project is unknown, and in dev, where each developer has an environment of their own.
 */
export function isOtherEngine(a: string, b: string): string {
  const differ = (part: keyof EngineId) => `${a} ->> '${part}' <> ${b} ->> '${part}'`;
  const keyCounts = `not (${a} ? 'project' and ${b} ? 'project') or ${a} ->> 'environment' = 'dev'`;
  return `(${differ("kind")} or ${differ("environment")} or ${differ("project")} or ((${keyCounts}) and ${differ("key")})) is true`;
}

export function describeEngine({ kind, environment, project, key }: EngineId): string {
  if (kind === "embedded") return "the embedded runner";
  return `Trigger.dev (${[project, environment, key && `key #${key}`].filter(Boolean).join(", ")})`;
}

/** Why a process on `own` must leave a ledger that belongs to `other` alone. */
export function engineMismatch(other: EngineId, own: EngineId): string {
  return (
    `This database belongs to ${describeEngine(other)}, but this process uses ${describeEngine(own)}, ` +
    "to which every run would look lost. Check DATABASE_URL and TRIGGER_SECRET_KEY, " +
    "or move the database to this engine with `intake switch-engine`."
  );
}
