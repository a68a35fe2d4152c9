// What users do. Each move tells the model what the design promises, and then does it for real.
import { startItems } from "../../../db/ledger/functions/start-items.js";
import { startSideSteps } from "../../../db/ledger/functions/start-over.js";
import { cancelling, deleting, reprocessing, requeuing, restarting, retrying } from "../ledger.js";
import { type Choices, choose, nth, planOf } from "./choices.js";
import { isOpen, type ModelItem, type ModelStep, rootsOf, statusOf } from "./model.js";
import { specOf, type World } from "./world.js";

const FOREGROUND = { role: "foreground" };

/** The ledger remembers an item's first step only if it may keep its input. */
const givenIfErased = ({ first }: ModelItem) => (first.keepInput ? undefined : specOf(first));

function supersede({ model }: World, steps: ModelStep[]) {
  for (const step of steps) {
    model.drop(step);
    if (!step.parent) step.replaced = true;
  }
}

/** Makes a move of an action that takes effect only in one status. */
const inStatus = (wanted: string, act) => async (world: World, choices: Choices) => {
  const fits = (item: ModelItem) => statusOf(item).status === wanted;
  const item = choose(world.model.items, fits, choices);
  if (item) await act(world, item, fits(item));
};

export async function save(world: World, choices: Choices) {
  const item = { id: world.newName("item"), first: planOf(world, choices), steps: [], endings: [] };
  world.model.items.push(item);
  world.model.create(item, item.first, FOREGROUND);
  const newItems = [{ id: item.id, step: specOf(item.first) }];
  await world.expect(true, (t) => t(startItems, { items: newItems, bulk: choices.variant % 2 === 1 }));
}

export const retry = inStatus("failed", async (world: World, item: ModelItem, wins: boolean) => {
  const failed = rootsOf(item, "foreground").at(-1);
  world.note(wins ? (failed.plan.keepInput ? "a Retry wins" : "a Retry starts over") : "a Retry is refused");
  if (wins) {
    failed.replaced = true;
    if (failed.plan.keepInput) world.model.recreate(failed);
    else world.model.create(item, item.first, FOREGROUND, failed);
  }
  await world.expect(wins, retrying(item.id, { step: givenIfErased(item) }));
});

export async function requeue(world: World, choices: Choices) {
  const failures = world.model.steps.filter((step) => step.state === "failed" && !step.parent && step.plan.keepInput);
  const step = choose(failures, ({ replaced }) => !replaced, choices);
  if (!step) return;
  const wins = !step.replaced;
  world.note(
    wins
      ? `a ${step.role === "foreground" ? "foreground" : "background"} step is requeued`
      : "a requeue comes too late",
  );
  if (wins) world.model.recreate(step);
  step.replaced = true;
  await world.expect(wins, requeuing([world.rowOf(step)]));
}

export const cancel = inStatus("processing", async (world: World, item: ModelItem, wins: boolean) => {
  world.note(wins ? "a cancel wins" : "a cancel is refused");
  if (wins) {
    world.model.fail(rootsOf(item, "foreground").at(-1), "cancelled", { fromOutside: true });
    for (const step of item.steps) world.model.drop(step);
  }
  await world.expect(wins, cancelling(item.id));
});

export const reprocess = inStatus("completed", async (world: World, item: ModelItem, isCompleted: boolean) => {
  const wins = isCompleted && !rootsOf(item, "reprocess").some(isOpen);
  if (isCompleted) world.note(wins ? "reprocessing starts" : "a second reprocessing is refused");
  if (wins) {
    supersede(world, rootsOf(item, "reprocess"));
    world.model.create(item, item.first, { role: "reprocess" });
  }
  await world.expect(wins, reprocessing(item.id, givenIfErased(item)));
});

export async function restart(world: World, choices: Choices) {
  const item = nth(world.model.items, choices.which);
  const first = choices.withSuccessor ? planOf(world, choices) : undefined;
  world.note(`an item that is ${statusOf(item).status} starts over`);
  supersede(world, item.steps);
  item.first = first ?? item.first;
  world.model.create(item, item.first, FOREGROUND);
  await world.expect(true, restarting(item.id, { step: specOf(first) ?? givenIfErased(item) }));
}

export async function swapCover(world: World, choices: Choices) {
  const item = nth(world.model.items, choices.which);
  const plan = planOf(world, choices, "cover");
  supersede(
    world,
    rootsOf(item, "side").filter((step) => step.plan.task === "cover"),
  );
  world.model.create(item, plan, { role: "side" });
  await world.commit((t) => t(startSideSteps, { itemId: item.id, specs: [specOf(plan)] }));
}

export async function remove(world: World, { which }: Choices) {
  const { model } = world;
  const item = nth(model.items, which);
  if (item.steps.some((step) => step.parent && isOpen(step))) world.note("an item is deleted with children at work");
  for (const step of item.steps) model.cancelRun(step);
  model.items = model.items.filter((other) => other !== item);
  await world.expect(true, deleting(item.id));
}
