// How TypeScript calls the ledger's SQL functions: one statement, with JSON in and JSON out.
import { type Client, runInLedger } from "../connection/clients.js";
import { errorCode, schemaMismatch } from "../connection/errors.js";
import { SCHEMA_VERSION } from "../migrations/index.js";
import type { EngineId } from "./engine-id.js";
import type { ItemEvent } from "./event.js";
import type { Work } from "./functions/claim-work.js";
import type { Subscription } from "./schema/control.js";
import type { Step } from "./schema/steps.js";

/**
 * Raise this with any change in `functions/`. A database takes only a higher version, so code of the last release may
 * call these functions: they must accept what it sends, and return what it reads.
 */
export const FUNCTIONS_VERSION = 2;

/** A function of `functions/`, with the types of its argument and of its result. */
export type Transition<Args, Result> = {
  name: string;
  /** Its definition, and those of the functions that are part of it. */
  sql: string;
  /** Never set. It carries the types. */
  signature?: (args: Args) => Result;
};

/** The process behind a call. */
export type Caller = {
  subscriptions: Subscription[];
  /** Given by a caller that will dispatch what the call claims for it. */
  engine?: EngineId;
  /** The transaction is the application's own, so its timeouts are left alone. */
  inOwnersTransaction?: boolean;
};

/** What the caller must do once the transition has committed. If it dies first, the next sweep does it. */
export type FollowUp = {
  /** These new steps are the caller's to dispatch. */
  claimed?: Work;
  /** There may be other steps to dispatch or runs to cancel. */
  claimWork?: true;
  /** This step's success bears on a hold, and `noteSuccess` is to say so. */
  succeeded?: string;
  /** This observer has new deliveries. */
  observer?: string;
  /** This is for the log. */
  warning?: ItemEvent;
};

export type Reply<Result> = { result: Result; followUps: FollowUp[] };

/** One attempt of one run: the only thing that may write to a running step. */
export type Holder = { itemId: string; stepId: string; runId: string; attempt: number };

/** What a step must be for a transition to take effect. */
export type Guard = Pick<Step, "id" | "itemId" | "state" | "runId" | "attempts"> & { dispatchCount?: number };

export function heldBy({ itemId, stepId, runId, attempt }: Holder): Guard {
  return { id: stepId, itemId, state: "running", runId, attempts: attempt };
}

/** For a writer that holds no attempt, and decided from a row that it read earlier. */
export function unchanged({ id, itemId, state, runId, attempts, dispatchCount }: Step): Guard {
  return { id, itemId, state, runId, attempts, dispatchCount };
}

/** No such schema, or no such function. Prisma has the code only in its message. */
const NOT_MIGRATED = /\b(3F000|42883)\b.*\bintake(\.run|")/s;

/** Runs a transition. On a database it commits by itself; on a transaction, with that. */
export async function call<Args, Result>(
  db: Client,
  caller: Caller,
  { name }: Transition<Args, Result>,
  args: NoInfer<Args>,
): Promise<Reply<Result>> {
  const request = JSON.stringify({ ...caller, name, args, schema: SCHEMA_VERSION, functions: FUNCTIONS_VERSION });
  const text = await runInLedger(db, request).catch((error: Error) => {
    throw NOT_MIGRATED.test(`${errorCode(error)} ${error.cause ?? error}`) ? schemaMismatch("older") : error;
  });
  const reply: Reply<Result> | { mismatch: "older" | "newer" } = JSON.parse(text);
  if ("mismatch" in reply) throw schemaMismatch(reply.mismatch);
  return reply;
}
