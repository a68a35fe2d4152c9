import { availableParallelism, totalmem } from "node:os";
import type { MachinePresetName } from "@trigger.dev/core/v3";

const GB = 2 ** 30;

/** Trigger.dev's presets, with memory in GB. */
export const MACHINES = {
  micro: { cpu: 0.25, memory: 0.25 },
  "small-1x": { cpu: 0.5, memory: 0.5 },
  "small-2x": { cpu: 1, memory: 1 },
  "medium-1x": { cpu: 1, memory: 2 },
  "medium-2x": { cpu: 2, memory: 4 },
  "large-1x": { cpu: 4, memory: 8 },
  "large-2x": { cpu: 8, memory: 16 },
} satisfies Record<MachinePresetName, { cpu: number; memory: number }>;

/** A worker serves every size of machine, so its heap is not tuned to a small one and collects garbage later. */
const LEAST_ALLOWANCE_GB = 1;

/** Kept from large runs, for the server, the database and the other workers. */
const RESERVED_GB = 1;

/** The bytes that an attempt may add to its worker. What earlier runs left there does not count against it. */
export const memoryAllowance = (machine: MachinePresetName) =>
  Math.max(MACHINES[machine].memory, LEAST_ALLOWANCE_GB) * GB;

/** A waiting run keeps its process. This many for each worker are not counted against the workers. */
const WAITING_PER_WORKER = 4;

export type Capacity = { workers: number; cores: number; memoryGb: number };
export type Demand = { machine: MachinePresetName; priority: number; depth: number };

export function capacityOfThisMachine(workers: number): Capacity {
  const memory = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  return { workers, cores: availableParallelism(), memoryGb: memory / GB };
}

const isLarge = ({ machine }: Demand) => MACHINES[machine].memory >= 2;
const isBulk = ({ priority }: Demand) => priority <= 0;

/** Whether a run may start beside those executing, so that neither large nor bulk runs crowd out the rest. */
export function hasRoom({ workers, cores, memoryGb }: Capacity, executing: Demand[], run: Demand): boolean {
  if (executing.length >= workers) return false;
  if (isBulk(run) && workers >= 3 && executing.filter(isBulk).length >= workers - 1) return false;
  if (!isLarge(run)) return true;

  const large = [...executing.filter(isLarge), run];
  const neededGb = large.reduce((sum, { machine }) => sum + MACHINES[machine].memory, RESERVED_GB);
  // One may always run, or a small computer would never finish it.
  return large.length === 1 || (large.length < workers && large.length <= cores && neededGb <= memoryGb);
}

export const mostProcesses = ({ workers }: Capacity) => workers * (1 + WAITING_PER_WORKER);

/** The last process is kept for a run below all that wait, so that waiting parents cannot shut out their children. */
export function hasProcess(capacity: Capacity, executing: Demand[], waiting: Demand[], run: Demand): boolean {
  const free = mostProcesses(capacity) - executing.length - waiting.length;
  return free > 1 || (free === 1 && waiting.every(({ depth }) => depth < run.depth));
}
