import { LedgerMismatchError } from "./errors.js";
import { MIGRATIONS } from "./migrations/index.js";

export const SCHEMA_VERSION = MIGRATIONS.length;

export function schemaMismatch(found: number): LedgerMismatchError {
  const versions = `(version ${found}; this code uses version ${SCHEMA_VERSION})`;
  return new LedgerMismatchError(
    found > SCHEMA_VERSION
      ? `The database's schema is newer than this Intake can use ${versions}. Upgrade Intake, or deploy the tasks again.`
      : `The database's schema is older than this Intake can use ${versions}. Run \`intake migrate\`.`,
  );
}
