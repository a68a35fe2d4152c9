import type { Engine } from "../runner/engine.js";
import { hasEnded, type Run } from "../runner/run.js";
import { isOver } from "../runner/waits.js";
import { readRun, type TestRun, toError } from "./test-run.js";
import type { TestTime } from "./time.js";

/** The id of the token that a run has been waiting for the longest. */
export function awaitedToken({ scheduler }: Engine, isWanted: (run: Run) => boolean): string | undefined {
  const waits = [...scheduler.waits].flatMap(([run, waits]) => (isWanted(run) ? waits : []));
  return waits.find((wait) => wait.waitpoint?.type === "MANUAL" && !isOver(wait))?.id;
}

/** A run that the test follows. Its waits are skipped only while the test awaits its `token()` or its `result()`. */
export class StartedRun<Output = unknown> {
  readonly id: string;
  readonly #run: Run;
  readonly #engine: Engine;
  readonly #time: TestTime;

  constructor(run: Run, engine: Engine, time: TestTime) {
    this.id = run.id;
    this.#run = run;
    this.#engine = engine;
    this.#time = time;
  }

  /** The id of the token that it, or a run below it, comes to wait for. Rejects if the run ends first. */
  async token(): Promise<string> {
    const run = this.#run;
    const find = () => awaitedToken(this.#engine, ({ clock }) => clock === run.clock);
    const isTooLate = () => hasEnded(run) && this.#time.isIdle(run.clock);
    const found = await this.#time.skipUntil(run.clock, "token", () => find() ?? isTooLate());
    if (found !== true) return found;
    const cause = run.error && toError(run.error);
    throw new Error(`The run of "${run.taskId}" ended as ${run.status}, and waits for no token.`, { cause });
  }

  /** The run once it and all runs below it have ended or are waiting. No time is skipped. */
  async idle(): Promise<TestRun<Output>> {
    await this.#time.until(() => this.#time.isIdle(this.#run.clock));
    return readRun(this.#engine, this.#run);
  }

  /** The run once it has ended. The test has then given up on its tokens, so they time out. */
  async result(): Promise<TestRun<Output>> {
    await this.#time.skipUntil(this.#run.clock, "end", () => hasEnded(this.#run));
    // A run that it did not wait for would otherwise be caught at a different point each time.
    return this.#time.skipsWaits ? this.idle() : readRun(this.#engine, this.#run);
  }

  /** Cancels it and the living runs below it, and waits for their `onCancel` hooks. */
  cancel(): Promise<TestRun<Output>> {
    this.#engine.cancel(this.#run);
    return this.idle();
  }
}
