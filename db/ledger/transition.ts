// How TypeScript calls the ledger's SQL functions: one statement, with JSON in and JSON out.
import { type Client, runInLedger } from "../connection/clients.js";
import { errorCode, LedgerMismatchError, schemaMismatch } from "../connection/errors.js";
import { SCHEMA_VERSION } from "../migrations/version.js";
import { type EngineId, engineMismatch } from "./engine-id.js";
import type { Work } from "./functions/claim-work.js";
import { FUNCTIONS_DIGEST } from "./functions/index.js";
import type { Subscription } from "./schema/control.js";
import type { Step } from "./schema/steps.js";

/** A function of `functions/`, with the types of its arguments and of its result. */
export type Transition<Args, Result> = {
  name: string;
  /** Its definition, and those of the functions that are part of it. */
  sql: string;
  /** It commits without waiting for the disk, because a power cut would only make something be done again. */
  skipsFlush?: true;
  /** Never set. It carries the types. */
  signature?: (args: Args) => Result;
};

/** The process behind a call. */
export type Caller = {
  subscriptions: Subscription[];
  engine?: EngineId;
  /**
   * What the caller will dispatch, and so what is claimed for it after the transition: the steps that the transition
   * has itself made ready, or all that is due. Only `own` is safe inside a transaction, since it takes no shared lock.
   */
  claims?: "own" | "all";
  /** The transaction that the call is part of: one of Intake's, or the application's, whose timeouts are left alone. */
  within?: "intake" | "application";
};

/** What the caller must do once the transition has committed. If it dies first, the next sweep does it. */
export type FollowUp = {
  /** What was claimed for it. */
  work: Work | null;
  /** The observers that are owed events now. */
  observersDue: string[];

  // Where a server watches the ledger, only a caller that claims all is told these.
  /** How long it is until anything needs a look. Null if nothing is open. */
  nextLookInMs?: number | null;
  /** A process with no engine has lately left work, and nothing would tell a server of its next. */
  mustPoll?: boolean;
  /** No run of the reaper is scheduled in time for that look, and one is needed for this slot. */
  wakeUp?: { at: string; inMs: number } | null;
};

export type Reply<Result> = FollowUp & {
  result: Result;
  /** Of the application's transaction, if the call was within one. */
  transactionId?: string;
};

/** What a step must be for a transition to take effect. */
export type Guard = { step: string; item: string; state: Step["state"]; run: string | null; attempts: number };

/** A writer decides from the step as it read it, and its write counts only if the step is still like that. */
export function unchanged({ id, itemId, state, runId, attempts }: Step): Guard {
  return { step: id, item: itemId, state, run: runId, attempts };
}

/** No such schema, or no such function. Prisma has the code only in its message. */
const NOT_MIGRATED = /\b(3F000|42883)\b.*\bintake(\.run|")/s;

const snakeCase = (name: string) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

/** Runs a transition. Unless it is `within` a transaction, it commits by itself. */
export async function call<Args extends object, Result>(
  db: Client,
  caller: Caller,
  { name, skipsFlush }: Transition<Args, Result>,
  args: NoInfer<Args>,
): Promise<Reply<Result>> {
  const request = JSON.stringify({
    ...caller,
    name,
    skipsFlush,
    args: Object.fromEntries(Object.entries(args).map(([key, value]) => [snakeCase(key), value])),
    schema: SCHEMA_VERSION,
    functions: FUNCTIONS_DIGEST,
  });
  const text = await runInLedger(db, request, { byItself: !caller.within }).catch((error: Error) => {
    throw NOT_MIGRATED.test(`${errorCode(error)} ${error.cause ?? error}`) ? schemaMismatch("older") : error;
  });
  const reply: Reply<Result> | { mismatch: "older" | "newer" } | { otherEngine: EngineId } = JSON.parse(text);
  if ("mismatch" in reply) throw schemaMismatch(reply.mismatch);
  if ("otherEngine" in reply)
    throw new LedgerMismatchError(caller.engine && engineMismatch(reply.otherEngine, caller.engine));
  return reply;
}
