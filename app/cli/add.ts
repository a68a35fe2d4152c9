import { dirname } from "node:path";
import { tagOfFolder } from "../../db/content/tags.js";
import type { ItemView } from "../contract/items.js";
import { isListOfLinks } from "../contract/link-list.js";
import { Client, type Globals } from "./client.js";
import { type Done, forEach } from "./each.js";
import { EXIT, ExitError } from "./exit.js";
import { letSettle, moveAway, prepareTarget, whyToLeave } from "./inbox.js";
import { findSources, openFile, type Source } from "./sources.js";
import { report, showProgress, styled } from "./terminal.js";
import { nameOf } from "./wording.js";

type Options = Globals & {
  title?: string;
  tags?: string[];
  note?: string;
  date?: string;
  link?: string;
  folderTags?: boolean;
  moveTo?: string;
  wait?: boolean;
  bulk?: boolean;
  document?: boolean;
};

/** More than this at once is bulk work, which waits behind what people save by hand. */
const A_HANDFUL = 20;

export async function add(args: string[], options: Options): Promise<void> {
  if (args.length === 0 && process.stdin.isTTY)
    throw new ExitError(EXIT.usage, "Give links, files or folders to add, or pipe in a list.");
  const client = new Client(options);
  if (options.link && args.length !== 1) throw new ExitError(EXIT.usage, "--link is for one file.");
  const moveTo = options.moveTo && (await prepareTarget(options.moveTo));
  const sources: Source[] = options.link
    ? args.map((path) => ({ given: path, open: () => openFile(path) }))
    : await findSources(args.length > 0 ? args : ["-"], moveTo);
  if (options.title !== undefined && sources.length > 1)
    throw new ExitError(EXIT.usage, `--title is for one item, and there are ${sources.length}.`);
  if (sources.length === 0) return void (await report(options, { results: [] }, []));

  await letSettle(sources.flatMap(({ listed }) => listed ?? []));
  const isMany = sources.length > A_HANDFUL;
  await forEach(client, sources, options, (source, index) => {
    if (isMany) showProgress(`Saving ${index + 1} of ${sources.length}`, "saving");
    return addOne(client, source, { ...options, moveTo, bulk: options.bulk || isMany || Boolean(source.listed) });
  });
}

async function addOne(client: Client, source: Source, options: Options): Promise<Done> {
  const { listed } = source;
  const skipped = listed && (await whyToLeave(listed));
  if (skipped) return { skipped };
  let response: Response;
  try {
    response = await client.request("POST", "/api/items", await bodyOf(source, options));
  } catch (error) {
    // A file that changes while it is sent breaks the request, as if the server had gone.
    const skipped = listed && (await whyToLeave(listed));
    if (skipped) return { skipped };
    throw error;
  }

  const { wasInTrash, ...item }: ItemView & { wasInTrash?: boolean } = await response.json();
  const isNew = response.status === 201;
  const movedTo =
    listed && options.moveTo
      ? await moveAway(listed, options.moveTo).catch(({ message }: Error) => {
          throw new Error(`It is saved as ${item.id}, but was not moved. ${message}`);
        })
      : undefined;
  const known = item.trashedUntil ? "left in the trash" : wasInTrash ? "taken out of the trash" : "already saved";
  const line = [
    styled("dim", item.id),
    `  ${isNew ? "added" : known}  ${nameOf(item)}`,
    styled("dim", movedTo ? `  (moved to ${movedTo})` : ""),
  ];
  return { item, isNew, movedTo, line };
}

/** The form separates tags by commas, so "Smith, John" would be two. */
const tagsOfFolders = (name: string) =>
  dirname(name)
    .split("/")
    .filter((folder) => folder !== ".")
    .map((folder) => tagOfFolder(folder.replaceAll(",", " ")));

async function bodyOf(source: Source, options: Options): Promise<object> {
  const { title, tags, note, date, link, bulk, document, folderTags } = options;
  if ("problem" in source) throw new Error(source.problem);
  if ("url" in source) return { url: source.url, title, tags, note, date, bulk };
  const { listed } = source;
  const file = await source.open();
  if (!document && !link && !listed && (await isListOfLinks(file)))
    throw new Error(
      "This looks like a list of links. Use `intake import` for its links, or --document to save the file.",
    );
  const form = new FormData();
  // Nobody has chosen such a file, so finding it again does not mean that its item is wanted back.
  const leaveInTrash = Boolean(listed);
  for (const [name, value] of Object.entries({ title, tags, note, date, bulk, leaveInTrash, url: link }))
    if (value) form.set(name, String(value));
  if (listed && folderTags) form.append("tags", tagsOfFolders(listed.name).join());
  form.set("file", file);
  return form;
}
