/** The driver's or Postgres's own error, which drizzle wraps in one of its own. */
function driverError(error: unknown): (Error & { code: string }) | undefined {
  if (!(error instanceof Error)) return undefined;
  return "code" in error && typeof error.code === "string"
    ? Object.assign(error, { code: error.code })
    : driverError(error.cause);
}

export const errorCode = (error: unknown): string | undefined => driverError(error)?.code;

const PASSING_CODES = [
  /^(CONNECTION_(CLOSED|DESTROYED)|(CONNECT|QUERY|QUEUE)_TIMEOUT)$/,
  // ENOENT is the embedded database's socket, while its process starts again.
  /^(ECONNREFUSED|ECONNRESET|EPIPE|ETIMEDOUT|E(HOST|NET)UNREACH|ENOTFOUND|EAI_AGAIN|ENOENT)$/,
  // Connection faults; shutting down or starting up; too many connections; read-only during a failover.
  /^(08...|57P0[1235]|53300|25006)$/,
  // A deadlock, a lock timeout, an idle transaction ended by the server.
  /^(40P01|55P03|25P03)$/,
];

/** Supavisor reports a full pool as an internal error, with its own code in the message. */
const POOL_IS_FULL = /\bE(MAXCONN(SESSION)?|CHECKOUTTIMEOUT)\b|\bmax ?client(s| connections)/i;

/** Whether the database was away or busy, so that the same transaction may succeed shortly. */
export function isDatabaseOutage(error: unknown): boolean {
  const { code = "", message = "" } = driverError(error) ?? {};
  return code === "XX000" ? POOL_IS_FULL.test(message) : PASSING_CODES.some((pattern) => pattern.test(code));
}

/** PostgreSQL could not grow a file, or the embedded database takes no new data because its disk is nearly full. */
export const isDiskFull = (error: unknown): boolean => errorCode(error) === "53100";

export const DISK_IS_FULL =
  "The database's disk is full, or nearly. Until it has room, nothing new is saved and steps wait. " +
  "Delete items, empty the trash, or free other space on it.";

export const isSerializationFailure = (error: unknown): boolean => errorCode(error) === "40001";

export const isLockTimeout = (error: unknown): boolean => errorCode(error) === "55P03";

/** The connection leads to a server that is no longer the primary. */
export const isReadOnly = (error: unknown): boolean => errorCode(error) === "25006";

/** This process must leave the ledger alone: its schema is another version, or it belongs to another engine. */
export class LedgerMismatchError extends Error {
  override name = "LedgerMismatchError";
}

export function schemaMismatch(found: "older" | "newer"): LedgerMismatchError {
  const remedy = found === "newer" ? "Upgrade Intake, or deploy the tasks again." : "Run `intake migrate`.";
  return new LedgerMismatchError(`The database's schema is ${found} than this Intake can use. ${remedy}`);
}
