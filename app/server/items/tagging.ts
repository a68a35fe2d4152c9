// Changes to the tags of many items at once.
import { and, inArray, type SQL } from "drizzle-orm";
import { findByOwner, readSpellings } from "../../../db/content/known-tags.js";
import { type Labels, shownTags } from "../../../db/content/labels.js";
import { relabel } from "../../../db/content/relabel.js";
import { hasTag } from "../../../db/content/taggings.js";
import { isAmong, without } from "../../../db/content/tags.js";
import { inScope, type Scope } from "../../../db/ledger/reads/item.js";
import { items } from "../../../db/ledger/schema/items.js";
import { database, type Skipped } from "../../../trigger/index.js";
import { retagged, roomForTags, type TagChange, TOO_MANY_TAGS } from "./labels.js";

/** A batch is one transaction, during which the embedded database serves nobody else. */
const BATCH = 250;

/** Calls `change` for each item that meets the condition, with `tags` as that item's library spells them. */
async function changeEach(
  condition: SQL | undefined,
  scope: Scope,
  tags: string[],
  change: (current: Labels, spelt: string[]) => Labels,
): Promise<void> {
  for (const { owner, itemIds } of await findByOwner(database(), and(condition, inScope(scope)))) {
    const spelt = tags.map(await readSpellings(database(), tags, owner));
    for (let at = 0; at < itemIds.length; at += BATCH) {
      const batch = itemIds.slice(at, at + BATCH);
      await database().transaction((tx) => relabel(tx, batch, (current) => change(current, spelt)));
    }
  }
}

/** What an item gained and lost, which is what an Undo must reverse. */
export type Retagged = { id: string; added: string[]; removed: string[]; wereAutomatic?: string[] };

const automaticTags = (labels: Labels) => without(shownTags(labels), labels.ownTags);

/** Forgets what the user did to these tags, so that each is shown if Intake has found it. */
const withRestored = (labels: Labels, tags: string[]): Labels => ({
  ...labels,
  ownTags: without(labels.ownTags, tags),
  removedTags: without(labels.removedTags, tags),
});

export async function tagItems(
  itemIds: string[],
  { addTags = [], removeTags, restoreTags = [] }: TagChange & { restoreTags?: string[] },
  scope: Scope,
): Promise<{ changed: Retagged[]; skipped: Skipped[] }> {
  const changed: Retagged[] = [];
  const skipped = new Map(itemIds.map((id) => [id, "There is no such item, or it cannot have tags."]));
  await changeEach(inArray(items.id, itemIds), scope, addTags, (current, spelt) => {
    const id = current.itemId;
    const next = retagged(withRestored(current, restoreTags), { addTags: spelt, removeTags });
    if (next.ownTags.length > roomForTags(current)) {
      skipped.set(id, TOO_MANY_TAGS);
      return current;
    }
    skipped.delete(id);
    const [before, after] = [shownTags(current), shownTags(next)];
    const [added, removed] = [without(after, before), without(before, after)];
    const wereAutomatic = without(automaticTags(current), automaticTags(next));
    if (wereAutomatic.length > 0) changed.push({ id, added, removed, wereAutomatic });
    else if (added.length + removed.length > 0) changed.push({ id, added, removed });
    return next;
  });
  return { changed, skipped: [...skipped].map(([id, why]) => ({ id, why })) };
}

/**
 * Puts `to` in the place of each of `from`, as the user's own tag, or with no `to` only takes them off. Returns on how
 * many items. If it is cut short, the same call does the rest.
 */
export async function replaceTags(from: string[], to: string | undefined, scope: Scope): Promise<number> {
  const isReplaced = isAmong(from);
  const wanted = to === undefined ? [] : [to];
  let count = 0;
  await changeEach(hasTag(...from), scope, wanted, (current, stored) => {
    if (!shownTags(current).some(isReplaced)) return current;
    count++;
    // A merge keeps the spelling of the tag that stays. Renaming a tag to itself is how that is changed.
    const addTags = wanted.some(isReplaced) ? wanted : stored;
    const inPlace = current.ownTags.flatMap((tag) => (isReplaced(tag) ? addTags : tag));
    return retagged({ ...current, ownTags: inPlace }, { addTags, removeTags: without(from, wanted) });
  });
  return count;
}
