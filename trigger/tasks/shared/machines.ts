// The machines that tasks run on. All tasks of one size share a limit, so that together they fit the workers' memory.
import * as sdk from "@trigger.dev/sdk";

/** The smallest self-hosted worker that Trigger.dev recommends. */
const DEFAULT_GB = 8;
/** For the supervisor and the reaper. */
const RESERVED_GB = 1;

/** How many runs of 1 GB and of 2 GB fit together into INTAKE_WORKER_MEMORY_GB. It throws if the variable is wrong. */
export function runsAtOnce(env: NodeJS.ProcessEnv = process.env): { small: number; medium: number } {
  const gigabytes = Number(env.INTAKE_WORKER_MEMORY_GB?.trim() || DEFAULT_GB);
  if (!Number.isInteger(gigabytes) || gigabytes < 4 || gigabytes > 10_000) {
    throw new Error("INTAKE_WORKER_MEMORY_GB must be a whole number of gigabytes, from 4 to 10000.");
  }
  // Most items are pages, so OCR gets about a third.
  const medium = Math.max(1, Math.floor(gigabytes / 6));
  return { small: gigabytes - RESERVED_GB - 2 * medium, medium };
}

const { small, medium } = runsAtOnce();

/** Named limits came with version 4.7 of the SDK. Before it, tasks share a limit by sharing a queue. */
const sharedLimit = (name: string, total: number) =>
  "concurrencyLimit" in sdk
    ? { concurrency: sdk.concurrencyLimit({ name, total }) }
    : { queue: { name, concurrencyLimit: total } };

/** 1 GB */
export const SMALL_MACHINE = {
  machine: "small-2x",
  ...sharedLimit("intake-small", small),
} as const;

/** 2 GB, which OCR needs. */
export const MEDIUM_MACHINE = {
  machine: "medium-1x",
  ...sharedLimit("intake-medium", medium),
} as const;
