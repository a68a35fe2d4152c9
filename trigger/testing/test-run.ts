import { createErrorTaskError, parsePacket, type RunStatus, type TaskRunError } from "@trigger.dev/core/v3";
import type { Engine } from "../runner/engine.js";
import type { Run } from "../runner/run.js";

/** A run as it was at one moment. */
export type TestRun<Output = unknown> = {
  id: string;
  task: string;
  status: RunStatus;
  payload: unknown;
  /** What the task returned, once the run has completed. */
  output?: Output;
  /** What the task threw, with its stack in your source. An error of the engine's has its code for a name. */
  error?: Error;
  attempts: number;
  metadata: Record<string, unknown>;
  /** In alphabetical order, as Trigger.dev gives them. */
  tags: string[];
  /** The runs that it triggered, in that order, over all its attempts. */
  children: TestRun[];
};

export function toError(recorded: TaskRunError): Error {
  const thrown = createErrorTaskError(recorded);
  const error = thrown instanceof Error ? thrown : new Error("raw" in recorded ? recorded.raw : "");
  // Otherwise the stack would be the kit's, or what the worker wrote before it died.
  const heading = `${error.name}: ${error.message}`;
  const stack = "stackTrace" in recorded ? recorded.stackTrace : undefined;
  error.stack = recorded.type === "BUILT_IN_ERROR" && stack ? stack : [heading, stack].filter(Boolean).join("\n");
  return error;
}

export async function readRun<Output>(engine: Engine, run: Run): Promise<TestRun<Output>> {
  // All is taken in one tick, because the runs may move on while their packets are parsed.
  const children = Promise.all(engine.childrenOf(run).map((child) => readRun(engine, child)));
  const { id, taskId, status, payload, output, error, attempts, metadata = {}, tags } = run;
  return {
    id,
    task: taskId,
    status,
    payload: await parsePacket(payload),
    output: output && (await parsePacket(output)),
    error: error && toError(error),
    attempts,
    metadata,
    tags: tags.toSorted(),
    children: await children,
  };
}
