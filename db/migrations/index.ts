// Migrations are modules, so that a bundled server has them without reading from disk.
import ledger from "./0000_ledger.js";
import versionsAndTrash from "./0001_versions_and_trash.js";
import importOutcomes from "./0002_import_outcomes.js";
import ledgerFunctions from "./0003_ledger_functions.js";
import dropOrigins from "./0004_drop_origins.js";

export type Migration = {
  sql: string;
  /** Code that was written before this migration cannot work after it, and is stopped. */
  breaking?: boolean;
};

/** Oldest first. `npm run migration` adds to the list. */
export const MIGRATIONS: Migration[] = [
  // The first release.
  { sql: ledger },
  { sql: versionsAndTrash },
  { sql: importOutcomes },
  { sql: ledgerFunctions, breaking: true },
  { sql: dropOrigins },
];

export const SCHEMA_VERSION = MIGRATIONS.length;
