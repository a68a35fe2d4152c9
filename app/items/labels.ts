// The title, tags and note that a user gives an item, whether typed or imported.
import { changeContent, type Labels, tidyTags, tidyTitle } from "../../db/content/labels.js";
import { database } from "../../trigger/index.js";

export type OwnLabels = { title?: string | null; tags?: string[]; note?: string | null };
type OwnColumns = Pick<Labels, "ownTitle" | "ownTags" | "note">;

/** In characters, but for `tags`, which is how many. */
export const LABEL_LIMITS = { title: 2000, tag: 200, tags: 200, note: 20_000 };
const MAX_FILE_NAME_LENGTH = 255;

export const tidyFileName = (name: string): string | null => tidyTitle(name.slice(0, MAX_FILE_NAME_LENGTH));

export function ownColumns({ title, tags = [], note }: OwnLabels): OwnColumns {
  return { ownTitle: tidyTitle(title), ownTags: tidyTags(tags), note: note?.trim() || null };
}

/** What a second save adds to the labels of the first. It takes nothing away. */
export function mergeLabels(current: OwnColumns, given: OwnLabels): OwnColumns {
  const { ownTitle, ownTags, note } = ownColumns(given);
  return {
    ownTitle: current.ownTitle ?? ownTitle,
    ownTags: tidyTags([...current.ownTags, ...ownTags]),
    note: current.note ?? note,
  };
}

/** Tags that are given replace all that are shown, found ones too. An empty title gives way to the found one again. */
export function editLabels(itemId: string, given: OwnLabels): Promise<boolean> {
  const { ownTitle, ownTags, note } = ownColumns(given);
  const change = {
    ...(given.title !== undefined && { ownTitle }),
    ...(given.tags && { ownTags, tagsAreEdited: true }),
    ...(given.note !== undefined && { note }),
  };
  return changeContent(database(), itemId, () => change);
}
