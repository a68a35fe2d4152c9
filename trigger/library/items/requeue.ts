import { dismissFailures, requeueSteps } from "../../../db/ledger/functions/requeue-steps.js";
import { reprocessItems } from "../../../db/ledger/functions/start-over.js";
import { readStatuses, type Selection, selectCompleted, selectFailures } from "../../../db/ledger/reads/selection.js";
import type { StepSpec } from "../../../db/ledger/step-spec.js";
import { commit } from "../commit.js";
import { database, drizzleIn } from "../database.js";
import type { StartOptions } from "./actions.js";

/** Small enough that no transaction keeps the embedded database, which is one session, from others for long. */
const BATCH = 100;

const WHY = {
  missing: "There is no such item.",
  processing: "It is being processed.",
  completed: "It is completed, and no failed step of it matches.",
  failed: "Its failure does not match.",
  erased: "Its input was erased, because keepInput is false. Retry starts it from its first task.",
  erasedAll: "Its input was erased, because keepInput is false, and there is no first step to stand in for it.",
  erasedFirst: "Its first step's input was erased, because keepInput is false, and no step was given.",
  taken: "Another requeue, a Retry or a fresh start took it first.",
  notCompleted: "It is not completed, or does not match.",
  busy: "It is already being reprocessed.",
};

export type Skipped = { id: string; why: string };
export type BulkOptions = Selection & {
  /** Report what would be done, and do nothing. */
  dryRun?: boolean;
};

/** Gives the step to start each of these items from, where the ledger may not have kept it. */
export type FirstSteps = { steps?: (itemIds: string[]) => Promise<Map<string, StepSpec>> };

const firstStepsOf = async (itemIds: string[], steps: FirstSteps["steps"]) =>
  Object.fromEntries((await steps?.(itemIds)) ?? []);

async function inBatches<Row>(rows: Row[], take: (batch: Row[]) => Promise<string[]>): Promise<string[]> {
  const taken: string[] = [];
  for (let at = 0; at < rows.length; at += BATCH) taken.push(...(await take(rows.slice(at, at + BATCH))));
  return taken;
}

const itemIdsOf = (rows: { itemId: string }[]) => [...new Set(rows.map(({ itemId }) => itemId))];

const doneIn = (outcomes: Record<string, string>, itemIds: string[]) => itemIds.filter((id) => outcomes[id] === "done");

/** The ids that were asked for by name and that the selection did not find, each with its item's status. */
async function unmatched(selection: Selection, found: { itemId: string }[]) {
  const matched = new Set(itemIdsOf(found));
  const ids = [...new Set(selection.itemIds)].filter((id) => !matched.has(id));
  const statuses = await readStatuses(database(), ids, selection);
  return ids.map((id) => ({ id, status: statuses.get(id) ?? ("missing" as const) }));
}

/**
 * Creates failed steps anew from their stored input, as bulk work. Failed background steps are taken too.
 * One whose input was erased is skipped, unless `steps` is given: its item then starts over. The ids in the reply are items'.
 *
 * @example
 * const { requeued, skipped } = await requeue({ reason: "model_unavailable", since: outageBegan });
 */
export async function requeue({
  dryRun,
  steps,
  ...selection
}: BulkOptions & FirstSteps): Promise<{ requeued: string[]; skipped: Skipped[] }> {
  const failures = await selectFailures(database(), selection);
  const strangers = await unmatched(selection, failures);
  const possible = failures.filter(({ hasInput }) => hasInput || steps);

  const requeued = new Set(
    dryRun
      ? itemIdsOf(possible)
      : await inBatches(possible, async (batch) => {
          const stepIds = batch.map(({ stepId }) => stepId);
          const erased = itemIdsOf(batch.filter(({ hasInput }) => !hasInput));
          const given = erased.length > 0 ? await firstStepsOf(erased, steps) : undefined;
          const itemIds = itemIdsOf(batch);
          return doneIn(await commit(requeueSteps, { itemIds, stepIds, bulk: true, firstSteps: given }), itemIds);
        }),
  );

  const skipped = new Map(strangers.map(({ id, status }) => [id, WHY[status]]));
  for (const { itemId, hasInput } of failures) {
    if (!requeued.has(itemId)) skipped.set(itemId, hasInput ? WHY.taken : steps ? WHY.erasedAll : WHY.erased);
  }
  return { requeued: [...requeued], skipped: [...skipped].map(([id, why]) => ({ id, why })) };
}

/** Marks the failures that `requeue` would take as seen. From then on it takes them only by their items' ids. */
export async function dismiss({
  dryRun,
  ...selection
}: BulkOptions): Promise<{ dismissed: string[]; skipped: Skipped[] }> {
  const failures = await selectFailures(database(), selection);
  const strangers = await unmatched(selection, failures);
  const dismissed = new Set(
    dryRun
      ? itemIdsOf(failures)
      : await inBatches(failures, (batch) =>
          commit(dismissFailures, { itemIds: itemIdsOf(batch), stepIds: batch.map(({ stepId }) => stepId) }),
        ),
  );
  const skipped = [
    ...strangers.map(({ id, status }) => ({ id, why: WHY[status] })),
    ...itemIdsOf(failures).flatMap((id) => (dismissed.has(id) ? [] : { id, why: WHY.taken })),
  ];
  return { dismissed: [...dismissed], skipped };
}

/** Runs completed items again from their first step, in the background, as bulk work. */
export async function reprocess({
  dryRun,
  write,
  steps,
  ...selection
}: BulkOptions & Pick<StartOptions, "write"> & FirstSteps): Promise<{
  reprocessed: string[];
  skipped: Skipped[];
}> {
  const completed = await selectCompleted(database(), selection);
  const strangers = await unmatched(selection, completed);
  const free = itemIdsOf(completed.filter(({ isBusy, hasInput }) => !isBusy && (hasInput || steps)));

  const reprocessed = dryRun
    ? free
    : await inBatches(free, async (batch) => {
        const outcomes = await commit(
          reprocessItems,
          { itemIds: batch, bulk: true, firstSteps: await firstStepsOf(batch, steps) },
          {
            write: write && ((all, tx) => doneIn(all, batch).length > 0 && write(drizzleIn(tx), doneIn(all, batch))),
          },
        );
        return doneIn(outcomes, batch);
      });

  const taken = new Set(reprocessed);
  const skipped = [
    ...strangers.map(({ id, status }) => ({ id, why: status === "missing" ? WHY.missing : WHY.notCompleted })),
    ...completed
      .filter(({ itemId }) => !taken.has(itemId))
      .map(({ itemId, isBusy, hasInput }) => ({ id: itemId, why: isBusy || hasInput ? WHY.busy : WHY.erasedFirst })),
  ];
  return { reprocessed, skipped };
}
