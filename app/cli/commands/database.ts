import type { Command } from "commander";
import { declare, local } from "./declare.js";

export function declareDatabaseCommands(program: Command): void {
  declare(
    program,
    "backup [file]",
    "save everything, files included, also while Intake runs",
    "backup",
    "backup nightly.jsonl.gz --force",
  )
    .option("-f, --force", "replace the file if it exists")
    .action(async (file, options) => (await import("../backup.js")).backUp(file, options));

  local(
    declare(program, "restore <file>", "fill a database that has no items from a backup", "restore nightly.jsonl.gz"),
  )
    .addHelpText("after", "\nIt restores into DATABASE_URL, or else into the embedded database in INTAKE_DATA_DIR.")
    .action(async (file, options) => (await import("../restore.js")).restore(file, options));

  local(declare(program, "migrate", "create or upgrade the schema, as `start` also does"))
    .option("--sql", "print the SQL for a migration tool of your own, and connect to nothing")
    .option("--library", "leave out the tables of links, images and PDFs, as the library's migrate() does")
    .action(async (options) => (await import("../maintain.js")).migrateDatabase(options));

  local(declare(program, "switch-engine", "give the ledger to this environment's engine"))
    .addHelpText(
      "after",
      "\nThat is Trigger.dev if TRIGGER_SECRET_KEY is set, and else the embedded runner. Stop every server first.",
    )
    .action(async (options) => (await import("../maintain.js")).switchToOwnEngine(options));

  local(
    declare(
      program,
      "forget-observer <name>",
      "stop keeping events for an observer that is gone",
      "forget-observer webhook",
    ),
  ).action(async (name, options) => (await import("../maintain.js")).forget(name, options));
}
