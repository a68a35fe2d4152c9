// The transaction that finishes a child, with few siblings and with many.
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

/** Plays the engine for one parent and all its children, and returns how long each child's finish took. */
async function finishChildren(db, siblings: number) {
  const claims = [];
  const commit = async (itemIds, body) => {
    const { result, news } = await transition(db, CALLER, itemIds, body);
    claims.push(...news.claims);
    return result;
  };
  const take = async () => {
    if (claims.length === 0) await commit([], lookForReadySteps);
    const { id: stepId, itemId, task } = claims.shift();
    await commit([itemId], (t) => startAttempt(t, { itemId, stepId, task, runId: stepId, runAttempt: 1 }));
    return { itemId, stepId, runId: stepId, attempt: 1 };
  };
  const finish = (holder) => commit([holder.itemId], (t) => finishStep(t, heldBy(holder)));

  const step = nothing.with({});
  await commit([], (t) => startItems(t, [{ step }], { bulk: false }));
  const parent = await take();
  const children = Array.from({ length: siblings }, (_, n) => ({ key: String(n), step }));
  await commit([parent.itemId], (t) => addChildren(t, parent, children));
  await finish(parent);

  const taken = [];
  while (taken.length < siblings) {
    const child = await take();
    taken.push(1000 * (await secondsOf(() => finish(child))));
  }
  return taken;
}

export async function measure({ cluster }) {
  const db = openDatabase(await newDatabase(cluster), 2);
  await runMigrations(db);
  const few = [];
  for (let parent = 0; parent < 100; parent++) few.push(...(await finishChildren(db, 10)));
  const [among10, among2000] = [median(few.slice(500)), median(await finishChildren(db, 2000))];
  await db.$client.end();
  report(
    "Finishing a child of 2,000, times one of 10",
    among2000 / among10,
    { atMost: 1.5 },
    `${among2000.toFixed(1)} beside ${among10.toFixed(1)} ms`,
  );
}
