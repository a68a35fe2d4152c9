import type { Health } from "../../trigger/index.js";
import type { TokenView } from "../contract/access.js";
import type { CardView } from "../contract/items.js";
import { type Part, type Style, styled } from "./terminal.js";

const STATUS_STYLES: Record<CardView["status"], Style> = { processing: "yellow", completed: "green", failed: "red" };
const LONGEST_NAME = 120;

export const counted = (count: number, noun: string) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function span(seconds: number): string {
  if (seconds < 120) return `${Math.max(0, Math.round(seconds))} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}

export const megabytes = (bytes: number) => `${Math.max(bytes / 2 ** 20, 0.1).toFixed(1)} MB`;

/** As in 2026-03-01 14:05:09, which is how Swedish writes it. */
export const localTime = (time: string) => new Date(time).toLocaleString("sv");

export const statusOf = ({ status }: CardView, width = 0): Part => styled(STATUS_STYLES[status], status.padEnd(width));

export function nameOf({ title, url, id }: CardView): string {
  const name = title ?? url ?? id;
  return name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name;
}

export const rightsOf = ({ owner, readOnly }: Pick<TokenView, "owner" | "readOnly">) =>
  `${readOnly ? "reads" : "reads and changes"} ${owner === null ? "everyone's items" : `the items of "${owner}"`}`;

const nameOfDependency = (dependency: string) => (dependency === "*" ? "the connection" : dependency);

export function describeHold({ dependency, steps, since, until, message }: Health["holds"][number]): string {
  const held = `${counted(steps, "step")} held for ${nameOfDependency(dependency)} since ${localTime(since)}`;
  return `${held}, next try at ${localTime(until).slice(-8)}. ${message ?? ""}`.trim();
}

/** What is happening to an item. It changes only when something does, so it names times and does not count down. */
export function activityOf({ activity, progress }: CardView): string | undefined {
  if (!activity) return undefined;
  const { task, state, attempts, maxAttempts, nextRunAt, lastFailure, hold } = activity;
  if (progress) return `Reading page ${Math.min(progress.pagesRead + 1, progress.pages)} of ${progress.pages}`;
  if (activity.awaitingDeploy) return `Waiting for ${task} to be deployed`;
  if (hold) return `Waiting for ${nameOfDependency(hold.dependency)}, next try at ${localTime(hold.until).slice(-8)}`;
  if (state === "retry_wait" && nextRunAt) {
    const time = localTime(nextRunAt).slice(-8);
    if (activity.waitWasRequested) return `The site asked us to wait until ${time}`;
    return `Attempt ${attempts + 1} of ${maxAttempts} at ${time}${lastFailure ? `, after: ${lastFailure.message}` : ""}`;
  }
  if (state !== "running") return `Waiting for ${task}`;
  return `Running ${task}${attempts > 1 ? `, attempt ${attempts} of ${maxAttempts}` : ""}`;
}

/** An item on one line, its id first, for `cut` and `grep`. */
export function itemLine(item: CardView): Part[] {
  const remark = item.trashedUntil
    ? "in the trash"
    : item.failure
      ? `${item.failure.reason}: ${item.failure.message}`
      : activityOf(item);
  return [
    styled("dim", item.id),
    "  ",
    statusOf(item, "processing".length),
    `  ${(item.kind ?? "-").padEnd("document".length)}  ${nameOf(item)}`,
    styled("dim", item.date ? `  ${item.date}` : ""),
    styled("dim", item.owner === "default" ? "" : `  [${item.owner}]`),
    styled("dim", remark ? `  (${remark})` : ""),
  ];
}

/** Labels and their values in two columns, without those that have no value. */
export function fields(values: Record<string, string | number | null | undefined | false>): Part[][] {
  const given = Object.entries(values).filter(([, value]) => value || value === 0);
  const width = Math.max(...given.map(([label]) => label.length)) + 2;
  return given.map(([label, value]) => [styled("dim", label.padEnd(width)), String(value)]);
}
