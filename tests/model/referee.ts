// Checks the rules of docs/reference/architecture.md after each action. It goes by the rows and by what has been done, and
// shares no code with the ledger.
import { LEDGER_TABLES } from "../support/ledger-state.js";
import { idsOf, isAlive } from "./engine.js";
import { MINUTE, SECOND, type World } from "./world.js";

const ms = (time: string) => `extract(epoch from ${time}) * 1000`;
const all = (query: string) => `(select coalesce(json_agg(one), '[]') from (${query}) one)`;
/** A function, so that it is planned once. */
export const READ_STATE = `create function read_state() returns json language plpgsql as $$ begin return json_build_object(
  'items', ${all(`select id, owner, status, failure_reason as reason, ${ms("status_changed_at")} as "changedAt" from intake.items order by seq`)},
  'steps', ${all(`select steps.id, item_id as "itemId", task, role, state, bulk, host, attempts, parent_id as "parentId", child_policy as "childPolicy",
      replaced, run_id as "runId",
      closed_at is null as "isOpen", steps.line is not null as "isInLine", dispatches.id as "dispatchId", dispatches.line is not null as "isInWindow",
      (policy ->> 'maxAttempts')::int as budget, input ->> 'intake:json' as payload, ${ms("next_run_at")} as "nextRunAt",
      exists (select from intake.lines where id = steps.line) or exists (select from intake.line_changes where line = steps.line) as "isLineKnown"
    from intake.steps left join intake.dispatches on step_id = steps.id order by seq`)},
  'rows', ${all("select id, status from orders")},
  'endings', ${all("select id from intake.events where type in ('item_completed', 'item_failed')")},
  'owed', ${all("select event ->> 'id' as id from intake.deliveries")},
  'held', ${all("select dependency from intake.breakers where state = 'open'")}); end $$`;
const STATE = "select read_state() as state";

const TABLES = [...LEDGER_TABLES.map((table) => `intake.${table}`), "intake.ledger", "orders"];

export class BrokenRule extends Error {}

export class Referee {
  state = { items: [], steps: [], rows: [], endings: [], owed: [], held: [] };
  /** The items that the action at hand may take out of `completed` or `failed`. */
  mayReopen = new Set<string>();
  /** The items that someone has cancelled, in Intake or on the engine. */
  cancelled = new Set<string>();
  /** Triggers that were accepted and have not been seen to run or to fail, by the item and the payload. */
  promises: { itemId: string; task: string; payload: string; isForeground: boolean; mayReopen?: boolean }[] = [];
  /** Rows that the application has set to `processing`, and when. */
  claims = new Map<string, number>();
  /** Their items go once nothing is open, and with them any work that was left for a Retry. */
  deletedRows = new Set<string>();
  paused = new Set<string>();
  /** When a dependency was tried early, or given a reason to be trusted again, by the number of requests until then. */
  #wishes: number[] = [];
  /** Since when the engine's API has worked without a break. */
  engineUpSince = 0;
  #backup;
  #everEnded = new Set<string>();

  constructor(readonly world: World) {}

  item = (id: string) => this.state.items.find((item) => item.id === id);
  step = (id: string) => this.state.steps.find((step) => step.id === id);
  isPaused = (task: string) => this.paused.has(task) || this.paused.has("all");

  noteWish = () => this.#wishes.push(this.world.requests.length);

  expect(isKept: unknown, rule: string, about?: unknown) {
    if (!isKept) throw new BrokenRule(`${rule}: ${JSON.stringify(about)}`);
  }

  /** A user has called off all of the item's work by name. */
  release(itemId: string) {
    this.promises = this.promises.filter((promise) => promise.itemId !== itemId);
  }

  /** An attempt has begun, and so does whatever was triggered with its payload before now. */
  keep(task: string, payload: string) {
    this.promises = this.promises.filter((promise) => promise.task !== task || promise.payload !== payload);
  }

  async backUp() {
    const [tables] = await this.world.sql(
      `select ${TABLES.map((table, index) => `(select json_agg(one)::text from ${table} one) as t${index}`)}`,
    );
    this.#backup = { tables, paused: new Set(this.paused), claims: new Map(this.claims) };
  }

  /** Puts the database back as it was. The engine keeps all that has happened since. */
  async rollBack(): Promise<boolean> {
    if (!this.#backup) return false;
    const { tables, paused, claims } = this.#backup;
    const load = (table, index) =>
      `delete from ${table}; insert into ${table} select * from json_populate_recordset(null::${table}, $rows$${tables[`t${index}`] ?? "[]"}$rows$);`;
    await this.world.sql(
      `do $do$ begin set local session_replication_role = replica; ${TABLES.map(load).join("")} end $do$`,
    );
    Object.assign(this, { promises: [], paused: new Set(paused), claims: new Map(claims) });
    this.noteWish();
    this.world.mayHaveLostWakeUp = true;
    [{ state: this.state }] = await this.world.sql(STATE);
    // A run that Intake cancelled in the time that is now undone looks as if a user had cancelled it.
    for (const { id } of this.state.items) this.cancelled.add(id);
    return true;
  }

  async check() {
    const before = this.state;
    const [{ state }] = await this.world.sql(STATE);
    this.state = typeof state === "string" ? JSON.parse(state) : state;
    this.expect(
      this.world.surprises.length === 0,
      "nothing goes wrong unseen",
      this.world.surprises.map((error) => String(error.cause ?? error)),
    );
    for (const item of this.state.items) this.#checkItem(item, before);
    for (const step of this.state.steps)
      this.#checkStep(
        step,
        before.steps.find(({ id }) => id === step.id),
      );
    this.#checkPromises(before);
    this.#checkObserver();
    this.#checkRequests();
    this.mayReopen.clear();
  }

  #checkItem(item, before) {
    const was = before.items.find(({ id }) => id === item.id);
    const { now } = this.world.clock;
    const steps = this.state.steps.filter(({ itemId }) => itemId === item.id);
    const roots = steps.filter(({ parentId, role }) => !parentId && role === "foreground");
    const last = roots.at(-1);
    const truth = last?.isOpen ? "processing" : last?.state === "failed" ? "failed" : "completed";
    this.expect(item.status === truth, "the status is that of the latest root step", { item, last });

    const isLeftAlone = !was || this.mayReopen.has(item.id) || was.status === item.status;
    const open = steps.filter(({ isOpen }) => isOpen);
    this.expect(isLeftAlone || was.status !== "failed", "1: failed is final", item);
    this.expect(
      item.status !== "failed" || open.every(({ role }) => role === "side"),
      "1: no attempt follows a failure",
      item,
    );
    this.expect(
      roots.filter(({ isOpen }) => isOpen).length === Number(item.status === "processing"),
      "2: processing is alive",
      item,
    );
    this.expect(isLeftAlone || was.status !== "completed", "3: completed stands", item);
    // A fallback must not hide the failure of joined work, nor drop what that work has gone on to.
    const unfinished = steps.filter(
      ({ id, childPolicy, state, replaced }) =>
        childPolicy === "joined" &&
        ["failed", "dropped"].includes(state) &&
        !replaced &&
        before.steps.find((one) => one.id === id)?.isOpen,
    );
    const isExcused = item.status === "failed" || this.mayReopen.has(item.id);
    this.expect(isExcused || unfinished.length === 0, "9: joined work that ends badly fails its item", unfinished);
    this.expect(item.reason !== "cancelled" || this.cancelled.has(item.id), "5: only a cancel cancels", item);
    this.expect(!was || was.status === item.status || item.changedAt === now, "7: one clock", item);

    const row = this.state.rows.find(({ id }) => id === item.id);
    if (row?.status === item.status) this.claims.delete(item.id);
    this.expect(!row || row.status === item.status || this.claims.has(item.id), "a mirrored row agrees with its item", {
      item,
      row,
    });
  }

  #checkStep(step, was) {
    const { world } = this;
    this.expect(step.attempts <= step.budget, "no step is over its budget", step);
    this.expect(!was || was.isOpen || was.state === step.state, "a closed step never changes", { was, step });
    if (!step.isOpen) return this.expect(!step.dispatchId && !step.isInLine, "a closed step waits nowhere", step);

    const ways = [step.isInLine && step.isLineKnown, step.dispatchId, step.state === "waiting_children"].filter(
      Boolean,
    );
    this.expect(ways.length === 1, "2: an open step waits in exactly one way", step);
    const children = this.state.steps.filter(({ parentId, isOpen }) => parentId === step.id && isOpen);
    this.expect(step.state !== "waiting_children" || children.length > 0, "2: a parent waits only for something", step);
    this.expect(!step.parentId || this.step(step.parentId).isOpen, "2: an open child has an open parent", step);
    const isEarly = step.isInWindow && step.state !== "retry_wait" && step.nextRunAt > world.clock.now;
    this.expect(!isEarly, "a step that is not due takes no place in the window", step);
    const onHost = this.state.steps.filter(({ isInWindow, host }) => isInWindow && host && host === step.host);
    this.expect(onHost.length <= 2, "steps take turns on a host", onHost);

    if (world.mayHaveLostWakeUp || world.engine.api !== "up") return;
    const run = world.engine.runs.get(step.runId);
    const deadFor = run && !isAlive(run) ? world.clock.now - Math.max(run.endedAt, this.engineUpSince) : 0;
    this.expect(step.state !== "running" || deadFor <= 90 * SECOND, "2: a run that died shows within 90 s", {
      step,
      deadFor,
    });
    const needsLook = step.dispatchId || (step.isInLine && !this.isPaused(step.task));
    this.expect(!needsLook || world.nextWakeUp, "2: the ledger will wake itself", step);
  }

  #checkPromises(before) {
    const hasFailed = ({ itemId, task, payload }) =>
      this.state.steps.some(
        (step) =>
          step.itemId === itemId &&
          step.task === task &&
          step.state === "failed" &&
          before.steps.find(({ id }) => id === step.id)?.state !== "failed" &&
          (step.payload ?? payload) === payload,
      );
    // A trigger that has just put a failed item back to work is that item's own work.
    const latest = this.promises.at(-1);
    if (latest?.mayReopen) latest.isForeground ||= this.item(latest.itemId)?.status === "processing";
    if (latest) latest.mayReopen = false;
    const isCalledOff = ({ itemId, isForeground }) =>
      isForeground && this.deletedRows.has(itemId) && !this.item(itemId);
    this.promises = this.promises.filter((promise) => !hasFailed(promise) && !isCalledOff(promise));
    for (const promise of this.promises) {
      const isComing = this.state.steps.some(
        ({ itemId, task, payload, isOpen, role }) =>
          isOpen &&
          itemId === promise.itemId &&
          task === promise.task &&
          payload === promise.payload &&
          (role === "foreground" || !promise.isForeground),
      );
      this.expect(isComing || this.#awaitsRetry(promise), "9: accepted work is done", promise);
    }
  }

  /** A failed item shows that its work is not done. Whatever puts it back to work must resume that. */
  #awaitsRetry = ({ itemId, isForeground }) => isForeground && this.item(itemId)?.status === "failed";

  #checkObserver() {
    const owed = new Set(this.state.owed.map(({ id }) => id));
    for (const { id } of this.state.endings) {
      this.#everEnded.add(id);
      this.expect(this.world.heard.has(id) || owed.has(id), "6: an observer has heard of each ending, or will", id);
    }
    for (const id of this.world.heard)
      this.expect(this.#everEnded.has(id), "6: an observer hears only of what is committed", id);
  }

  /** Requests that cost an attempt are bounded by the budget. These are the ones that cost none. */
  #checkRequests() {
    const { requests, clock } = this.world;
    const { host } = requests.at(-1) ?? {};
    const sinceAnswer = requests.slice(requests.findLastIndex((one) => ["up", "404"].includes(one.met)) + 1);
    const free = sinceAnswer.filter((one) => one.host === host && one.wasFree);
    // Two may be under way as a breaker opens. Each trial then comes at least a second after the last, and later half as
    // long again as the outage has lasted, up to five minutes.
    const lasted = clock.now - (free[0]?.at ?? clock.now);
    const trials = Math.min(lasted / SECOND, 15 + lasted / (20 * SECOND));
    const wishes = this.#wishes.filter((count) => count > requests.indexOf(free[0])).length;
    this.expect(free.length <= 3 + 2 * wishes + trials, "requests to a dependency that is down stay bounded", {
      host,
      lasted,
      free: free.length,
    });
  }

  /** Rule 5, for a run that has just been given its step. `step` is as it was before. */
  checkStart(run, step) {
    this.expect(!this.isPaused(run.task), "8: a pause, or a mistake in one, starts nothing", run.task);
    if (run.outside) return;
    const isBound = step.runId ? step.runId === run.id : step.dispatchId === idsOf(run).dispatchId;
    this.expect(isBound, "5: a run takes only the step of its own dispatch", { run: run.id, step });
    this.expect((step.nextRunAt ?? 0) <= this.world.clock.now, "no step starts before its time", step);
  }

  /** Once every fault has stopped, and all the time in the world has passed. */
  checkRest() {
    this.expect(
      this.state.steps.every(({ isOpen }) => !isOpen),
      "every item comes to rest",
      this.state.steps.filter(({ isOpen }) => isOpen),
    );
    this.expect(this.promises.every(this.#awaitsRetry), "9: accepted work is done", this.promises);
    this.expect(this.state.owed.length === 0, "6: nothing is owed", this.state.owed);
    this.expect(
      this.world.engine.alive.length === 0,
      "nothing runs while nothing is open",
      this.world.engine.alive.map(({ task }) => task),
    );
  }

  checkRows() {
    const stale = [...this.claims].filter(([id, at]) => this.item(id) && this.world.clock.now - at > 5 * MINUTE);
    this.expect(stale.length === 0, "a claim that no trigger followed is put right", stale);
  }
}
