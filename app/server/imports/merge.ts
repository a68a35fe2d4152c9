// What a row does to an item that already has its link, and what the user is told of that.
import type { Labels } from "../../../db/content/labels.js";
import type { Entry, Remark } from "../../../db/content/schema/imports.js";
import { without } from "../../../db/content/tags.js";
import { hideUrlPasswords } from "../../../db/text.js";
import { holdsNote, mergeLabels, NOTE_TOO_LONG, TOO_MANY_TAGS } from "../items/labels.js";
import { quoted } from "./files/row.js";

export type OwnLabels = Pick<Labels, "ownTitle" | "ownTags" | "note" | "ownDate"> &
  Partial<Pick<Labels, "removedTags" | "tagsAreEdited" | "facts">>;

/** Takes out a note that was merged into another, or that was all of it. */
function withoutParagraphs(note: string | null, part: string | null): string | null {
  if (!note || !part) return note;
  return `\n\n${note}\n\n`.replace(`\n\n${part}\n\n`, "\n\n").trim() || null;
}

/** Without what an import in the wrong encoding gave it. Anything that the user has changed since stays. */
function withoutMisread(current: OwnLabels, { misread, tags }: Entry): OwnLabels {
  if (!misread) return current;
  return {
    ...current,
    ownTitle: current.ownTitle === misread.title ? null : current.ownTitle,
    ownTags: without(current.ownTags, without(misread.tags, tags)),
    note: withoutParagraphs(current.note, misread.note),
  };
}

/** An export of ours lists the item's automatic tags. They stay automatic, or removed if the user has removed them. */
function withoutAutomaticTags({ removedTags = [], tagsAreEdited, facts }: OwnLabels, entry: Entry): Entry {
  const automatic = tagsAreEdited || entry.isOwnExport ? (facts?.tags ?? []) : [];
  return { ...entry, tags: without(entry.tags, [...removedTags, ...automatic]) };
}

export function mergeEntry<Current extends OwnLabels>(current: Current, entry: Entry): Current {
  const merged = mergeLabels(withoutMisread(current, entry), withoutAutomaticTags(current, entry));
  // An item that is still to be read would get the automatic tags that the export says were removed.
  return { ...current, ...merged, ...(entry.tagsAreEdited && !current.facts && { tagsAreEdited: true }) };
}

/** `merged` is the item's labels once the entry has been merged. */
export function describeMerge(entry: Entry, merged: OwnLabels, wasInTrash = false): Remark {
  const { url, place = { row: 0 }, repeats, title, note, date } = entry;
  const inFile = repeats?.file && repeats.file !== place.file ? ` of ${quoted(repeats.file)}` : "";
  const saved = wasInTrash ? "was already saved, and is back from the trash" : "was already saved";
  const what = repeats ? `is also in row ${repeats.row}${inFile}` : saved;
  const differing = [title && title !== merged.ownTitle && "title", date && date !== merged.ownDate && "date"].filter(
    Boolean,
  );
  const kept = differing.length > 0 ? ` The item keeps the ${differing.join(" and the ")} that it had.` : "";
  const noRoom = holdsNote(merged.note, note) ? "" : ` Its note is left out. ${NOTE_TOO_LONG}`;
  const leftOut = without(withoutAutomaticTags(merged, entry).tags, merged.ownTags).length;
  const full = leftOut > 0 ? ` ${TOO_MANY_TAGS} It has no room for ${leftOut} of this row's.` : "";
  return { ...place, why: `${quoted(hideUrlPasswords(url))} ${what}.${kept}${noRoom}${full}` };
}
