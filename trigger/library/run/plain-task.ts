// A plain task keeps its own payload and retry options. Its step stores the payload, and learns the rest from its run.
import * as core from "@trigger.dev/core/v3";
import { parseNaturalLanguageDurationInMs } from "@trigger.dev/core/v3/isomorphic";
import { type Context, metadata, runs } from "@trigger.dev/sdk";
import type { Trigger } from "../../../db/ledger/functions/plain-steps.js";
import { DEFAULT_POLICY } from "../../../db/ledger/policy.js";
import {
  type Info,
  MAX_PAYLOAD_BYTES,
  type Plain,
  type StepSpec,
  storableItem,
  verbatim,
} from "../../../db/ledger/step-spec.js";
import { STEP_KEY } from "../engine/engine.js";
import { oneAProcess } from "../process-state.js";
import { ATTEMPT } from "./attempt.js";
import { type EnqueueOptions, enqueuedWith } from "./enqueue-options.js";
import type { RunToStart } from "./take-step.js";

/** The item that a payload is about. A trigger for another owner's item throws. The rest counts only when it is new. */
export type ItemOfPayload = {
  id: string | number | bigint | undefined;
  owner?: string;
  title?: string;
  info?: Info;
  /** For every run of the item that is given none of its own. */
  concurrencyKey?: string;
};

export type PlainOptions = EnqueueOptions & {
  maxAttempts?: number;
  maxDuration?: number;
  concurrency?: string | string[];
  version?: string;
  externalDeploymentId?: string;
  /**
   * The item gets no second step of this task with this key, unless the first has failed. As in the SDK, a key that is
   * given inside a run counts only for that run, unless `idempotencyKeys.create` has made it global.
   */
  idempotencyKey?: string | string[];
  idempotencyKeyTTL?: string;
};

/** What the run at hand, if any, is known by through all its attempts. */
export const currentOrigin = () => core.locals.get(ATTEMPT)?.step.id ?? core.taskContext.ctx?.run.id;

function keyOf({ idempotencyKey: key, idempotencyKeyTTL: ttl }: PlainOptions): Pick<Plain, "key" | "keyTtlMs"> {
  const keyTtlMs = ttl ? parseNaturalLanguageDurationInMs(ttl) : undefined;
  if (ttl && keyTtlMs === undefined)
    throw new RangeError(`idempotencyKeyTTL must be a duration such as "1h30m", not "${ttl}".`);
  if (!key) return {};
  // A batch adds each item's number to its key.
  const isGlobal = core.isIdempotencyKey(typeof key === "string" ? key : String(key[0]));
  return { key: JSON.stringify(isGlobal ? key : [currentOrigin(), key]), keyTtlMs };
}

/** The version that `tasks.trigger` would pin the run to. A `TriggerClient` reads none of these variables. */
export function pinnedVersion({ version, externalDeploymentId: explicit }: PlainOptions): PlainOptions {
  const read = (name: string) => process.env[name];
  // Skew protection came with a later SDK than the oldest that Intake works with.
  const { resolveExternalDeploymentId: resolve }: Partial<typeof core> = { ...core };
  const externalDeploymentId = resolve?.({ explicit, clientConfig: core.apiClientManager.externalDeploymentId, read });
  return { version: version ?? (read("TRIGGER_VERSION") || undefined), externalDeploymentId };
}

export async function plainStep(task: string, payload: unknown, options: PlainOptions = {}): Promise<StepSpec> {
  const { idempotencyKey: _key, idempotencyKeyTTL: _ttl, ...others } = options;
  if (Object(others).debounce)
    throw new TypeError(`${task} cannot be debounced: each step of an item has its own run.`);
  if (payload === null || typeof payload !== "object") throw new TypeError(`The payload of ${task} must be an object.`);
  // As the SDK would send it, so that a Date is still one in the task.
  const { data } = await core.stringifyIO(payload);
  if (typeof data !== "string") throw new TypeError(`The payload of ${task} cannot be serialised.`);
  if (Buffer.byteLength(data) > MAX_PAYLOAD_BYTES)
    throw new RangeError(`The payload of ${task} is over the limit of ${MAX_PAYLOAD_BYTES / 1024 / 1024} MB.`);
  const { json, meta: types } = JSON.parse(data);
  return {
    task,
    input: verbatim(JSON.stringify(json)),
    policy: DEFAULT_POLICY,
    plain: { types, ...keyOf(options) },
    ...enqueuedWith(others),
  };
}

export function itemIdOf(task: string, { id }: ItemOfPayload): string {
  if (typeof id === "number" && Math.abs(id) > Number.MAX_SAFE_INTEGER)
    throw new RangeError(
      `The item's id, ${id}, is too large for a number, and may have been rounded. Give a BigInt or a string.`,
    );
  if (typeof id === "number" || typeof id === "bigint" || (typeof id === "string" && id)) return String(id);
  throw new TypeError(`The payload of ${task} names no item. Give it an itemId, or give createItemHooks an \`item\`.`);
}

export function newItem(item: ItemOfPayload, step: StepSpec): Trigger["item"] {
  const { owner, title, info, concurrencyKey } = item;
  return {
    ...storableItem({ step, title, info, concurrencyKey, ...(owner !== undefined && { owner }) }),
    id: itemIdOf(step.task, item),
  };
}

/** In the metadata of a run whose parent has subscribed to it: the parent's id. */
const SUBSCRIBER_KEY = "intakeAwaitedBy";
const marking = oneAProcess("subscriptions", { isOn: false });

/**
 * `triggerAndSubscribe` awaits its child, and the engine keeps no record of that. It is the only trigger that neither
 * resumes its parent nor starts a trace of its own, so it is known on its way out, and its run is marked.
 */
export function markSubscribedRuns(): void {
  if (marking.isOn) return;
  marking.isOn = true;
  const { triggerTask } = core.ApiClient.prototype;
  core.ApiClient.prototype.triggerTask = function (task, body, clientOptions, requestOptions) {
    const { options } = body;
    const isSubscribed = options?.parentRunId && !options.resumeParentOnCompletion && !clientOptions?.spanParentAsLink;
    if (isSubscribed && core.locals.get(ATTEMPT))
      options.metadata = { ...options.metadata, [SUBSCRIBER_KEY]: options.parentRunId };
    return triggerTask.call(this, task, body, clientOptions, requestOptions);
  };
}

/** What a run that the ledger did not dispatch was triggered with, as far as the engine tells, so that a Retry has the same. */
async function describeOutsideRun({ task, run, queue, machine }: Context) {
  // Without an answer, the run is taken to stand alone.
  const told = await runs.retrieve(run.id).catch(() => undefined);
  const { parentTaskRunId: parent, rootTaskRunId: root } = run;
  const isAwaited = told?.triggerFunction.endsWith("AndWait") || metadata.get(SUBSCRIBER_KEY) === parent;
  const declared = core.resourceCatalog.getTaskManifest(task.id);
  const { [STEP_KEY]: _, [SUBSCRIBER_KEY]: __, ...ownMetadata } = metadata.current() ?? {};
  // What the task declares is left out, so that a Retry follows a change in its code.
  const options: PlainOptions = {
    tags: run.tags,
    metadata: Object.keys(ownMetadata).length > 0 ? ownMetadata : undefined,
    queue: [declared?.queue?.name, `task/${task.id}`].includes(queue.name) ? undefined : queue.name,
    machine: machine.name === declared?.machine?.preset ? undefined : machine.name,
    maxDuration: run.maxDuration === declared?.maxDuration ? undefined : run.maxDuration,
    maxAttempts: run.maxAttempts === declared?.retry?.maxAttempts ? undefined : run.maxAttempts,
    ttl: told?.ttl,
  };
  return { options, awaitedBy: parent && isAwaited ? [parent, root ?? parent] : undefined };
}

/** What the run of a plain task tells the ledger: the step that it was dispatched for, or all that is needed to make one. */
export async function describePlainRun(
  ctx: Context,
  payload: unknown,
  about: ItemOfPayload,
  background: boolean,
): Promise<Pick<RunToStart, "itemId" | "policy" | "step">> {
  const task = ctx.task.id;
  const { parentTaskRunId: parentRunId, isReplay = false, maxDuration } = ctx.run;
  const maxAttempts = ctx.run.maxAttempts ?? core.resourceCatalog.getTaskManifest(task)?.retry?.maxAttempts ?? 1;
  const known = { itemId: itemIdOf(task, about), policy: { maxAttempts, maxDuration } };
  // A task may hand its metadata on to another run. The ledger's own have no parent.
  const given: Record<string, string | undefined> = Object(metadata.get(STEP_KEY));
  if (!parentRunId && given.task === task && given.itemId === known.itemId) {
    // Should the database be rolled back, this is how a sweep knows whether the task is safe to repeat.
    metadata.set(STEP_KEY, { ...given, maxAttempts });
    return { ...known, step: { stepId: String(given.stepId), dispatchId: given.dispatchId } };
  }

  const { options, awaitedBy } = await describeOutsideRun(ctx);
  const item = newItem(about, await plainStep(task, payload, options));
  return { ...known, step: { item, background, parentRunId, awaitedBy, isReplay } };
}
