import { clockTime, duration } from "./time.js";

const NAMES = new Map([
  ["*", "the connection"],
  ["model-server", "the model server"],
]);

/** A host, or an application's own dependency, goes by its name. */
export const nameOfDependency = (dependency: string) => NAMES.get(dependency) ?? dependency;

/** A countdown where it is worth watching, and otherwise the time. */
export function describeNextTry(until: string, now: number): string {
  const waitMs = Date.parse(until) - now;
  if (waitMs <= 0) return "Trying again now.";
  if (waitMs >= 120_000) return `Next try at ${clockTime(until)}.`;
  return `Next try in ${duration(Math.ceil(waitMs / 1000) * 1000)}.`;
}
