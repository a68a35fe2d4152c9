// The title, tags, note and date that a user gives an item, whether typed or imported.
import { ownerOf, readSpellings } from "../../../db/content/known-tags.js";
import { changeContent, type Labels, shownTags, tidyTags, tidyTitle } from "../../../db/content/labels.js";
import { isAmong, MAX_TAGS, without } from "../../../db/content/tags.js";
import { cleanText } from "../../../db/text.js";
import { database } from "../../../trigger/index.js";
import { Refusal } from "../refusal.js";

export type OwnLabels = { title?: string | null; tags?: string[]; note?: string | null; date?: string | null };
type OwnColumns = Pick<Labels, "ownTitle" | "ownTags" | "note" | "ownDate">;
export type TagChange = { addTags?: string[]; removeTags?: string[] };

/** In characters, but for `tags`, which is how many. */
export const LABEL_LIMITS = { title: 2000, tag: 200, tags: MAX_TAGS, note: 20_000 };
export const TOO_MANY_TAGS = `An item can have at most ${MAX_TAGS} tags.`;
export const NOTE_TOO_LONG = `With the note that the item has, this one would pass the limit of ${LABEL_LIMITS.note} characters.`;
const MAX_FILE_NAME_LENGTH = 255;

export const tidyFileName = (name: string): string | null => tidyTitle(name.slice(0, MAX_FILE_NAME_LENGTH));

export function ownColumns({ title, tags = [], note, date }: OwnLabels): OwnColumns {
  return { ownTitle: tidyTitle(title), ownTags: tidyTags(tags), note: note?.trim() || null, ownDate: date ?? null };
}

/** An item that went past the limit before merging kept to it loses nothing. */
export const roomForTags = ({ ownTags }: Pick<Labels, "ownTags">) => Math.max(MAX_TAGS, ownTags.length);

/** Each line between line ends, without the blanks that exports and forms change. */
const asLines = (note: string) => `\n${note.trim().replace(/\s+/g, (blank) => (/[\r\n]/.test(blank) ? "\n" : " "))}\n`;

/** Whether `note` already has `part`, as whole lines. */
export function holdsNote(note: string | null, part: string | null | undefined): boolean {
  return !part?.trim() || asLines(cleanText(note ?? "")).includes(asLines(cleanText(part)));
}

/** Appends a note if there is room. The same one again adds nothing, and one that has grown takes the old one's place. */
function joinNotes(current: string | null, given: string | null): string | null {
  if (holdsNote(current, given)) return current;
  if (holdsNote(given, current)) return given;
  const joined = `${current}\n\n${given}`;
  return joined.length > LABEL_LIMITS.note ? current : joined;
}

/** What a second save adds to the labels of the first, as far as there is room. It takes nothing away. */
export function mergeLabels(current: OwnColumns, given: OwnLabels): OwnColumns {
  const { ownTitle, ownTags, note, ownDate } = ownColumns(given);
  return {
    ownTitle: current.ownTitle ?? ownTitle,
    ownTags: tidyTags([...current.ownTags, ...ownTags]).slice(0, roomForTags(current)),
    note: joinNotes(current.note, note),
    ownDate: current.ownDate ?? ownDate,
  };
}

/** Adds and removes some tags. The other automatic ones stay automatic. */
export function retagged(current: Labels, { addTags = [], removeTags = [] }: TagChange): Labels {
  const removed = tidyTags([...current.removedTags, ...(current.facts?.tags ?? []).filter(isAmong(removeTags))]);
  return {
    ...current,
    ownTags: tidyTags([...without(current.ownTags, removeTags), ...addTags]),
    removedTags: without(removed, addTags).slice(-MAX_TAGS),
  };
}

/** Gives the whole list. Only if that leaves out an automatic tag does it say that no others are wanted. */
function withExactTags(current: Labels, tags: string[]): Labels {
  const shown = shownTags(current);
  const next = retagged(current, { addTags: tags, removeTags: shown });
  const dropsAutomatic = without(shown, [...current.ownTags, ...tags]).length > 0;
  return { ...next, tagsAreEdited: current.tagsAreEdited || dropsAutomatic };
}

/** An empty title gives way to the found one again. */
export async function editLabels(itemId: string, given: OwnLabels & TagChange): Promise<boolean> {
  const { ownTitle, ownTags: tags, note, ownDate } = ownColumns(given);
  const [addTags, removeTags] = [tidyTags(given.addTags ?? []), tidyTags(given.removeTags ?? [])];
  const spell = await readSpellings(database(), [...tags, ...addTags], ownerOf(itemId), itemId);

  return changeContent(database(), itemId, (current) => {
    const listed = given.tags ? withExactTags(current, tags.map(spell)) : current;
    const { ownTags, removedTags, tagsAreEdited } = retagged(listed, { addTags: addTags.map(spell), removeTags });
    if (ownTags.length > roomForTags(current)) throw new Refusal(400, "invalid_request", TOO_MANY_TAGS);
    return {
      ...{ ownTags, removedTags, tagsAreEdited },
      ...(given.title !== undefined && { ownTitle }),
      ...(given.note !== undefined && { note }),
      ...(given.date !== undefined && { ownDate }),
    };
  });
}
