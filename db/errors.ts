/** The code of a driver or Postgres error, which drizzle wraps in one of its own. */
export function errorCode(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  return "code" in error && typeof error.code === "string" ? error.code : errorCode(error.cause);
}

const PASSING_CODES = [
  /^(CONNECTION_(CLOSED|DESTROYED)|(CONNECT|QUERY|QUEUE)_TIMEOUT)$/,
  // ENOENT is the embedded database's socket, while its process starts again.
  /^(ECONNREFUSED|ECONNRESET|EPIPE|ETIMEDOUT|E(HOST|NET)UNREACH|ENOTFOUND|EAI_AGAIN|ENOENT)$/,
  // Connection faults; shutting down or starting up; too many connections.
  /^(08...|57P0[1235]|53300)$/,
  // A deadlock, a lock timeout, an idle transaction ended by the server.
  /^(40P01|55P03|25P03)$/,
];

/** Whether the database was away or busy, so that the same transaction may succeed shortly. */
export function isDatabaseOutage(error: unknown): boolean {
  const code = errorCode(error) ?? "";
  return PASSING_CODES.some((pattern) => pattern.test(code));
}

export const isLockTimeout = (error: unknown): boolean => errorCode(error) === "55P03";

/** Whether Intake's schema or one of its tables does not exist. */
export function isMissingTable(error: unknown): boolean {
  return ["42P01", "3F000"].includes(errorCode(error) ?? "");
}

/** This process must leave the ledger alone: its schema is another version, or it belongs to another engine. */
export class LedgerMismatchError extends Error {
  override name = "LedgerMismatchError";
}
