import type postgres from "postgres";
import { optionsFor } from "./prepare.js";

type Statement = {
  query: ReturnType<postgres.Sql["unsafe"]>;
  travelsAlone: boolean;
  resolve(rows: unknown): void;
  reject(error: unknown): void;
};

/**
 * A transaction as drizzle uses one, in which the statements of one tick share a round trip. So BEGIN travels with the
 * first statement, and a write that nobody awaits travels with the next one, or with COMMIT. They still run in order, and
 * once one has failed all that follow fail with its error.
 */
export class BatchedTransaction {
  readonly #pool: postgres.Sql;
  readonly #connection: postgres.ReservedSql;
  readonly #waiting: Statement[] = [];
  #sending: Promise<void> | undefined;
  #failure: unknown;
  #savepoints = 0;

  private constructor(pool: postgres.Sql, connection: postgres.ReservedSql) {
    this.#pool = pool;
    this.#connection = connection;
  }

  static async run<Result>(pool: postgres.Sql, body: (tx: BatchedTransaction) => Promise<Result>): Promise<Result> {
    const connection = await pool.reserve();
    try {
      return await new BatchedTransaction(pool, connection).#between("begin", body, "commit", "rollback");
    } finally {
      connection.release();
    }
  }

  savepoint<Result>(body: (tx: BatchedTransaction) => Promise<Result>): Promise<Result> {
    const name = `nested_${++this.#savepoints}`;
    return this.#between(`savepoint ${name}`, body, `release ${name}`, `rollback to ${name}`);
  }

  unsafe(
    text: string,
    parameters: postgres.ParameterOrJSON<never>[] = [],
  ): Promise<unknown> & { values(): Promise<unknown> } {
    const options = optionsFor(text, parameters);
    const query = this.#connection.unsafe(text, parameters, options);
    // Some poolers hang on a batch.
    const travelsAlone = options.simple || !this.#pool.options.prepare;
    const answer = new Promise((resolve, reject) => this.#waiting.push({ query, travelsAlone, resolve, reject }));
    this.#sending ??= this.#sendAll();
    return Object.assign(answer, {
      values() {
        query.values();
        return answer;
      },
    });
  }

  async #between<Result>(open: string, body: (tx: this) => Promise<Result>, close: string, undo: string) {
    unawaited(this.unsafe(open));
    try {
      const result = await body(this);
      await this.unsafe(close);
      return result;
    } catch (error) {
      await this.#sending;
      // If this fails too, the transaction stays failed, and the pool closes the connection.
      await this.#connection.unsafe(undo).then(
        () => (this.#failure = undefined),
        (cause: unknown) => (this.#failure ??= cause),
      );
      throw error;
    }
  }

  async #sendAll(): Promise<void> {
    await new Promise((resolve) => process.nextTick(resolve));
    while (this.#waiting.length > 0) {
      const together = this.#waiting.findIndex(({ travelsAlone }) => travelsAlone);
      const batch = this.#waiting.splice(0, together < 0 ? Infinity : Math.max(together, 1));
      try {
        if (this.#failure) throw this.#failure;
        const queries = batch.map(({ query }) => query);
        const answers = await (queries.length > 1 ? this.#connection.batch(queries) : Promise.all(queries));
        for (const [index, { resolve }] of batch.entries()) resolve(answers[index]);
      } catch (error) {
        this.#failure = error;
        for (const { reject } of batch) reject(error);
      }
    }
    this.#sending = undefined;
  }
}

/** Lets a statement of a batched transaction go without waiting for its answer. Its failure fails the commit. */
export function unawaited(statement: PromiseLike<unknown>): void {
  statement.then(undefined, () => {});
}
