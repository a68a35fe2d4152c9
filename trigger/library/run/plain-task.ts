// A plain task keeps its own payload and retry options. Its step stores the payload, and learns the rest from its run.
import { createHash } from "node:crypto";
import { isIdempotencyKey, resourceCatalog, stringifyIO, taskContext } from "@trigger.dev/core/v3";
import { parseNaturalLanguageDurationInMs } from "@trigger.dev/core/v3/isomorphic";
import { type Context, locals, metadata, runs } from "@trigger.dev/sdk";
import type { Client } from "../../../db/connection/clients.js";
import { type Placing, triggerStep } from "../../../db/ledger/functions/plain-steps.js";
import { DEFAULT_POLICY } from "../../../db/ledger/policy.js";
import { type Info, type Plain, type StepSpec, storable } from "../../../db/ledger/step-spec.js";
import { callInOwnersTransaction, commit } from "../commit.js";
import { STEP_KEY } from "../engine/engine.js";
import { storableItem } from "../items/actions.js";
import { ATTEMPT, type RunToStart } from "./attempt.js";
import { type EnqueueOptions, enqueuedWith } from "./enqueue-options.js";

/** Trigger.dev's own limit for a payload. */
const MAX_PAYLOAD_BYTES = 3 * 1024 * 1024;

/** The item that a payload is about. All but its id count only when the item is new. */
export type ItemOfPayload = { id: string | number | undefined; owner?: string; title?: string; info?: Info };

export type PlainOptions = EnqueueOptions & {
  maxAttempts?: number;
  maxDuration?: number;
  /**
   * The item gets no second step of this task with this key, unless the first has failed. As in the SDK, a key that is
   * given inside a run counts only for that run, unless `idempotencyKeys.create` has made it global.
   */
  idempotencyKey?: string | string[];
  idempotencyKeyTTL?: string;
};

export type ItemTriggerOptions = PlainOptions & {
  /** Its outcome never changes the item's status. */
  background?: boolean;
  /** It waits behind users' own actions. Inside a run, it is as the run is. */
  bulk?: boolean;
  /** Your own transaction. Call `dispatch()` once it has committed. */
  tx?: Client;
};

/** What the run at hand, if any, is known by through all its attempts. */
const currentOrigin = () => locals.get(ATTEMPT)?.step.id ?? taskContext.ctx?.run.id;

function keyOf({ idempotencyKey: key, idempotencyKeyTTL: ttl }: PlainOptions): Pick<Plain, "key" | "keyTtlMs"> {
  const keyTtlMs = ttl ? parseNaturalLanguageDurationInMs(ttl) : undefined;
  if (ttl && keyTtlMs === undefined)
    throw new RangeError(`idempotencyKeyTTL must be a duration such as "1h30m", not "${ttl}".`);
  if (!key) return {};
  return { key: JSON.stringify(isIdempotencyKey(key) ? key : [currentOrigin(), key]), keyTtlMs };
}

export async function plainStep(task: string, payload: unknown, options: PlainOptions = {}): Promise<StepSpec> {
  const { idempotencyKey: _key, idempotencyKeyTTL: _ttl, ...others } = options;
  if ("debounce" in others) throw new TypeError(`${task} cannot be debounced: each step of an item has its own run.`);
  // As the SDK would send it, so that a Date is still one in the task.
  const { json, meta: types } = JSON.parse((await stringifyIO(payload)).data ?? "{}");
  if (json === null || typeof json !== "object") throw new TypeError(`The payload of ${task} must be an object.`);
  return {
    task,
    input: storable(`The payload of ${task}`, json, MAX_PAYLOAD_BYTES),
    policy: DEFAULT_POLICY,
    plain: { types, ...keyOf(options) },
    ...enqueuedWith(others),
  };
}

export function itemIdOf(task: string, { id }: ItemOfPayload): string {
  if (typeof id === "number" || (typeof id === "string" && id)) return String(id);
  throw new TypeError(`The payload of ${task} names no item. Give it an itemId, or give createItemHooks an \`item\`.`);
}

function newItem(item: ItemOfPayload, step: StepSpec): Placing["item"] {
  const { owner, title, info } = item;
  return {
    ...storableItem({ step, title, info, ...(owner !== undefined && { owner }) }),
    id: itemIdOf(step.task, item),
  };
}

/** How often this attempt has triggered each task with each payload. */
const TRIGGERED = locals.create<Map<string, number>>("intake.triggered");

/** Gives a step that a run triggers a key, if it has none, so that the run's next attempt does not repeat it. */
function onceARun(step: StepSpec): StepSpec {
  const origin = currentOrigin();
  if (!origin || step.plain?.key) return step;
  const call = createHash("sha256")
    .update(JSON.stringify([origin, step.task, step.input]))
    .digest("hex");
  const counts = locals.get(TRIGGERED) ?? locals.set(TRIGGERED, new Map());
  counts.set(call, (counts.get(call) ?? 0) + 1);
  return { ...step, plain: { ...step.plain, key: `${call}:${counts.get(call)}` } };
}

/** Inside a run of the same item, the step follows that run's success. Anywhere else it starts now. */
export async function triggerPlainTask(
  task: string,
  payload: unknown,
  about: ItemOfPayload,
  { background = false, bulk, tx, ...options }: ItemTriggerOptions,
): Promise<{ itemId: string }> {
  const itemId = itemIdOf(task, about);
  const attempt = locals.get(ATTEMPT);
  const own = attempt?.step.itemId === itemId ? attempt : undefined;
  if (own && !own.isSettled && !own.hasThrown) {
    await own.follow(plainStep(task, payload, options), { background });
    return { itemId };
  }

  const step = onceARun(await plainStep(task, payload, options));
  // What a failure hook triggers, such as an apology, must not put the item back to work.
  const args = { item: newItem(about, step), background: background || own?.hasThrown === true, bulk };
  const outcome = await (tx ? callInOwnersTransaction(tx, triggerStep, args) : commit(triggerStep, args));
  if (outcome === "no_item")
    throw new Error(
      `${task} is background work, and there is no item ${itemId}. Trigger the item's first task before it.`,
    );
  return { itemId };
}

/** Only the engine knows that a run's parent waits for it. Without an answer, the run is taken to stand alone. */
async function awaitersOf({ id, parentTaskRunId: parent, rootTaskRunId: root }: Context["run"]) {
  if (!parent) return undefined;
  const run = await runs.retrieve(id).catch(() => undefined);
  return run?.triggerFunction.endsWith("AndWait") ? [parent, root ?? parent] : undefined;
}

/** What the run of a plain task tells the ledger: the step that it was dispatched for, or all that is needed to make one. */
export async function describePlainRun(
  { task: { id: task }, run }: Context,
  payload: unknown,
  about: ItemOfPayload,
  background: boolean,
): Promise<Pick<RunToStart, "itemId" | "policy" | "step">> {
  const maxAttempts = run.maxAttempts ?? resourceCatalog.getTaskManifest(task)?.retry?.maxAttempts ?? 1;
  const known = { itemId: itemIdOf(task, about), policy: { maxAttempts, maxDuration: run.maxDuration } };
  const { tags, parentTaskRunId: parentRunId, isReplay = false } = run;
  // A task may hand its metadata on to another run. The ledger's own have no parent.
  const given: Record<string, unknown> = Object(metadata.get(STEP_KEY));
  if (!parentRunId && given.task === task && given.itemId === known.itemId)
    return { ...known, step: String(given.stepId) };

  const item = newItem(about, await plainStep(task, payload, { tags }));
  return { ...known, step: { item, background, parentRunId, awaitedBy: await awaitersOf(run), isReplay } };
}
