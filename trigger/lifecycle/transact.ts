import type { Caller } from "../../db/ledger-state.js";
import { type News, type Transition, transition } from "../../db/transition.js";
import { connection } from "./connection.js";
import { log } from "./log.js";
import { subscriptions } from "./observers.js";

let lastMismatch: string | undefined;

export const caller = (): Caller => ({ engine: connection().engine?.id, subscriptions: subscriptions() });

/** Runs a transition as this process, and logs its warnings. Passing its news on is left to the caller. */
export async function transact<Result>(
  itemIds: string[],
  body: (t: Transition) => Promise<Result>,
): Promise<{ result: Result; news: News }> {
  const committed = await transition(connection().db, caller(), itemIds, body);
  const { warnings, mismatch } = committed.news;
  for (const { message, ...event } of warnings) log.warn(event, message);
  if (mismatch && mismatch !== lastMismatch) log.error(`Nothing is dispatched from here. ${mismatch}`);
  lastMismatch = mismatch;
  return committed;
}
