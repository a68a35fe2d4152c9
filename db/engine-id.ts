/** Which engine and environment a ledger or a process belongs to. A process leaves out what it cannot know. */
export type EngineId = {
  kind: "embedded" | "trigger.dev";
  environment?: string;
  project?: string;
  /** A short hash of the secret key. */
  key?: string;
};

export function isSameEngine(a: EngineId, b: EngineId): boolean {
  const agree = (part: keyof EngineId) => a[part] === undefined || b[part] === undefined || a[part] === b[part];
  // Keys get rotated, so a project's ref is the better witness. But each developer has a dev environment of their own.
  const keyDecides = !a.project || !b.project || a.environment === "dev";
  return agree("kind") && agree("environment") && agree("project") && (!keyDecides || agree("key"));
}

export function describeEngine({ kind, environment, project, key }: EngineId): string {
  if (kind === "embedded") return "the embedded runner";
  return `Trigger.dev (${[project, environment, key && `key #${key}`].filter(Boolean).join(", ")})`;
}

/** Why a process on `own` must leave a ledger that belongs to `bound` alone, or `undefined` if it need not. */
export function engineMismatch(bound: EngineId | null, own: EngineId): string | undefined {
  if (!bound || isSameEngine(bound, own)) return undefined;
  return (
    `This database belongs to ${describeEngine(bound)}, but this process uses ${describeEngine(own)}, ` +
    "to which every run would look lost. Check DATABASE_URL and TRIGGER_SECRET_KEY, " +
    "or move the database to this engine with `intake switch-engine`."
  );
}
