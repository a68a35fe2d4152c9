// Trigger.dev as plain objects on the ledger's stopped clock. It executes nothing by itself: actions say what a run does.
import { ApiError } from "@trigger.dev/sdk";
import { REAPER_ID, STEP_KEY } from "../../trigger/library/engine/engine.js";
import type { Attempt } from "../../trigger/library/run/attempt.js";

export class InjectedFault extends Error {}

export type Run = {
  id: string;
  task: string;
  payload;
  metadata;
  status: string;
  error?: { name?: string; message: string };
  /** When its next attempt may start. */
  readyAt: number;
  endedAt?: number;
  maxAttempts: number;
  /** The engine's count. */
  attempts: number;
  /** The attempt that is under way, which may outlive the run as a zombie. */
  attempt?: Attempt;
  /** For a run that the ledger did not dispatch. */
  outside?: { parentRunId?: string; awaitedBy?: string[] };
};

const ALIVE = ["QUEUED", "EXECUTING"];
export const isAlive = ({ status }: Run) => ALIVE.includes(status);
export const isWakeUp = ({ task }: Run) => task === REAPER_ID;
/** The step and the dispatch that a run was started for. */
export const idsOf = (run: Run) => run.metadata?.[STEP_KEY] ?? run.payload;

export class FakeEngine {
  runs = new Map<string, Run>();
  /** Its workers go on whatever becomes of its API. */
  api: "up" | "down" | "losing replies" = "up";
  /** It starts no run, and answers all else. */
  refusesTriggers = false;
  #keys = new Map<string, Run>();
  #serial = 0;

  constructor(readonly clock: { now: number }) {}

  get alive() {
    return [...this.runs.values()].filter(isAlive);
  }

  add(task: string, payload, rest: Partial<Run> = {}): Run {
    const run = { id: `run_${++this.#serial}`, task, payload, metadata: undefined, status: "QUEUED", attempts: 0 };
    this.runs.set(run.id, { ...run, readyAt: this.clock.now, maxAttempts: 3, ...rest });
    return this.runs.get(run.id);
  }

  end(run: Run, status: string, error?: Run["error"]) {
    if (isAlive(run)) Object.assign(run, { status, error, endedAt: this.clock.now });
  }

  /** As when its own database is lost. */
  forgetEverything() {
    for (const run of this.alive) this.end(run, "FORGOTTEN");
    this.#keys.clear();
  }

  reset() {
    Object.assign(this, { runs: new Map(), api: "up" });
    this.#keys.clear();
  }

  async #call<Reply>(work: () => Reply): Promise<Reply> {
    if (this.api === "down") throw new InjectedFault("The engine is down.");
    const reply = work();
    if (this.api === "losing replies") throw new InjectedFault("The engine's reply was lost.");
    return reply;
  }

  #find(id: string): Run {
    const run = this.runs.get(id);
    if (!run || run.status === "FORGOTTEN") throw new ApiError(404, "Not found" as never, undefined, undefined);
    return run;
  }

  #trigger(task: string, payload, { idempotencyKey, delay, metadata, maxAttempts = 3, region }): Run {
    if (this.refusesTriggers) throw new InjectedFault("The engine takes no triggers.");
    if (region === "mars") throw new ApiError(422, undefined, "The region mars does not exist.", undefined);
    // A key outlives a run that succeeded or was cancelled, and is freed by any other end.
    const known = this.#keys.get(idempotencyKey);
    if (known && [...ALIVE, "COMPLETED", "CANCELED"].includes(known.status)) return known;
    const delayMs = delay instanceof Date ? delay.getTime() - Date.now() : Number.parseInt(delay ?? "0", 10) * 1000;
    // The real clock has moved a little since the delay was worked out.
    const readyAt = this.clock.now + Math.ceil(delayMs / 1000) * 1000;
    this.#keys.set(idempotencyKey, this.add(task, payload, { metadata, maxAttempts, readyAt }));
    return this.#keys.get(idempotencyKey);
  }

  readonly client = {
    tasks: {
      trigger: (task, payload, options) =>
        this.#call(() => ({ id: this.#trigger(task, payload, options).id, publicAccessToken: "token" })),
    },
    runs: {
      retrieve: (id) => this.#call(() => this.#find(id)),
      cancel: (id) => this.#call(() => this.end(this.#find(id), "CANCELED", { message: "Canceled by user" })),
    },
  };
}
