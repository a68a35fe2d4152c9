import { errorCode, isMissingTable } from "../errors.js";

const MISSING_COLUMN = "42703";

/** A shortcut that does not fit the schema gives way to the transition, which says what version it has found. */
export function noRowsOnOtherSchema(error: unknown): [] {
  if (isMissingTable(error) || errorCode(error) === MISSING_COLUMN) return [];
  throw error;
}
