import { CANCELLATION_BATCH, claimCancellations, settleCancellations } from "../../db/outbox/cancellations.js";
import { CLAIM_SIZE, type Claim, lookForReadySteps } from "../../db/outbox/claim-steps.js";
import { deferDispatch } from "../../db/outbox/defer-dispatch.js";
import { recordRuns } from "../../db/outbox/record-runs.js";
import { connection } from "./connection.js";
import { deliverSoon } from "./deliver.js";
import { describeProblem, rateLimitWaitMs } from "./engine.js";
import { transact } from "./transact.js";

/** Starts a run for each claim. A step that the engine does not take stays `pending`. Returns how many it took. */
async function startRuns(claims: Claim[]): Promise<number> {
  const { db, engine } = connection();
  if (!engine) return 0;

  const started: { claim: Claim; runId: string }[] = [];
  const refused: { claim: Claim; error: unknown }[] = [];
  await Promise.all(
    claims.map((claim) =>
      engine.trigger(claim).then(
        (runId) => started.push({ claim, runId }),
        (error: unknown) => refused.push({ claim, error }),
      ),
    ),
  );

  await recordRuns(db, started);
  if (refused.length > 0) {
    const itemIds = refused.map(({ claim }) => claim.itemId);
    await transact(itemIds, async (t) => {
      for (const { claim, error } of refused)
        await deferDispatch(t, claim, describeProblem(error), rateLimitWaitMs(error));
    });
  }
  return started.length;
}

/** Hands claims to the engine, and goes on to further steps for as long as there may be some and it takes any. */
export async function handOver(claims: Claim[]): Promise<void> {
  let batch = claims;
  while ((await startRuns(batch)) > 0 && batch.length === CLAIM_SIZE) {
    batch = (await transact([], lookForReadySteps)).news.claims;
  }
}

export async function cancelRuns(): Promise<void> {
  const { db, engine } = connection();
  if (!engine) return;
  for (;;) {
    const runIds = await claimCancellations(db);
    const stopped = await Promise.all(runIds.map((runId) => engine.cancel(runId)));
    await settleCancellations(
      db,
      runIds.filter((_, i) => stopped[i]),
    );
    if (runIds.length < CANCELLATION_BATCH || stopped.includes(false)) return;
  }
}

/**
 * Hands ready steps to the engine, cancels the runs of steps that were closed from outside, and tells the observers.
 * Intake's own calls do this by themselves. Call it after committing a transaction of yours that started items.
 */
export async function dispatch(): Promise<void> {
  const { news } = await transact([], lookForReadySteps);
  await Promise.all([...(news.mismatch ? [] : [handOver(news.claims), cancelRuns()]), deliverSoon()]);
}
