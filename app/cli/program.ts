// The commands' names, options and help. Each one's code is loaded only when it runs.
import { Command } from "commander";
import { VERSION } from "../server/project.js";
import { declareChangeCommands } from "./commands/changes.js";
import { declareDatabaseCommands } from "./commands/database.js";
import { examples } from "./commands/declare.js";
import { declareItemCommands } from "./commands/items.js";
import { declareOperatingCommands } from "./commands/operating.js";
import { declareTokenCommands } from "./commands/tokens.js";

const EXIT_CODES = `
Variables are also read from .env; .env.example lists them.
Exit codes: 0 done, 1 something failed, 2 wrong usage, 3 no server, or no entry to it.`;

export function createProgram(): Command {
  const program = new Command("intake")
    .description("Turn links, images and documents into searchable items.")
    .version(VERSION, "-v, --version", "print the version")
    .option("--url <address>", "the server (default: INTAKE_URL, or else INTAKE_HOST and PORT)")
    .option("--json", "print the result as JSON")
    .configureHelp({ showGlobalOptions: true, subcommandTerm: (command) => command.name() })
    .showHelpAfterError("Add --help to see the usage.")
    .helpCommand(false)
    .exitOverride()
    .addHelpText("after", examples("start", "add https://example.com/essay --wait", "search honey bees", "add --help"))
    .addHelpText("after", EXIT_CODES);

  declareItemCommands(program.commandsGroup("Items:"));
  declareChangeCommands(program.commandsGroup("One item's content:"));
  declareOperatingCommands(program.commandsGroup("Operating:"));
  declareTokenCommands(program);
  declareDatabaseCommands(program.commandsGroup("The database:"));
  return program;
}
