// Migrations are modules, so that a bundled server has them without reading from disk.
import * as firstRelease from "./0000_ledger.js";
import * as versionsAndTrash from "./0001_versions_and_trash.js";
import * as importOutcomes from "./0002_import_outcomes.js";
import * as ledgerFunctions from "./0003_ledger_functions.js";
import * as dropOrigins from "./0004_drop_origins.js";
import * as plainTasks from "./0005_plain_tasks.js";
import * as tokensAndSessions from "./0006_tokens_and_sessions.js";
import * as ownersAndTallies from "./0007_owners_and_tallies.js";
import * as taggings from "./0008_taggings.js";
import * as search from "./0009_search.js";
import * as itemsNotCompleted from "./0010_items_not_completed.js";
import * as oneWayToWait from "./0011_one_way_to_wait.js";
import * as readings from "./0012_readings.js";
import * as ownDates from "./0013_own_dates.js";
import * as linesTakeTurns from "./0014_lines_take_turns.js";
import * as countedTagsAndFailures from "./0015_counted_tags_and_failures.js";
import * as tagSettings from "./0016_tag_settings.js";
import * as indexLongLabels from "./0017_index_long_labels.js";

/** It has two parts, because the library alone creates no content tables. */
export type Migration = {
  ledger?: string;
  /** It may run after later parts of the ledger's, so those must keep the ledger's columns that it names. */
  content?: string;
  /** Code that was written before this migration cannot work after it, and is stopped. */
  breaking?: boolean;
};

/** Oldest first. `npm run migration` adds to the list. */
export const MIGRATIONS: Migration[] = [
  firstRelease,
  versionsAndTrash,
  importOutcomes,
  { ...ledgerFunctions, breaking: true },
  dropOrigins,
  plainTasks,
  tokensAndSessions,
  ownersAndTallies,
  taggings,
  search,
  itemsNotCompleted,
  { ...oneWayToWait, breaking: true },
  { ...readings, breaking: true },
  ownDates,
  linesTakeTurns,
  countedTagsAndFailures,
  tagSettings,
  indexLongLabels,
];

export { SCHEMA_VERSION } from "./version.js";
