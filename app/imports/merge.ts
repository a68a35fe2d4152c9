// What a row does to an item that already has its link, and what the user is told of that.
import type { Labels } from "../../db/content/labels.js";
import type { Entry, Remark } from "../../db/content/schema/imports.js";
import { hideUrlPasswords } from "../../db/text.js";
import { mergeLabels } from "../items/labels.js";
import { quoted } from "./files/row.js";

export type OwnLabels = Pick<Labels, "ownTitle" | "ownTags" | "note"> &
  Partial<Pick<Labels, "tagsAreEdited" | "facts">>;

/** Without what an import in the wrong encoding gave it. Anything that the user has changed since stays. */
function withoutMisread(current: OwnLabels, { misread, tags }: Entry): OwnLabels {
  if (!misread) return current;
  return {
    ownTitle: current.ownTitle === misread.title ? null : current.ownTitle,
    ownTags: current.ownTags.filter((tag) => tags.includes(tag) || !misread.tags.includes(tag)),
    note: current.note === misread.note ? null : current.note,
  };
}

/** An earlier export may list automatic tags that the user has since removed from the item. */
function withoutRemovedTags({ tagsAreEdited, facts }: OwnLabels, entry: Entry): Entry {
  const automatic = tagsAreEdited ? (facts?.tags ?? []) : [];
  return { ...entry, tags: entry.tags.filter((tag) => !automatic.includes(tag)) };
}

export function mergeEntry<Current extends OwnLabels>(current: Current, entry: Entry): Current {
  return { ...current, ...mergeLabels(withoutMisread(current, entry), withoutRemovedTags(current, entry)) };
}

/** `merged` is the item's labels once the entry has been merged. */
export function describeMerge({ url, place = { row: 0 }, repeats, title, note }: Entry, merged: OwnLabels): Remark {
  const inFile = repeats?.file && repeats.file !== place.file ? ` of ${quoted(repeats.file)}` : "";
  const what = repeats ? `is also in row ${repeats.row}${inFile}` : "was already saved";
  const lost = [title && title !== merged.ownTitle && "title", note && note !== merged.note && "note"].filter(Boolean);
  const kept = lost.length > 0 ? ` The item keeps the ${lost.join(" and ")} that it had.` : "";
  return { ...place, why: `${quoted(hideUrlPasswords(url))} ${what}.${kept}` };
}
