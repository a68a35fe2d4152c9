export type Interruption = "crash" | "timeout";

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
