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

/** Supavisor begins each message with a code, as in "(EDBHANDLEREXITED)". Its older releases, and Neon, only use words. */
const ABOUT_CONNECTING = /\(E[A-Z_]+\)|connect|\bpool\b|max ?clients|DbHandler|request failed/i;

/** The proxy does not admit this client. Like a wrong password, that does not pass by waiting. */
const NOT_ADMITTED = /\btenant\b|password authentication|ssl ?(mode|connection is required)|not allowed/i;

/**
 * The proxies in front of hosted databases give all their own errors the code of an internal error. PostgreSQL names
 * the routine of its source that raised an error, and a proxy does not, which tells a real one from theirs.
 */
function isProxyOutage(error: Error): boolean {
  return !Object(error).routine && ABOUT_CONNECTING.test(error.message) && !NOT_ADMITTED.test(error.message);
}

/** Whether the database was away or busy, so that the same transaction may succeed shortly. */
export function isDatabaseOutage(error: unknown): boolean {
  const found = driverError(error);
  if (!found) return false;
  return found.code === "XX000" ? isProxyOutage(found) : PASSING_CODES.some((pattern) => pattern.test(found.code));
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
