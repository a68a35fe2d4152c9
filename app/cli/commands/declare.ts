import { type Command, Option } from "commander";
import { word } from "../arguments.js";

export const examples = (...lines: string[]) => `\nExamples:\n${lines.map((line) => `  intake ${line}`).join("\n")}`;

/** A command whose action also gets --url and --json among its options. */
export function declare(parent: Command, usage: string, description: string, ...shown: string[]): Command {
  const command = parent.command(usage).description(description);
  if (shown.length > 0) command.addHelpText("after", examples(...shown));
  return command.hook("preAction", (_, running) => {
    for (const [name, value] of Object.entries(running.optsWithGlobals())) running.setOptionValue(name, value);
  });
}

export const ownerOption = (description = "only this owner's items") =>
  new Option("--owner <owner>", description).argParser(word);

/** For a command that acts on this folder's database. Ignoring --url would change another one than the user meant. */
export function local(command: Command): Command {
  return command.hook("preAction", () => {
    if (command.optsWithGlobals().url === undefined) return;
    command.error(`error: ${command.name()} takes no --url. It uses DATABASE_URL, or else INTAKE_DATA_DIR.`);
  });
}
