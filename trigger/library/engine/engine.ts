import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { apiClientManager, parsePacket, taskContext } from "@trigger.dev/core/v3";
import { sanitizeBranchName } from "@trigger.dev/core/v3/utils/gitBranch";
import { ApiError, RateLimitError, TriggerClient, type TriggerOptions } from "@trigger.dev/sdk";
import type { EngineId } from "../../../db/ledger/engine-id.js";
import type { Offer } from "../../../db/ledger/functions/claim-work.js";
import type { Step } from "../../../db/ledger/schema/steps.js";
import { policyOf } from "../../../db/ledger/settings.js";
import { hideSecrets } from "../log.js";
import { MAX_TAGS } from "../run/enqueue-options.js";

export type EngineConfig = { secretKey: string; url?: string };

type RunFacts = Pick<Awaited<ReturnType<TriggerClient["runs"]["retrieve"]>>, "status" | "error" | "metadata">;

type RunOptions = Omit<TriggerOptions, "concurrency" | "idempotencyKey"> & { idempotencyKey: string };

/** The token lets a browser follow the run. */
export type RunHandle = { id: string; publicAccessToken?: string };

/** What Intake uses of a `TriggerClient`. */
export type EngineClient = {
  tasks: {
    trigger(task: string, payload: object, options: RunOptions, once: typeof ONCE): Promise<RunHandle>;
  };
  runs: {
    retrieve(runId: string, once: typeof ONCE): Promise<RunFacts>;
    cancel(runId: string, once: typeof ONCE): Promise<unknown>;
  };
};

/** What the engine says of a run. `NOT_FOUND` is an answer; `NO_ANSWER` is the lack of one. */
export type RunReport = RunFacts | { status: "NOT_FOUND" } | { status: "NO_ANSWER"; problem: string };

/** The SDK's own repeats would sleep through a rate limit, which the ledger waits out for every process at once. */
const ONCE = { retry: { maxAttempts: 1 } };
/** The pauses before a trigger is repeated. Together they outlast as much as the SDK's do. */
const REPEATS_MS = [250, 750, 2000, 5000];
export const ANSWER_TIMEOUT_MS = 10_000;
export const NO_ANSWER = `no answer in ${ANSWER_TIMEOUT_MS / 1000} s`;

/** The scheduled task of `createReaperTask`. */
export const REAPER_ID = "reap-stuck-items";
/** A head start in seconds. Children and side steps get less, so that scans and covers hold up no other save. */
const PRIORITY = { user: 3600, lesser: 1800 };
/** It goes ahead of every step, however long the queue is. */
const REAPER_PRIORITY = 4 * PRIORITY.user;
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

/** The call's answer, or `undefined` if it takes too long. The SDK takes no signal, so the call itself goes on. */
export function inTime<Value>(call: Promise<Value>): Promise<Value | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, ANSWER_TIMEOUT_MS, undefined);
    call.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** Repeats a call that has an idempotency key through what the SDK takes for a blip: no connection, 408, 409 or 5xx. */
async function throughBlips<Value>(call: () => Promise<Value>, pausesMs = REPEATS_MS): Promise<Value> {
  try {
    return await call();
  } catch (error) {
    const [pauseMs, ...later] = pausesMs;
    const status = error instanceof ApiError ? (error.status ?? 503) : 0;
    const isBlip = status === 408 || status === 409 || status >= 500;
    if (pauseMs === undefined || !isBlip) throw error;
    await sleep(pauseMs);
    return throughBlips(call, later);
  }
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

/** Trigger.dev also answers 422 to an account that is out of credits or has a full queue, both of which pass. */
const IS_ABOUT_THE_ACCOUNT = /out of credits|queue size limit/i;

/** The engine will never take this request as it is. */
export function isNeverTaken(error: unknown): boolean {
  return (
    error instanceof ApiError &&
    [400, 413, 422].includes(error.status ?? 0) &&
    !IS_ABOUT_THE_ACCOUNT.test(error.message)
  );
}

/** How long a rate limit asks to be left alone, within reason. */
export function rateLimitWaitMs(error: unknown): number {
  return error instanceof RateLimitError ? Math.min(error.millisecondsUntilReset || 0, 60_000) : 0;
}

/** The calls that Intake makes. A client of its own sends no parent, so no run becomes another's child. */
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

  /** Starts a run of the step, or finds the one that an earlier offer of the same dispatch started. */
  async trigger(step: Step, offer: Offer, queuedForMs: number): Promise<RunHandle> {
    const { tags = [], metadata, priority = 0, ...given } = step.triggerOptions ?? {};
    const ids = { itemId: step.itemId, stepId: step.id, dispatchId: offer.dispatchId };
    const options = {
      concurrencyKey: offer.concurrencyKey ?? undefined,
      ...given,
      ...limitsOf(step),
      idempotencyKey: sha256(offer.dispatchId),
      priority: (priorityOf(step, queuedForMs) ?? 0) + priority || undefined,
      delay: offer.delayMs > 0 ? new Date(Date.now() + offer.delayMs) : undefined,
      tags: [...new Set([...tags, `item_${step.itemId}`.slice(0, MAX_TAG_LENGTH)])].slice(0, MAX_TAGS),
      metadata: step.plain ? { ...metadata, [STEP_KEY]: { ...ids, task: step.task } } : metadata,
    } as RunOptions;
    const payload = step.plain ? await payloadOf(step) : ids;
    // After a refusal the ledger makes the repeats, with a back-off that every process shares.
    return throughBlips(
      () => this.#client.tasks.trigger(step.task, payload, options, ONCE),
      offer.wasRefused ? [] : undefined,
    );
  }

  /** Makes sure of one run of the reaper for the slot `at`. The delay is a duration, so that no two clocks are compared. */
  async wakeReaper(at: string, inMs: number): Promise<void> {
    const options = {
      idempotencyKey: sha256(`wake-up ${at}`),
      priority: REAPER_PRIORITY,
      delay: `${Math.ceil(inMs / 1000)}s`,
    };
    await throughBlips(() => this.#client.tasks.trigger(REAPER_ID, { wakeUp: at }, options, ONCE));
  }

  /** Runs a task that takes no payload, once for each `occasion`. */
  async triggerOnce(task: string, occasion: string): Promise<void> {
    const options = { idempotencyKey: sha256(occasion), priority: PRIORITY.user };
    if (!(await inTime(this.#client.tasks.trigger(task, {}, options, ONCE)))) throw new Error(NO_ANSWER);
  }

  /** It takes as long as the engine does. */
  async lookUp(runId: string): Promise<RunReport> {
    try {
      const { status, error, metadata } = await this.#client.runs.retrieve(runId, ONCE);
      return { status, error, metadata };
    } catch (error) {
      return isNotFound(error) ? { status: "NOT_FOUND" } : { status: "NO_ANSWER", problem: describeProblem(error) };
    }
  }

  /** Asks about a run that cannot exist. Returns why the engine gave no answer, or null if it gave one. */
  async findProblem(): Promise<string | null> {
    const run = await inTime(this.lookUp("run_probe"));
    return !run ? NO_ANSWER : run.status === "NO_ANSWER" ? run.problem : null;
  }

  /** Returns whether the run is now certain not to go on. */
  cancel(runId: string): Promise<boolean> {
    return inTime(this.#client.runs.cancel(runId, ONCE).then(() => true, isNotFound)).then(Boolean);
  }

  /** A token with which a browser can follow a run, as the SDK's handle has one. */
  tokenFor(runId: string, expirationTime: string | number | Date = "1h"): Promise<string> {
    const { secretKey: accessToken, url: baseURL } = this.#config;
    return new TriggerClient({ accessToken, baseURL }).auth.createPublicToken({
      scopes: { read: { runs: [runId] } },
      expirationTime,
    });
  }
}
