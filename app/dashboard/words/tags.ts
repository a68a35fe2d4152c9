import type { CardView } from "../../contract/items.js";
import { ARCHIVED, isAmong, isStateTag, STARRED } from "../../contract/rules.js";

export const isStarred = ({ ownTags }: CardView) => isAmong(ownTags)(STARRED);
export const isArchived = ({ ownTags }: CardView) => isAmong(ownTags)(ARCHIVED);

/** Without the tags that are shown as a star or as being archived. */
export const plainTags = ({ tags }: CardView) => tags.filter((tag) => !isStateTag(tag));

const partsOf = (typed: string) =>
  typed
    .split(/[,，、]/)
    .map((tag) => tag.trim())
    .filter(Boolean);

/** Tags as they are typed into one field. A known tag that has a comma of its own, as imported ones may, stays whole. */
export function splitTags(typed: string, known: string[] = []): string[] {
  const parts = partsOf(typed);
  for (const tag of known) {
    const own = partsOf(tag);
    const at = parts.findIndex((_, start) => own.every((part, offset) => parts[start + offset] === part));
    if (at >= 0 && own.length > 0) parts.splice(at, own.length, tag);
  }
  return parts;
}
