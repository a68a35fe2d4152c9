// drizzle on this process's pool. The hooks, triggers and the reaper never import this, so that a deployed task which
// uses only those does not load drizzle.
import { type Database, databaseOn, type Transaction, transactionOn } from "../../db/connection/connect.js";
import type { DriverTransaction, Pool } from "../../db/connection/pool.js";
import { connection } from "./connection.js";
import { oneAProcess } from "./process-state.js";

const databases = oneAProcess("databases", new WeakMap<Pool, Database>());

/** The drizzle database that holds the ledger, for queries of your own. */
export function database(): Database {
  const { pool } = connection();
  const db = databases.get(pool) ?? databaseOn(pool);
  databases.set(pool, db);
  return db;
}

/** drizzle inside one of this process's own transactions. */
export function drizzleIn(transaction: DriverTransaction): Transaction {
  // That teaches the pool to leave times and JSON to drizzle, and a task may never have called it.
  database();
  return transactionOn(transaction);
}
