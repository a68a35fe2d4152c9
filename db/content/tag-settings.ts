import { eq, sql } from "drizzle-orm";
import type { Queryable } from "../connection/connect.js";
import { tagSettings } from "./schema/contents.js";
import { listTags } from "./tag-list.js";

export type TagSettings = { ownOnly: boolean };

/** Of an owner's own tags, so many of the commonest can be given automatically. */
const MAX_OWN_TAGS = 2000;

/** In a query of `contents`. */
export const takesOwnTagsOnly = sql<boolean>`exists (
  select from ${tagSettings} where tag_settings.owner = contents.owner and own_only)`;

export async function readTagSettings(db: Queryable, owner: string): Promise<TagSettings> {
  const [stored] = await db.select().from(tagSettings).where(eq(tagSettings.owner, owner));
  return { ownOnly: stored?.ownOnly ?? false };
}

export async function saveTagSettings(db: Queryable, owner: string, settings: TagSettings): Promise<void> {
  await db
    .insert(tagSettings)
    .values({ owner, ...settings })
    .onConflictDoUpdate({ target: tagSettings.owner, set: settings });
}

/** The commonest first. */
export async function listOwnTags(db: Queryable, owner: string): Promise<string[]> {
  const listed = await listTags(db, { limit: MAX_OWN_TAGS }, { owner });
  return listed.filter(({ own }) => own).map(({ tag }) => tag);
}
