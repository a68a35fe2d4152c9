import type { CardView } from "../../contract/items.js";
import type { Health } from "../../contract/types.js";
import { describeNextTry, nameOfDependency } from "./holds.js";
import { number } from "./numbers.js";
import { clockTime, duration } from "./time.js";

const DOING = new Map([
  ["classify-url", "Fetching the page"],
  ["read-page", "Reading the page"],
  ["restore-version", "Restoring the version"],
  ["import-pdf", "Downloading the document"],
  ["read-file", "Reading the file"],
  ["analyze-document", "Reading the PDF"],
  ["analyze-image", "Reading the image"],
  ["enrich-item", "Finding tags and a summary"],
]);

export type Happening = { headline: string; detail?: string; isMoving?: boolean; heldBy?: string };

/** What is happening to an item that is being processed or reprocessed. */
export function describeActivity(
  { activity, progress }: Pick<CardView, "activity" | "progress">,
  now: number,
  engine?: Pick<Health, "paused" | "exemptFromPause" | "reachable">,
): Happening {
  if (!activity) return { headline: "Processing", isMoving: true };
  const { task, state, attempts, maxAttempts, nextRunAt, lastFailure, hold } = activity;
  const attempt = (count: number) => `Attempt ${Math.min(count, maxAttempts)} of ${maxAttempts}`;

  if (state === "running") {
    const headline = DOING.get(task) ?? `Running ${task}`;
    return { headline, detail: attempts > 1 ? attempt(attempts) : undefined, isMoving: true };
  }
  if (state === "waiting_children") {
    if (!progress) return { headline: "Working through its parts", isMoving: true };
    const page = Math.min(progress.pagesRead + 1, progress.pages);
    return { headline: `Reading page ${number(page)} of ${number(progress.pages)}`, isMoving: true };
  }
  if (activity.awaitingDeploy) return { headline: "Waiting for a deploy", detail: `${task} is not deployed yet.` };
  if (engine?.paused.some((scope) => scope === "all" || scope === task) && !engine.exemptFromPause.includes(task)) {
    return { headline: "Paused", detail: "It goes on when the pause is lifted in Settings." };
  }
  if (hold) {
    const headline = `Waiting for ${nameOfDependency(hold.dependency)}`;
    return { headline, detail: describeNextTry(hold.until, now), heldBy: hold.dependency };
  }

  const waitMs = nextRunAt ? Date.parse(nextRunAt) - now : 0;
  const detail = lastFailure?.message;
  if (nextRunAt && waitMs > 0) {
    if (activity.waitWasRequested) {
      const who = lastFailure?.reason.startsWith("source_") ? "The site" : "The service";
      return { headline: `${who} asked us to wait until ${clockTime(nextRunAt)}`, detail };
    }
    if (!lastFailure) return { headline: `Waiting until ${clockTime(nextRunAt)}` };
    return { headline: `${attempt(attempts + 1)}, next in ${duration(Math.ceil(waitMs / 1000) * 1000)}`, detail };
  }
  if (state === "retry_wait") return { headline: `${attempt(attempts + 1)}, about to start`, detail };

  if (state === "pending" && engine?.reachable === false) return { headline: "Waiting for the engine" };
  return { headline: activity.bulk ? "Waiting its turn" : "Waiting for a worker" };
}
