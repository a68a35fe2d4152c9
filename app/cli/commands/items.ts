import { Argument, type Command, Option } from "commander";
import { DATE_ORDERS } from "../../../db/content/dates.js";
import type { Action } from "../act.js";
import { commaList, day, wholeNumber, word } from "../arguments.js";
import { declare, ownerOption } from "./declare.js";

const WAIT = ["-w, --wait", "show progress until processing ends, and fail if an item does"] as const;

const withFilters = (command: Command) =>
  command
    .option("--status <status>", "processing, completed or failed", word)
    .option("--reason <reason>", "why it failed, such as source_not_found", word)
    .option("--kind <kind>", "article, product, book, video, webpage, image or document", word)
    .option("--tag <tag>", "one of its tags", word)
    .option("--host <host>", "its link's host", word)
    .option("--date <period>", "its own date, such as 2024, 2024-03 or 2023-11..2024-01-31", word)
    .option("--sort <order>", "by its own date: date for the latest first, or date-ascending", word)
    .addOption(ownerOption())
    .option("--trash", "look in the trash")
    .option("-n, --limit <count>", "how many to show", wholeNumber, 20)
    .addOption(new Option("--all", "show every one").conflicts("limit"))
    .option("--ids", "print only their ids");

export function declareItemCommands(program: Command): void {
  declare(
    program,
    "add [sources...]",
    "save links, files, folders, or what is piped in",
    "add https://example.com/essay --tags bees,essays --wait",
    "add scan.pdf ~/Pictures/receipts",
    "add ~/Inbox --folder-tags --move-to ~/Filed",
    "add < links.txt",
    "add page.html --link https://example.com/members/essay",
  )
    .option("--link <link>", "the link that one file was saved from, which is then not fetched", word)
    .option("--document", "save a file even if it looks like a list of links")
    .option("--title <title>", "your own title, for one item")
    .option("-t, --tags <tags>", "separated by commas", commaList)
    .option("--note <note>", "a note of your own")
    .option("--date <date>", "the day that it is from", day)
    .option("--folder-tags", "give the folders below the one that you name as tags")
    .addOption(
      new Option("--move-to <folder>", "move each file there once it is stored").argParser(word).conflicts("link"),
    )
    .addOption(ownerOption("save as this owner"))
    .option("--bulk", "wait behind other saves, as folders and lists of over 20 do")
    .option(...WAIT)
    .action(async (sources, options) => (await import("../add.js")).add(sources, options));

  withFilters(
    declare(program, "list", "list items, the newest first", "list --status failed", "list --tag bees --all --json"),
  ).action(async (options) => (await import("../list.js")).list(undefined, options));

  withFilters(
    declare(program, "search <words...>", "find the items that have all the words", "search pear honey --kind article"),
  ).action(async (words, options) => (await import("../list.js")).list(words.join(" "), options));

  declare(program, "show", "show an item and its history", "show <id>", "show <id> --text | less")
    .argument("<id>", "as `list` prints it", word)
    .option("--text", "print only its text")
    .action(async (id, options) => (await import("../show.js")).show(id, options));

  const declareAction = (action: Action, description: string, example: string) =>
    declare(program, `${action} <ids...>`, description, `${action} ${example}`).action(async (ids, options) =>
      (await import("../act.js")).act(action, ids, options),
    );
  declareAction("retry", "retry failed items, at the step that failed", "<id> --wait").option(...WAIT);
  declareAction("cancel", "stop processing items, which then fail as cancelled, or stop a reprocess", "<id>");
  declareAction("trash", "move items to the trash, which keeps them for 30 days", "<id>");
  declareAction("untrash", "take items out of the trash", "$(intake list --trash --all --ids)");
  declare(program, "empty-trash", "delete every item in the trash", "empty-trash")
    .addOption(ownerOption())
    .action(async (options) => (await import("../change.js")).emptyTrash(options));
  declareAction(
    "delete",
    "delete items for good, with their files and history",
    "$(intake list --reason source_not_found --all --ids)",
  );

  declare(program, "tagging", "show or choose where automatic tags come from", "tagging own")
    .addArgument(new Argument("[choice]", "own for only the tags that you have given").choices(["own", "any"]))
    .addOption(ownerOption("for this owner's items"))
    .action(async (choice, options) => (await import("../tagging.js")).tagging(choice, options));

  declare(
    program,
    "import <file>",
    "add the links of a bookmarks, CSV, JSON, text or zip file",
    "import bookmarks.html --wait",
  )
    .option(...WAIT)
    .addOption(new Option("--dates <order>", "how to read a date such as 1/2/2024").choices(DATE_ORDERS))
    .addOption(ownerOption("save as this owner"))
    .option("--encoding <name>", "such as windows-1251; by default it is detected")
    .action(async (file, options) => (await import("../transfer.js")).importFile(file, options));

  declare(
    program,
    "export [file]",
    "write every item, without its files",
    "export items.csv",
    "export | gzip > items.json.gz",
  )
    .addOption(
      new Option("--format <format>", "by default the file's ending, or json").choices(["json", "html", "csv"]),
    )
    .addOption(ownerOption())
    .option("--passwords", "keep the passwords in links")
    .option("-f, --force", "replace the file if it exists")
    .action(async (file, options) => (await import("../transfer.js")).exportItems(file, options));
}
