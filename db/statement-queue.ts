import type postgres from "postgres";
import { optionsFor } from "./prepare.js";

/** A statement's rows. `values()` asks for each as an array. */
export type Answer = Promise<unknown> & { values(): Promise<unknown> };

type Statement = {
  query: ReturnType<postgres.Sql["unsafe"]>;
  travelsAlone: boolean;
  isRollback?: boolean;
  resolve(rows: unknown): void;
  reject(error: unknown): void;
};

/**
 * Sends one transaction's statements in order, those of one tick as one batch. Once one has failed, all that follow fail
 * with its error, until a rollback.
 */
export class StatementQueue {
  readonly #connection: postgres.ReservedSql;
  readonly #mayBatch: boolean;
  readonly #waiting: Statement[] = [];
  #isSending = false;
  #failure: unknown;

  constructor(connection: postgres.ReservedSql, { mayBatch }: { mayBatch: boolean }) {
    this.#connection = connection;
    this.#mayBatch = mayBatch;
  }

  send(text: string, parameters: postgres.ParameterOrJSON<never>[] = []): Answer {
    const options = optionsFor(text, parameters);
    const query = this.#connection.unsafe(text, parameters, options);
    const answer = this.#add({ query, travelsAlone: options.simple || !this.#mayBatch });
    return Object.assign(answer, {
      values() {
        query.values();
        return answer;
      },
    });
  }

  rollBack(text: string): Promise<unknown> {
    return this.#add({ query: this.#connection.unsafe(text), travelsAlone: true, isRollback: true });
  }

  #add(statement: Omit<Statement, "resolve" | "reject">): Promise<unknown> {
    if (!this.#isSending) process.nextTick(() => this.#sendAll());
    this.#isSending = true;
    return new Promise((resolve, reject) => this.#waiting.push({ resolve, reject, ...statement }));
  }

  async #sendAll(): Promise<void> {
    while (this.#waiting.length > 0) {
      const together = this.#waiting.findIndex(({ travelsAlone }) => travelsAlone);
      const batch = this.#waiting.splice(0, together < 0 ? Infinity : Math.max(together, 1));
      try {
        if (this.#failure && !batch[0]?.isRollback) throw this.#failure;
        const queries = batch.map(({ query }) => query);
        const answers = await (queries.length > 1 ? this.#connection.batch(queries) : Promise.all(queries));
        this.#failure = undefined;
        for (const [index, { resolve }] of batch.entries()) resolve(answers[index]);
      } catch (error) {
        this.#failure ??= error;
        for (const { reject } of batch) reject(error);
      }
    }
    this.#isSending = false;
  }
}
