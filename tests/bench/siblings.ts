// Finishing a child and claiming the work that follows, with few siblings and with many. The window is full in both, since letting the
// next child in is work that a half-empty window is spared, whatever the size of the family.
import { openDatabase } from "../../db/connection/connect.js";
import { recordAnswers } from "../../db/ledger/functions/claim-work.js";
import { finishStep } from "../../db/ledger/functions/finish-step.js";
import { recordProgress } from "../../db/ledger/functions/record-progress.js";
import { startAttempt } from "../../db/ledger/functions/start-attempt.js";
import { startItems } from "../../db/ledger/functions/start-items.js";
import { stepFromJson } from "../../db/ledger/step.js";
import { call } from "../../db/ledger/transition.js";
import { runMigrations } from "../../db/migrations/migrate.js";
import { median, newDatabase, report, secondsOf } from "./measuring.js";
import { nothing } from "./project/trigger/nothing.js";

const CHILDREN = 2000;

/** Plays the engine for 2,000 children in families of this size, and returns the median time that a finish took. */
async function finishingMs(cluster: string, siblings: number) {
  const db = openDatabase(await newDatabase(cluster), 2);
  await runMigrations(db);
  const claims = new Map();
  const commit = async (transition, args) => (await call(db.$client, { subscriptions: [] }, transition, args)).result;
  const claim = async () => {
    const { work } = await call(
      db.$client,
      { subscriptions: [], engine: { kind: "embedded" }, claims: "all" },
      recordAnswers,
      {},
    );
    for (const { step, dispatchId } of work.offers) claims.set(step.id, { ...stepFromJson(step), dispatchId });
  };
  const take = async (isWanted) => {
    while (![...claims.values()].some(isWanted)) await claim();
    const { id: stepId, itemId, task, dispatchId } = [...claims.values()].find(isWanted);
    await commit(startAttempt, { itemId, stepId, dispatchId, task, runId: stepId, runAttempt: 1 });
    claims.delete(stepId);
    return { item: itemId, step: stepId, state: "running", run: stepId, attempts: 1 };
  };
  const finish = (guard) => commit(finishStep, { guard }).then(claim);

  const step = nothing.with({});
  const children = Array.from({ length: siblings }, (_, n) => ({ key: String(n), step }));
  for (let added = 0; added < CHILDREN; added += siblings) {
    await commit(startItems, { items: [{ step }], bulk: false });
    const parent = await take(({ parentId }) => !parentId);
    await commit(recordProgress, { guard: parent, children });
    await finish(parent);
  }

  const taken = [];
  while (taken.length < CHILDREN) {
    const child = await take(() => true);
    taken.push(1000 * (await secondsOf(() => finish(child))));
  }
  await db.$client.end({ timeout: 1 });
  return median(taken);
}

export async function measure({ cluster }) {
  const [few, many] = [await finishingMs(cluster, 10), await finishingMs(cluster, CHILDREN)];
  const detail = `${many.toFixed(1)} beside ${few.toFixed(1)} ms`;
  report("Finishing a child of 2,000, times one of 10", many / few, { atMost: 1.25 }, detail);
}
