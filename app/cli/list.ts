import type { CardView } from "../contract/items.js";
import type { Page } from "../server/items/read.js";
import { Client, type Globals } from "./client.js";
import { type Line, print, report, styled, warn } from "./terminal.js";
import { itemLine } from "./wording.js";

type Filter = Partial<Record<"status" | "reason" | "kind" | "tag" | "host" | "date", string>>;
type Options = Globals & Filter & { sort?: string; limit: number; all?: boolean; ids?: boolean; trash?: boolean };

/** The most that the API gives at once. */
const PAGE = 200;

function linesOf(item: CardView): Line[] {
  const passage = item.snippet?.map(({ text, match }) => (match ? styled("bold", text) : text));
  return passage ? [itemLine(item), ["    ", ...passage]] : [itemLine(item)];
}

function guessLine({ nearQuery, leftOut }: Page): string {
  return leftOut.length > 0
    ? `No item has all the words. Showing matches for: ${nearQuery} (without: ${leftOut.join(" ")})`
    : `No exact matches. Showing near matches for: ${nearQuery}`;
}

/** Lists the newest items or, given `q`, the best matches. */
export async function list(q: string | undefined, options: Options): Promise<void> {
  const client = new Client(options);
  const { status, reason, kind, tag, host, date, sort, json } = options;
  const filter = { q, status, reason, kind, tag, host, date, trash: options.trash ? "true" : undefined };
  const wanted = options.all ? Number.POSITIVE_INFINITY : options.limit;
  const collected: CardView[] = [];
  let count = 0;
  let cursor: string | undefined;
  let first: Page | undefined;

  do {
    const page = await client.get<Page>("/api/items", {
      ...filter,
      sort,
      cursor,
      limit: Math.min(PAGE, wanted - count),
    });
    first ??= page;
    if (page.matchesTrash && !json) warn("There is a match in the trash. Show it with --trash.");
    // Bare ids are piped into commands that change or delete their items, which must not act on a guess.
    if (page.nearQuery && options.ids && !json) return warn(`No item matches. Did you mean: ${page.nearQuery}`);
    if (page.nearQuery && page === first && !json) warn(guessLine(page));
    count += page.items.length;
    cursor = page.nextCursor ?? undefined;
    if (json) collected.push(...page.items);
    else if (!(await print(page.items.flatMap(options.ids ? ({ id }) => [id] : linesOf)))) return;
  } while (cursor && count < wanted);

  const { nearQuery, leftOut, matchesTrash } = first;
  const hasMore = cursor !== undefined;
  if (json) await report(options, { items: collected, hasMore, nearQuery, leftOut, matchesTrash }, []);
  else if (cursor) warn(styled("dim", "There are more. Show them with --limit or --all."));
  else if (count === 0 && !matchesTrash)
    warn(options.owner || Object.values(filter).some(Boolean) ? "No item matches." : "There are no items yet.");
}
