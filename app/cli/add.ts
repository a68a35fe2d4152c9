import type { ItemView } from "../contract/items.js";
import { isListOfLinks } from "../contract/link-list.js";
import { Client, type Globals } from "./client.js";
import { forEach } from "./each.js";
import { EXIT, ExitError } from "./exit.js";
import { findSources, openFile, type Source } from "./sources.js";
import { showProgress, styled } from "./terminal.js";
import { nameOf } from "./wording.js";

type Options = Globals & {
  title?: string;
  tags?: string[];
  note?: string;
  link?: string;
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
  const sources: Source[] = options.link
    ? args.map((path) => ({ given: path, open: () => openFile(path) }))
    : await findSources(args.length > 0 ? args : ["-"]);
  if (options.title !== undefined && sources.length > 1)
    throw new ExitError(EXIT.usage, `--title is for one item, and there are ${sources.length}.`);

  await forEach(client, sources, options, async (source, index) => {
    if (sources.length > A_HANDFUL) showProgress(`Saving ${index + 1} of ${sources.length}`, "saving");
    const bulk = options.bulk || source.isFromFolder || sources.length > A_HANDFUL;
    const response = await client.request("POST", "/api/items", await bodyOf(source, { ...options, bulk }));
    const item: ItemView = await response.json();
    const isNew = response.status === 201;
    const line = [styled("dim", item.id), `  ${isNew ? "added" : "already saved"}  ${nameOf(item)}`];
    return { item, isNew, line };
  });
}

async function bodyOf(source: Source, { title, tags, note, link, bulk, document }: Options): Promise<object> {
  if ("problem" in source) throw new Error(source.problem);
  if ("url" in source) return { url: source.url, title, tags, note, bulk };
  const file = await source.open();
  if (!document && !link && !source.isFromFolder && (await isListOfLinks(file)))
    throw new Error(
      "This looks like a list of links. Use `intake import` for its links, or --document to save the file.",
    );
  const form = new FormData();
  for (const [name, value] of Object.entries({ title, tags, note, bulk, url: link }))
    if (value) form.set(name, String(value));
  form.set("file", file);
  return form;
}
