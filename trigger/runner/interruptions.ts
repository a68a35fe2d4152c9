import type { TaskRunError } from "@trigger.dev/core/v3";

export type Interruption = "crash" | "timeout";

/** What Trigger.dev records for a SIGKILL, and for an attempt that ran past `maxDuration`. */
export function errorOf(how: Interruption, maxDuration: number | undefined): TaskRunError {
  return how === "crash"
    ? {
        type: "INTERNAL_ERROR",
        code: "TASK_PROCESS_EXITED_WITH_NON_ZERO_CODE",
        message: "Process exited with code -1 after signal SIGKILL.",
      }
    : {
        type: "INTERNAL_ERROR",
        code: "MAX_DURATION_EXCEEDED",
        message: `Run exceeded maximum compute time (maxDuration) of ${maxDuration} seconds`,
      };
}

/** What a test has in store for each task's coming attempts. It is planned ahead, so no quick task can outrun it. */
export class Interruptions {
  readonly #fates = new Map<string, (Interruption | undefined)[]>();

  /** Lets `skip` attempts pass after those that are already planned, and interrupts the one after them. */
  plan(taskId: string, how: Interruption, skip: number): void {
    this.#fates.set(taskId, [...(this.#fates.get(taskId) ?? []), ...new Array<undefined>(skip), how]);
  }

  take(taskId: string): Interruption | undefined {
    return this.#fates.get(taskId)?.shift();
  }
}
