import { expect } from "vitest";
import type { Step } from "../../../db/ledger/schema/steps.js";
import { type Holder, spec, type TestLedger } from "../ledger.js";
import { isOpen, keepsInput, Model, type ModelStep, type Plan, statusOf } from "./model.js";

/** The engine never forgets a run, so any of them can come back to life. */
export type Run = { id: string; step: ModelStep; dispatch: number; claim: Step; attempts: number };
export type Attempt = { step: ModelStep; holder: Holder; row: Step };

export const specOf = (plan?: Plan) =>
  plan &&
  spec(plan.task, {
    policy: { maxAttempts: plan.budget, keepInput: plan.keepInput },
    fallback: specOf(plan.fallback),
  });

/** The ledger and the model side by side, with all that the processes around a ledger may remember. */
export class World {
  readonly model: Model;
  runs: Run[] = [];
  attempts: Attempt[] = [];
  /** What sweeps have read and not yet acted on. */
  readings: { step: ModelStep; was: ModelStep; row: Step }[] = [];
  #rows = new Map<string, Step>();
  #claims: Step[] = [];
  #serial = 0;

  constructor(
    readonly ledger: TestLedger,
    readonly note: (situation: string) => void,
  ) {
    this.model = new Model(note);
  }

  newName = (prefix: string) => `${prefix}${this.#serial++}`;
  rowOf = (step: ModelStep) => this.#rows.get(`${step.item.id} ${step.name}`);
  exists = (step: ModelStep) => this.model.items.includes(step.item);

  async commit(body) {
    const { result, claims } = await this.ledger.commitAndClaim(body);
    this.#claims.push(...claims);
    return result;
  }

  async pass(ms: number) {
    await this.ledger.pass(ms);
    this.#claims.push(...(await this.ledger.claim()));
  }

  /** Runs a transition, which must take effect exactly if the model says that it `wins`. */
  async expect(wins: boolean, body) {
    const result = await this.commit(body);
    expect(Array.isArray(result) ? result.length > 0 : Boolean(result), "whether it took effect").toBe(wins);
    return result;
  }

  /** Compares every item, step and event with the model. */
  async check() {
    this.model.settle();
    const rows = await this.ledger.steps();
    const [{ items, events, cancelled }] = await this.ledger.sql(`select
      (select coalesce(json_agg(items order by seq), '[]') from intake.items) as items,
      (select coalesce(json_agg(json_build_array(step_id, type, item_id) order by seq), '[]') from intake.events) as events,
      (select coalesce(json_agg(run_id), '[]') from intake.cancellations) as cancelled`);

    const names = new Map<string, string>();
    this.#rows.clear();
    for (const row of rows) {
      const earlier = rows.filter(
        ({ itemId, task, seq }) => itemId === row.itemId && task === row.task && seq < row.seq,
      );
      names.set(row.id, `${row.task}#${earlier.length}`);
      this.#rows.set(`${row.itemId} ${names.get(row.id)}`, row);
    }
    const typesOf = (id: string, pattern: RegExp) =>
      events
        .filter(([stepId, type, itemId]) => [stepId, itemId].includes(id) && pattern.test(type))
        .map(([, type]) => type);

    const found = [...this.#rows].map(([key, row]) => {
      const links = [row.parentId, row.requeuedFrom].map((id) => names.get(id));
      const closings = typesOf(row.id, /^(succeeded|failed|dropped)$/);
      return [
        key,
        row.role,
        row.state,
        row.attempts,
        row.runId,
        row.failureReason,
        Object.keys(row.memo ?? {}).sort(),
        ...links,
        closings,
      ].join(" ");
    });
    const expected = this.model.steps.map((step) => {
      const links = [step.parent?.name, step.requeuedFrom?.name];
      const closings = isOpen(step) ? [] : [step.state];
      return [
        step.item.id,
        step.name,
        step.role,
        step.state,
        step.attempts,
        step.run,
        step.reason,
        keepsInput(step) ? step.memo.toSorted() : [],
        ...links,
        closings,
      ].join(" ");
    });
    expect(found.sort()).toEqual(expected.sort());
    expect(
      items.map(({ id, status, failure_reason }) => ({
        id,
        status,
        reason: failure_reason,
        endings: typesOf(id, /^item_/),
      })),
    ).toEqual(this.model.items.map((item) => ({ id: item.id, ...statusOf(item), endings: item.endings })));
    expect(new Set(cancelled)).toEqual(this.model.cancelledRuns);

    this.#takeClaims();
    for (const item of items)
      this.#checkRules(
        item,
        rows.filter(({ itemId }) => itemId === item.id),
      );
  }

  #takeClaims() {
    for (const claim of this.#claims.splice(0)) {
      const step = this.model.steps.find((candidate) => this.rowOf(candidate).id === claim.id);
      const dispatch = step.dispatches;
      const id = `${step.item.id}/${step.name}/${dispatch}`;
      if (!this.runs.some((run) => run.id === id)) this.runs.push({ id, step, dispatch, claim, attempts: 0 });
    }
    for (const step of this.model.steps.filter(({ state }) => state === "pending")) {
      const isClaimed = this.runs.some((run) => run.step === step && run.dispatch === step.dispatches);
      expect(isClaimed, `${step.name} is on its way to the engine`).toBe(true);
    }
  }

  /** The rules that can be read from the rows alone, in case the model shares a mistake with the ledger. */
  #checkRules(item, rows: Step[]) {
    const open = rows.filter(({ closedAt }) => !closedAt);
    const openRoots = (role: string) => open.filter((row) => row.role === role && !row.parentId).length;
    const rules = {
      "failed is final": item.status !== "failed" || open.every(({ role }) => role === "side"),
      "processing is alive": openRoots("foreground") === Number(item.status === "processing"),
      "only a completed item is reprocessed, once at a time":
        openRoots("reprocess") <= Number(item.status === "completed"),
      "erased input is kept nowhere": item.first_step.policy.keepInput || !("input" in item.first_step),
      "no step is over its budget": rows.every((row) => row.attempts <= row.policy.maxAttempts),
      "an open child has an open parent": open.every(
        (row) => !row.parentId || open.some(({ id }) => id === row.parentId),
      ),
      "a parent waits only for something": open.every(
        (row) => row.state !== "waiting_children" || open.some(({ parentId }) => parentId === row.id),
      ),
    };
    expect(Object.keys(rules).filter((rule) => !rules[rule])).toEqual([]);
  }
}
