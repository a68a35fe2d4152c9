import { createErrorTaskError, parsePacket, type RunStatus, type TaskRunError } from "@trigger.dev/core/v3";
import type { Engine } from "../runner/engine.js";
import type { LogEntry } from "../runner/protocol.js";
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
  /** What it gave to the SDK's `logger` and to `console`, over all its attempts. */
  logs: LogEntry[];
  /** The chunks of each stream, by the stream's id. */
  streams: Record<string, unknown[]>;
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

/** As the SDK reads it: `streams.append` sends its text as it is. */
function parseChunk(chunk: string): unknown {
  try {
    return JSON.parse(chunk);
  } catch {
    return chunk;
  }
}

export async function readRun<Output>(engine: Engine, run: Run): Promise<TestRun<Output>> {
  // All is taken in one tick, because the runs may move on while their packets are parsed.
  const children = Promise.all(engine.childrenOf(run).map((child) => readRun(engine, child)));
  const { id, taskId, status, payload, output, error, attempts, metadata = {}, tags } = run;
  const logs = [...run.logs];
  const streams = Object.fromEntries([...run.streams].map(([key, chunks]) => [key, chunks.map(parseChunk)]));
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
    logs,
    streams,
    children: await children,
  };
}
