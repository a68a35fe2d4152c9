// The transaction that finishes a child, with few siblings and with many. The window is full in both, since letting the
// next child in is work that a half-empty window is spared, whatever the size of the family.
import { openDatabase } from "../../db/connect.js";
import { startItems } from "../../db/items/start.js";
import { runMigrations } from "../../db/migrate.js";
import { lookForReadySteps } from "../../db/outbox/claim-steps.js";
import { addChildren } from "../../db/steps/add-children.js";
import { heldBy } from "../../db/steps/guards.js";
import { startAttempt } from "../../db/steps/start-attempt.js";
import { finishStep } from "../../db/steps/succeed.js";
import { transition } from "../../db/transition.js";
import { median, newDatabase, report, secondsOf } from "./measuring.js";
import { nothing } from "./project/trigger/nothing.js";

const CALLER = { engine: { kind: "embedded" }, subscriptions: [] };

const CHILDREN = 2000;

/** Plays the engine for 2,000 children in families of this size, and returns the median time that a finish took. */
async function finishingMs(cluster: string, siblings: number) {
  const db = openDatabase(await newDatabase(cluster), 2);
  await runMigrations(db);
  const claims = new Map();
  const commit = async (itemIds, body) => {
    const { news } = await transition(db, CALLER, itemIds, body);
    for (const claim of news.claims) claims.set(claim.id, claim);
  };
  const take = async (isWanted) => {
    while (![...claims.values()].some(isWanted)) await commit([], lookForReadySteps);
    const { id: stepId, itemId, task } = [...claims.values()].find(isWanted);
    await commit([itemId], (t) => startAttempt(t, { itemId, stepId, task, runId: stepId, runAttempt: 1 }));
    claims.delete(stepId);
    return { itemId, stepId, runId: stepId, attempt: 1 };
  };
  const finish = (holder) => commit([holder.itemId], (t) => finishStep(t, heldBy(holder)));

  const step = nothing.with({});
  const children = Array.from({ length: siblings }, (_, n) => ({ key: String(n), step }));
  for (let added = 0; added < CHILDREN; added += siblings) {
    await commit([], (t) => startItems(t, [{ step }], { bulk: false }));
    const parent = await take(({ parentId }) => !parentId);
    await commit([parent.itemId], (t) => addChildren(t, parent, children));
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
