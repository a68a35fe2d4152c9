// What the design says must happen, as plain objects. It shares no code with the ledger, and works another way: a move
// changes one step, `settle` applies the rules until nothing changes, and an item's status is derived and not stored.

export type Plan = { task: string; budget: number; keepInput: boolean; fallback?: Plan };
type Place = { role: string; parent?: ModelStep; key?: string; ignored?: boolean };

export type ModelStep = Place & {
  /** Its task, and which of the item's steps of that task it is. */
  name: string;
  item: ModelItem;
  plan: Plan;
  state: string;
  attempts: number;
  dispatches: number;
  recoveries: number;
  /** The keys under which `once` has stored a result. */
  memo: string[];
  /** A retry has been scheduled, and no attempt has begun since. */
  awaitsRetry?: boolean;
  run?: string;
  next?: Plan;
  reason?: string;
  replaced?: boolean;
  requeuedFrom?: ModelStep;
};
export type ModelItem = { id: string; first: Plan; steps: ModelStep[]; endings: string[] };

export const hasRun = ({ state }: ModelStep) => ["queued", "running", "retry_wait"].includes(state);
export const isOpen = (step: ModelStep) => hasRun(step) || ["pending", "waiting_children"].includes(step.state);
export const isSpent = (step: ModelStep) => step.attempts >= step.plan.budget;

export const keepsInput = (step: ModelStep) => isOpen(step) || (step.state !== "succeeded" && step.plan.keepInput);

export const childrenOf = (parent: ModelStep) => parent.item.steps.filter((step) => step.parent === parent);
export const rootsOf = (item: ModelItem, role: string) =>
  item.steps.filter((step) => !step.parent && step.role === role);

export function statusOf(item: ModelItem) {
  const last = rootsOf(item, "foreground").at(-1);
  if (isOpen(last)) return { status: "processing", reason: null };
  return last.state === "succeeded" ? { status: "completed", reason: null } : { status: "failed", reason: last.reason };
}

export class Model {
  items: ModelItem[] = [];
  cancelledRuns = new Set<string>();

  /** `note` hears of each situation worth reaching. */
  constructor(readonly note: (situation: string) => void) {}

  get steps() {
    return this.items.flatMap((item) => item.steps);
  }

  create(item: ModelItem, plan: Plan, { role, parent, key, ignored }: Place, requeuedFrom?: ModelStep): ModelStep {
    const name = `${plan.task}#${item.steps.filter((step) => step.plan.task === plan.task).length}`;
    const fresh = { state: "pending", attempts: 0, dispatches: 1, recoveries: 0, memo: [] };
    item.steps.push({ name, item, plan, role, parent, key, ignored, requeuedFrom, ...fresh });
    return item.steps.at(-1);
  }

  finish(step: ModelStep, next?: Plan) {
    Object.assign(step, { state: "waiting_children", next });
  }

  fail(step: ModelStep, reason: string, { fromOutside = false } = {}) {
    if (fromOutside) this.cancelRun(step);
    const fallback = reason === "cancelled" ? undefined : step.plan.fallback;
    if (step.plan.fallback) this.note(fallback ? "a fallback starts" : "a cancel starts no fallback");
    if (step.role !== "foreground" && statusOf(step.item).status === "completed") this.note("a completed item stands");
    step.reason = reason;
    this.#close(step, "failed", fallback);
  }

  drop(step: ModelStep) {
    if (!isOpen(step)) return;
    this.cancelRun(step);
    step.state = "dropped";
  }

  cancelRun(step: ModelStep) {
    if (hasRun(step)) this.cancelledRuns.add(step.run);
  }

  dispatchAgain(step: ModelStep) {
    Object.assign(step, { state: "pending", run: undefined, dispatches: step.dispatches + 1 });
  }

  /** Creates a closed step anew. Its finished children move over, and the others are created anew in turn. */
  recreate(old: ModelStep, parent?: ModelStep) {
    const step = this.create(old.item, old.plan, { ...old, parent }, old);
    step.memo = [...old.memo];
    if (old.memo.length > 0) this.note("a stored result outlasts its step");
    for (const child of childrenOf(old)) {
      if (child.state === "succeeded") this.note("a succeeded child is inherited");
      if (child.state === "succeeded" || child.replaced) child.parent = step;
      else if (child.plan.keepInput) this.recreate(child, step);
    }
    if (parent?.parent) this.note("a grandchild is created anew");
  }

  /** Applies the rules for children, one at a time, until none applies. */
  settle() {
    while (this.steps.some((step) => this.#applyRule(step)));
  }

  #applyRule(step: ModelStep): boolean {
    if (!isOpen(step)) return false;
    const children = childrenOf(step).filter((child) => !child.replaced);
    const failed = children.filter((child) => child.state === "failed");
    const fatal = failed.find((child) => !child.ignored);

    if (step.parent && !isOpen(step.parent)) {
      this.drop(step);
    } else if (fatal) {
      this.note(`a child fails a parent in ${step.state}`);
      if (childrenOf(fatal).some((child) => child.reason === fatal.reason)) this.note("a failure climbs");
      this.fail(step, fatal.reason, { fromOutside: true });
    } else if (step.state === "waiting_children" && !children.some(isOpen)) {
      if (children.length > 0) this.note(failed.length > 0 ? "a failure is ignored" : "a parent succeeds");
      this.#close(step, "succeeded", step.next);
    } else {
      return false;
    }
    return true;
  }

  #close(step: ModelStep, state: "succeeded" | "failed", standIn?: Plan) {
    Object.assign(step, { state, replaced: Boolean(standIn) });
    if (standIn) this.create(step.item, standIn, step);
    else if (!step.parent && step.role === "foreground")
      step.item.endings.push(state === "failed" ? "item_failed" : "item_completed");
  }
}
