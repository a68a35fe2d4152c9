import { z } from "zod";
import { listRecentTasks } from "../../db/content/reports/tasks.js";
import { ALL_TASKS, policyOf, settingsFor, warningsOf } from "../../db/ledger/settings.js";
import { database, getSettings, type Policy, REASONS, type Settings, settingsSchema } from "../../trigger/index.js";
import { STEPS } from "../../trigger/tasks/steps.js";
import type { Project } from "./project.js";

const KEYS = settingsSchema.keyof();

const RANGES = Object.fromEntries(
  KEYS.options.flatMap((key) => {
    const { minimum: min, maximum: max } = z.toJSONSchema(settingsSchema.shape[key]);
    return min === undefined || max === undefined ? [] : [[key, { min, max }]];
  }),
);

const scopeSchema = z.object({
  scope: z.string(),
  record: settingsSchema.describe("The usable part of what is stored for this scope."),
  inForce: z
    .partialRecord(KEYS, z.object({ value: z.unknown(), source: z.enum(["task", "all", "code"]) }))
    .describe("What a step dispatched now would get. A key is missing where nothing is set and the code is not known."),
  warnings: z.array(z.string()),
});

export const overviewSchema = z.object({
  scopes: z.array(scopeSchema).describe("`all` first, then each task."),
  observers: z.array(z.string()),
  reasons: z.array(z.string()),
  ranges: z.partialRecord(KEYS, z.object({ min: z.number(), max: z.number() })).describe("Of the numbers."),
});

export type Overview = z.infer<typeof overviewSchema>;
type Scope = z.infer<typeof scopeSchema>;

/** The item tasks that this server knows of, with their own policies where it knows those. */
export async function knownTasks(project: Project): Promise<Map<string, Policy | undefined>> {
  const defined = project.hasOwnTasks ? STEPS : [];
  // The first mention of a task gives its place, and the last its policy: the code is newer than any step.
  const policies = [...defined, ...(await listRecentTasks(database())), ...defined].map(
    ({ id, policy }) => [id, policy] as const,
  );
  return new Map([
    ...policies,
    ...(project.taskIds ?? [])
      .filter((id) => !policies.some(([known]) => known === id))
      .map((id) => [id, undefined] as const),
  ]);
}

/** Every scope's settings, with where each value comes from. */
export async function describeSettings(project: Project): Promise<Overview> {
  const { records, observers } = await getSettings();
  const tasks = await knownTasks(project);
  const stored = Object.fromEntries([...records].map(([scope, record]) => [scope, record.stored]));

  const describe = (scope: string): Scope => {
    const policy = tasks.get(scope);
    const settings = settingsFor(scope, stored, observers);
    const record = records.get(scope)?.values ?? {};
    const values: Settings = {
      ...(policy ? policyOf({ policy, settings }) : settings.values),
      paused: settings.values.paused ?? false,
    };

    const sourceOf = (key: keyof Settings) => {
      const isOverruled = key === "maxAttempts" && policy?.maxAttempts === 1;
      if (isOverruled || settings.values[key] === undefined) return "code";
      return scope !== ALL_TASKS && record[key] !== undefined ? "task" : "all";
    };
    const set = KEYS.options.filter((key) => values[key] !== undefined);
    const inForce = Object.fromEntries(set.map((key) => [key, { value: values[key], source: sourceOf(key) }]));

    const overruled = policy ? warningsOf({ task: scope, policy, settings: { ...settings, warnings: [] } }) : [];
    const isStray = project.taskIds && scope !== ALL_TASKS && !tasks.has(scope);
    const stray = isStray ? [`There is no task called "${scope}", so these settings do nothing.`] : [];
    return { scope, record, inForce, warnings: [...(records.get(scope)?.warnings ?? []), ...overruled, ...stray] };
  };

  const scopes = new Set([ALL_TASKS, ...tasks.keys(), ...records.keys()]);
  return { scopes: [...scopes].map(describe), observers, reasons: [...REASONS], ranges: RANGES };
}
