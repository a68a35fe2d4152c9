import type { Command } from "commander";
import { moment, wholeNumber, word } from "../arguments.js";
import { declare, local, ownerOption } from "./declare.js";

const SETTINGS = `
A scope is "all" or a task's id, and a task's value overrides that of all. The keys:
  paused       true lets running attempts finish, and starts no others
  maxAttempts  1 to 10; a task that declares 1 is not safe to repeat, and keeps it
  backoff      fixed, exponential or exponential_jitter
  backoffMs    the first delay, in milliseconds
  maxDuration  seconds an attempt, at least 5
  retryOn      the only reasons to retry, separated by commas; a permanent failure never is
  patience     seconds for which an outage may hold bulk steps
  observers    the only observers to tell, separated by commas
  keepInput    false erases a failed step's input, so that it cannot be requeued`;

const withSelection = (command: Command, ended: string) =>
  command
    .option("--reason <reason>", "a step failed for this reason", word)
    .option("--task <task>", "a step was of this task", word)
    .option("--host <host>", "the link's host", word)
    .addOption(ownerOption())
    .option("--thrown-at <place>", "the file and line at which a step's error was thrown", word)
    .option("--since <time>", `${ended} since a time ago (30m, 2h, 7d) or a local date and time`, moment)
    .option("--until <time>", `${ended} before then`, moment)
    .option("--all", "every one, with no filter")
    .option("--dry-run", "list what would be done, and do nothing");

export function declareOperatingCommands(program: Command): void {
  local(declare(program, "start", "run the server, with the dashboard and the tasks")).action(async () =>
    (await import("../start.js")).start(),
  );

  local(declare(program, "dev", "run this folder's tasks offline, and reload them as they change", "dev --port 8030"))
    .option("--port <port>", "where the application's SDK reaches the tasks (default: PORT + 1)", wholeNumber)
    .action(async (options) => (await import("../dev.js")).dev(options));

  declare(program, "doctor", "check the database, engine, reaper, observers and settings", "doctor --json").action(
    async (options) => (await import("../doctor.js")).doctor(options),
  );

  withSelection(
    declare(
      program,
      "requeue [ids...]",
      "run failed steps again, as bulk work",
      "requeue --reason source_unreachable --since 2h --dry-run",
      "requeue --host example.com",
    ),
    "it failed",
  ).action(async (ids, options) => (await import("../requeue.js")).actInBulk("requeue", ids, options));

  withSelection(
    declare(program, "reprocess [ids...]", "process completed items again, as bulk work", "reprocess --task ocr-pages"),
    "it completed",
  ).action(async (ids, options) => (await import("../requeue.js")).actInBulk("reprocess", ids, options));

  withSelection(
    declare(program, "dismiss [ids...]", "take failures out of Failures; the items stay", "dismiss --host example.com"),
    "it failed",
  ).action(async (ids, options) => (await import("../requeue.js")).actInBulk("dismiss", ids, options));

  const holds = declare(program, "holds", "list the outages that bulk work waits for", "holds try example.com").action(
    async (options) => (await import("../holds.js")).listHolds(options),
  );
  declare(holds, "try <dependency>", "let a step try it at once", "holds try model-server").action(
    async (dependency, options) => (await import("../holds.js")).endHold("try", dependency, options),
  );
  declare(holds, "give-up <dependency>", "stop waiting, and let its steps fail", "holds give-up '*'").action(
    async (dependency, options) => (await import("../holds.js")).endHold("give-up", dependency, options),
  );

  const settings = declare(
    program,
    "settings [scope]",
    "show settings with their sources, or change them",
    "settings classify-url",
    "settings set all maxAttempts=5 backoff=fixed",
    "settings unset all backoff",
  )
    .addHelpText("afterAll", SETTINGS)
    .action(async (scope, options) => (await import("../settings.js")).showSettings(scope, options));

  declare(
    settings,
    "set <scope> <key=value...>",
    "set keys, and keep the others",
    "settings set all paused=true",
  ).action(async (scope, assignments, options) =>
    (await import("../settings.js")).setSettings(scope, assignments, options),
  );
  declare(settings, "unset <scope> <keys...>", "remove keys", "settings unset all paused").action(
    async (scope, keys, options) => (await import("../settings.js")).unsetSettings(scope, keys, options),
  );
}
