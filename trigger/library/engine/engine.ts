import { createHash } from "node:crypto";
import { apiClientManager, parsePacket, taskContext } from "@trigger.dev/core/v3";
import { sanitizeBranchName } from "@trigger.dev/core/v3/utils/gitBranch";
import { ApiError, RateLimitError, TriggerClient, type TriggerOptions } from "@trigger.dev/sdk";
import type { EngineId } from "../../../db/ledger/engine-id.js";
import type { Step } from "../../../db/ledger/schema/steps.js";
import { policyOf } from "../../../db/ledger/settings.js";
import { hideSecrets } from "../log.js";
import { MAX_TAGS } from "../run/enqueue-options.js";

export type EngineConfig = { secretKey: string; url?: string };

type RunFacts = Pick<Awaited<ReturnType<TriggerClient["runs"]["retrieve"]>>, "status" | "error" | "metadata">;

type RunOptions = Omit<TriggerOptions, "concurrency" | "idempotencyKey"> & { idempotencyKey: string };

/** What Intake uses of a `TriggerClient`. */
export type EngineClient = {
  tasks: {
    trigger(task: string, payload: object, options: RunOptions, once: typeof ONCE): Promise<{ id: string }>;
  };
  runs: {
    retrieve(runId: string, once: typeof ONCE): Promise<RunFacts>;
    cancel(runId: string, once: typeof ONCE): Promise<unknown>;
  };
};

/** What the engine says of a run. `NOT_FOUND` is an answer; `NO_ANSWER` is the lack of one. */
export type RunReport = RunFacts | { status: "NOT_FOUND" } | { status: "NO_ANSWER"; problem: string };

/** The ledger repeats calls itself, after a back-off that every process shares. */
const ONCE = { retry: { maxAttempts: 1 } };
const CALL_TIMEOUT_MS = 10_000;
/** A head start in seconds. Children and side steps get less, so that scans and covers hold up no other save. */
const PRIORITY = { user: 3600, lesser: 1800 };
/** Users' steps that are dispatched within this time of each other keep their order. */
const BURST_SECONDS = 5;
const MAX_TAG_LENGTH = 128;

/** A plain task's payload is its own, so its run finds its step under this key of its metadata. */
export const STEP_KEY = "intakeStep";

/**
 * What `idempotencyKeys.create` returns for a global key. That call also remembers every key until its run ends,
 * which in a server is never.
 */
const sha256 = (text: string) => createHash("sha256").update(text).digest("hex");

export function identifyEngine({ secretKey }: EngineConfig): EngineId {
  const [, type] = /^tr_([a-z]+)_/.exec(secretKey) ?? [];
  if (type === "embedded") return { kind: "embedded" };

  const { ctx } = taskContext;
  // A branch shares its parent's keys, and has runs of its own.
  const branch = (type === "preview" || type === "dev") && sanitizeBranchName(apiClientManager.branchName);
  return {
    kind: "trigger.dev",
    environment: branch ? `${type}/${branch}` : type,
    project: ctx?.project.ref ?? (process.env.TRIGGER_PROJECT_REF || undefined),
    // An environment has many keys, and the one that a worker is handed need not be the servers'.
    key: ctx ? undefined : sha256(secretKey).slice(0, 8),
  };
}

/** The SDK takes no signal, so a call that hangs is abandoned and not aborted. */
function inTime<Value>(call: Promise<Value>): Promise<Value> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`no answer in ${CALL_TIMEOUT_MS / 1000} s`)), CALL_TIMEOUT_MS);
    call.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** Only the engine's own words count. A proxy whose backend is away may answer 404 as well. */
function isNotFound(error: unknown): boolean {
  return error instanceof ApiError && error.status === 404 && /^(Not|Resource not) found$/.test(String(error.error));
}

/**
 * The engine orders its queue by arrival, less the head start. A user's new step gains twice the time that the oldest
 * has waited, so that it goes ahead of all that have waited, and of their retries. The gain is bounded, so none starves.
 */
function priorityOf(step: Step, queuedForMs: number): number | undefined {
  if (step.bulk) return undefined;
  if (step.parentId || step.role === "side") return PRIORITY.lesser;
  const bursts = step.attempts === 0 ? Math.floor(queuedForMs / 1000 / BURST_SECONDS) : 0;
  return PRIORITY.user + Math.min(2 * bursts * BURST_SECONDS, PRIORITY.user);
}

/** A plain task keeps its own limits. The ledger counts its attempts, so only a setting of its time must be sent. */
function limitsOf(step: Step): { maxAttempts?: number; maxDuration?: number } {
  const { maxAttempts, maxDuration } = policyOf(step);
  if (!step.plain) return { maxAttempts: Math.max(1, maxAttempts - step.attempts), maxDuration };
  return step.settings?.values.maxDuration ? { maxDuration } : {};
}

function payloadOf({ input, plain }: Step): Promise<object> {
  return parsePacket({ data: JSON.stringify({ json: input, meta: plain?.types }), dataType: "application/super+json" });
}

export function describeProblem(error: unknown): string {
  return hideSecrets(error instanceof Error ? error.message : String(error)).slice(0, 200);
}

/** The engine will never take this request as it is. */
export const isMalformed = (error: unknown): boolean => error instanceof ApiError && error.status === 400;

/** How long a rate limit asks to be left alone, within reason. */
export function rateLimitWaitMs(error: unknown): number {
  return error instanceof RateLimitError ? Math.min(error.millisecondsUntilReset || 0, 60_000) : 0;
}

/** The three calls that Intake makes. A client of its own sends no parent, so no run becomes another's child. */
export class EngineLink {
  readonly #config: EngineConfig;
  readonly #client: EngineClient;
  #id: EngineId;

  constructor(config: EngineConfig, client?: EngineClient) {
    this.#config = config;
    this.#id = identifyEngine(config);
    this.#client = client ?? new TriggerClient({ accessToken: config.secretKey, baseURL: config.url });
  }

  /** A task's file may connect as it loads, and only a run shows that the process is a worker. */
  get id(): EngineId {
    if (taskContext.ctx) this.#id = identifyEngine(this.#config);
    return this.#id;
  }

  /** Starts a run of the step, or finds the one that an earlier call started. Returns its id. */
  async trigger(step: Step, { delayMs, queuedForMs }: { delayMs: number; queuedForMs: number }): Promise<string> {
    const { delay, tags = [], metadata, priority = 0, ...given } = step.triggerOptions ?? {};
    const ids = { itemId: step.itemId, stepId: step.id };
    const options = {
      concurrencyKey: step.concurrencyKey ?? undefined,
      ...given,
      ...limitsOf(step),
      // With the time in it, a database that was rolled back repeats no key that the engine has seen since.
      idempotencyKey: sha256(`${step.id}:${step.dispatchCount}:${step.dispatchedAt?.getTime()}`),
      priority: (priorityOf(step, queuedForMs) ?? 0) + priority || undefined,
      delay: delayMs > 0 ? new Date(Date.now() + delayMs) : delay,
      tags: [...new Set([...tags, `item_${step.itemId}`.slice(0, MAX_TAG_LENGTH)])].slice(0, MAX_TAGS),
      metadata: step.plain ? { ...metadata, [STEP_KEY]: { ...ids, task: step.task } } : metadata,
    } as RunOptions;
    const payload = step.plain ? await payloadOf(step) : ids;
    return (await inTime(this.#client.tasks.trigger(step.task, payload, options, ONCE))).id;
  }

  /** Runs a task that takes no payload, once for each `occasion`. */
  async triggerOnce(task: string, occasion: string): Promise<void> {
    const options = { idempotencyKey: sha256(occasion), priority: PRIORITY.user };
    await inTime(this.#client.tasks.trigger(task, {}, options, ONCE));
  }

  async lookUp(runId: string): Promise<RunReport> {
    try {
      const { status, error, metadata } = await inTime(this.#client.runs.retrieve(runId, ONCE));
      return { status, error, metadata };
    } catch (error) {
      return isNotFound(error) ? { status: "NOT_FOUND" } : { status: "NO_ANSWER", problem: describeProblem(error) };
    }
  }

  /** Returns whether the run is now certain not to go on. */
  cancel(runId: string): Promise<boolean> {
    return inTime(this.#client.runs.cancel(runId, ONCE)).then(() => true, isNotFound);
  }
}
