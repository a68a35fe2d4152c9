// `tasks.trigger` and `tasks.batchTrigger`, through the ledger.
import { createHash } from "node:crypto";
import { locals } from "@trigger.dev/core/v3";
import type { Client } from "../../../db/connection/clients.js";
import { recordAnswers } from "../../../db/ledger/functions/claim-work.js";
import { type Triggered, triggerSteps } from "../../../db/ledger/functions/plain-steps.js";
import type { StepSpec } from "../../../db/ledger/step-spec.js";
import { call } from "../../../db/ledger/transition.js";
import { commit } from "../commit.js";
import { caller, connection } from "../connection.js";
import type { Runs } from "../engine/dispatch.js";
import { fakeLedger } from "../process-state.js";
import { ATTEMPT } from "../run/attempt.js";
import {
  currentOrigin,
  type ItemOfPayload,
  itemIdOf,
  newItem,
  type PlainOptions,
  pinnedVersion,
  plainStep,
} from "../run/plain-task.js";

type OwnOptions = PlainOptions & {
  /** Its outcome never changes the item's status. */
  background?: boolean;
  /** Puts an item that is completed or failed back to work, so that the task's outcome becomes its status. */
  restart?: boolean;
  /** It waits behind users' own actions. Inside a run, it is as the run is. */
  bulk?: boolean;
};

export type ItemTriggerOptions = OwnOptions & {
  /** Your own transaction. Call `dispatch()` once it has committed. */
  tx?: Client;
};

export type BatchItem<Payload> = { payload: Payload; options?: OwnOptions };
export type BatchOptions = Pick<ItemTriggerOptions, "idempotencyKey" | "idempotencyKeyTTL" | "tx">;

/** The SDK's last argument. Its `retry` is not needed, since the ledger offers a step until the engine takes it. */
export type RequestOptions = { publicAccessToken?: { expirationTime?: string | number | Date }; retry?: unknown };

/** `id` and `publicAccessToken` are the run's, as the SDK gives them. They are undefined where no run exists yet. */
export type ItemHandle = { itemId: string; taskIdentifier: string; id?: string; publicAccessToken?: string };

export type RecordedTrigger = { task: string; itemId: string; payload: unknown; options: OwnOptions };

export type TriggerRecord = RecordedTrigger[] & { stop(): void };

export type TriggerRequest = { payload: unknown; options: OwnOptions; about: ItemOfPayload };

/** How often this attempt has triggered each task with each payload. */
const TRIGGERED = locals.create<Map<string, number>>("intake.triggered");

/** Gives a step that a run triggers a key, if it has none, so that the run's next attempt does not repeat it. */
function onceARun(step: StepSpec): StepSpec {
  const origin = currentOrigin();
  if (!origin || step.plain?.key) return step;
  const digest = createHash("sha256")
    .update(JSON.stringify([origin, step.task, step.input]))
    .digest("hex");
  const counts = locals.get(TRIGGERED) ?? locals.set(TRIGGERED, new Map());
  counts.set(digest, (counts.get(digest) ?? 0) + 1);
  return { ...step, plain: { ...step.plain, key: `${digest}:${counts.get(digest)}` } };
}

function expectAccepted(
  task: string,
  itemId: string | undefined,
  outcome: Triggered,
): asserts outcome is { stepId: string; runId: string | null } {
  if (!("refusal" in outcome)) return;
  throw new Error(
    outcome.refusal === "no_item"
      ? `${task} is background work, and there is no item ${itemId}. Trigger the item's first task before it.`
      : `${task} was not triggered, because item ${itemId} belongs to another owner.`,
  );
}

/** Commits the triggers, and returns the run of each if it has one. */
async function startNow(
  task: string,
  requests: TriggerRequest[],
  { tx, publicAccessToken }: RequestOptions & { tx?: Client },
) {
  const triggers = [];
  for (const { payload, about, options } of requests) {
    const { background = false, restart, bulk, ...own } = options;
    triggers.push({ item: newItem(about, onceARun(await plainStep(task, payload, own))), background, restart, bulk });
  }
  const ids = triggers.map(({ item }) => item.id);
  const expectAll = (outcomes: Triggered[]) =>
    outcomes.map((outcome, index) => expectAccepted(task, ids[index], outcome));
  const runs: Runs = new Map();
  // Throwing in the transaction undoes the batch's other triggers.
  const write = !tx && triggers.length > 1 ? expectAll : undefined;
  const outcomes = await commit(triggerSteps, { triggers }, { tx, runs, write });

  return Promise.all(
    outcomes.map(async (outcome, index) => {
      expectAccepted(task, ids[index], outcome);
      const run = runs.get(outcome.stepId);
      const id = run?.id ?? outcome.runId;
      if (!id) return {};
      if (run?.publicAccessToken && !publicAccessToken) return { id, publicAccessToken: run.publicAccessToken };
      // The trigger has been accepted, and must not seem to have failed for want of a token.
      const token = tx ? undefined : connection().engine?.tokenFor(id, publicAccessToken?.expirationTime);
      return { id, publicAccessToken: await token?.catch(() => undefined) };
    }),
  );
}

/** Every transition tells it, and this one changes nothing. */
async function idOfTransaction(tx: Client): Promise<string | undefined> {
  return (await call(tx, caller({ within: "application" }), recordAnswers, {})).transactionId;
}

/**
 * Inside a run of the same item, a step follows that run's success, unless its `tx` is rolled back. Anywhere else it
 * starts now, as does a `restart` from background work, whose successors could not change the item's status.
 */
export async function triggerPlainTask(
  task: string,
  given: TriggerRequest[],
  how: RequestOptions & { tx?: Client },
): Promise<ItemHandle[]> {
  if ("clientConfig" in how)
    throw new TypeError(
      `${task} cannot be given a clientConfig: a ledger has one engine, which connect({ engine }) sets.`,
    );
  const attempt = locals.get(ATTEMPT);
  const handles: ItemHandle[] = [];
  const following: Promise<void>[] = [];
  let transaction: Promise<string | undefined> | undefined;
  const outside = new Map<ItemHandle, TriggerRequest>();

  for (const request of given) {
    const { payload, about } = request;
    const options = { ...request.options, ...pinnedVersion(request.options) };
    const handle = { itemId: itemIdOf(task, about), taskIdentifier: task };
    handles.push(handle);
    const state = attempt?.step.itemId === handle.itemId ? attempt.state.is : undefined;
    const { background = false, restart, bulk: _, ...own } = options;

    if (fakeLedger.triggers) {
      await plainStep(task, payload, own);
      const id = `run_fake_${fakeLedger.triggers.push({ task, itemId: handle.itemId, payload, options: request.options })}`;
      Object.assign(handle, { id, publicAccessToken: `token_of_${id}` });
    } else if (attempt && state === "working" && !(restart && attempt.step.role !== "foreground")) {
      transaction ??= how.tx && idOfTransaction(how.tx);
      const making = Promise.all([plainStep(task, payload, own), transaction]);
      following.push(attempt.follow(making.then(([step, transactionId]) => ({ step, background, transactionId }))));
    } else {
      // What a failure hook triggers, such as an apology, must not put the item back to work.
      const hasThrown = state !== undefined && !["working", "finishing", "finished"].includes(state);
      outside.set(handle, { payload, about, options: { ...options, background: background || hasThrown } });
    }
  }

  await Promise.all(following);
  const runs = outside.size > 0 ? await startNow(task, [...outside.values()], how) : [];
  for (const [index, handle] of [...outside.keys()].entries()) Object.assign(handle, runs[index]);
  return handles;
}

/**
 * For unit tests of code that triggers: from now on `trigger` and `batchTrigger` only add to the list that this returns,
 * and `dispatch()` does nothing. It needs no database and no engine.
 *
 * @example
 * const triggers = recordTriggers();
 * await save(user, url);
 * expect(triggers).toMatchObject([{ task: "read-link", payload: { url } }]);
 */
export function recordTriggers(): TriggerRecord {
  const triggers: RecordedTrigger[] = [];
  fakeLedger.triggers = triggers;
  const stop = () => void (fakeLedger.triggers === triggers && delete fakeLedger.triggers);
  // It is not enumerable, so that the list equals a plain one.
  return Object.defineProperty(triggers, "stop", { value: stop }) as TriggerRecord;
}
