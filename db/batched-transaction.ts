// Transactions whose statements share round trips: BEGIN travels with the first, and a write that nobody awaits travels
// with the next, or with COMMIT.
import type postgres from "postgres";
import { type Answer, StatementQueue } from "./statement-queue.js";

/** What drizzle uses of the driver's transaction. */
export type Scope = {
  unsafe(text: string, parameters?: postgres.ParameterOrJSON<never>[]): Answer;
  savepoint<Result>(body: Body<Result>): Promise<Result>;
};

type Body<Result> = (scope: Scope) => Promise<Result>;
type Bounds = { open: string; close: string; undo: string };

const TRANSACTION: Bounds = { open: "begin", close: "commit", undo: "rollback" };
/** Its close only shows whether anything has failed. RELEASE would also end a savepoint that runs beside it. */
const savepoint = (name: string): Bounds => ({
  open: `savepoint ${name}`,
  close: "select",
  undo: `rollback to ${name}`,
});

/** Unlike the driver's own `begin`, it notices a lost connection only at the next statement. */
export async function inBatchedTransaction<Result>(pool: postgres.Sql, body: Body<Result>): Promise<Result> {
  const connection = await pool.reserve();
  // Some poolers hang on a batch.
  const queue = new StatementQueue(connection, { mayBatch: pool.options.prepare });
  let savepoints = 0;

  async function run<Value>(bounds: Bounds, inside: Body<Value>, isOuterOver: () => boolean): Promise<Value> {
    let hasEnded = false;
    let openInside = 0;
    const isOver = () => hasEnded || isOuterOver();
    // A branch of the body may outlive it. What it sent after ROLLBACK would commit by itself.
    const sendUnless =
      (isRefused: () => boolean): Scope["unsafe"] =>
      (text, parameters) => {
        if (isRefused()) throw new Error("The transaction has ended.");
        return queue.send(text, parameters);
      };
    const sendBound = sendUnless(isOuterOver);

    unawaited(sendBound(bounds.open));
    try {
      const result = await inside({
        unsafe: sendUnless(isOver),
        savepoint(nested) {
          openInside++;
          return run(savepoint(`nested_${++savepoints}`), nested, isOver).finally(() => openInside--);
        },
      });
      hasEnded = true;
      if (openInside > 0) throw new Error("A nested transaction was not awaited, so only part of it would commit.");
      await sendBound(bounds.close);
      return result;
    } catch (error) {
      hasEnded = true;
      // If this fails too, the transaction stays failed, and the pool closes its connection.
      if (!isOuterOver()) await queue.rollBack(bounds.undo).catch(() => {});
      throw error;
    }
  }

  return run(TRANSACTION, body, () => false).finally(() => connection.release());
}

/**
 * Sends a statement without waiting for its answer. Use it only in one of Intake's own transactions, where a failure
 * fails the commit: anywhere else it would be lost.
 */
export function unawaited(statement: PromiseLike<unknown>): void {
  statement.then(undefined, () => {});
}
