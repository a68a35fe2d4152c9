// A draft is what an item's steps have found so far. Nothing that the user has changes until it is published.
import { eq, type SQL, sql } from "drizzle-orm";
import type { Queryable } from "../connection/connect.js";
import { cleanJson, cleanText } from "../text.js";
import type { Facts } from "./facts.js";
import { attaching, isCurrent, type NewFile } from "./files.js";
import { type KnownTag, ownerOf, selectKnownTags } from "./known-tags.js";
import { changeContent, type LabelsAsRead, labelColumns, revision } from "./labels.js";
import { rowsOf } from "./rows.js";
import { contents, drafts, type Layout } from "./schema/contents.js";
import { files } from "./schema/files.js";
import { indexText } from "./search-vector.js";
import { promoteDraftFiles } from "./versions.js";

export type Draft = { facts: Facts; text: string; layout?: Layout | null };

/** What a run that did not finish may have left. */
const UNPUBLISHED = ["draft_original", "draft_cover", "refused"] as const;

/** A file takes its role at once if it displaces nothing of worth. With content or a `rival` file, it is a draft. */
function draftIf(itemId: string, role: "original" | "cover", rival: SQL): SQL {
  return sql`case
    when exists (select from ${contents} where item_id = ${itemId} and facts is not null)
      or exists (select from ${files} where item_id = ${itemId} and ${rival})
    then ${`draft_${role}`} else ${role} end`;
}

export const roleOfDownload = (itemId: string) => draftIf(itemId, "original", sql`role = 'original' and is_upload`);
export const roleOfUpload = (itemId: string) => draftIf(itemId, "original", sql`role = 'original'`);
export const roleOfCover = (itemId: string) => draftIf(itemId, "cover", sql`role = 'draft_original'`);

/**
 * Saves what was read from an original: a page that has just been fetched, which is stored with it, or the id of a
 * stored file. The files of any earlier draft go, so that they are not published with this one.
 */
export async function saveDraft(
  tx: Queryable,
  itemId: string,
  draft: Draft,
  original: NewFile | string,
): Promise<void> {
  const withFiles =
    typeof original === "string"
      ? sql`with outdated as (delete from ${files} where ${isCurrent(itemId, UNPUBLISHED)} and id <> ${original})`
      : attaching(original, itemId, roleOfDownload(itemId), UNPUBLISHED);
  const json = (value: unknown) => sql`${value ? JSON.stringify(cleanJson(value)) : null}::text::jsonb`;
  await tx.execute(sql`${withFiles}
    insert into ${drafts} (item_id, facts, text, layout)
    values (${itemId}, ${json(draft.facts)}, ${cleanText(draft.text)}, ${json(draft.layout)})
    on conflict (item_id) do update set (facts, text, layout) = (excluded.facts, excluded.text, excluded.layout)`);
}

export async function discardDraft(tx: Queryable, itemId: string): Promise<void> {
  await tx.execute(sql`
    with outdated as (delete from ${files} where ${isCurrent(itemId, UNPUBLISHED)})
    delete from ${drafts} where item_id = ${itemId}`);
}

export type StoredDraft = Draft & { labels?: LabelsAsRead; hasFiles?: boolean };

/** The draft, with what publishing it needs to know. */
export async function readDraft(db: Queryable, itemId: string): Promise<Required<StoredDraft> | undefined> {
  const [draft] = await db
    .select({
      ...{ facts: drafts.facts, text: drafts.text, layout: drafts.layout },
      labels: { ...labelColumns, revision },
      hasFiles: sql<boolean>`exists (select from ${files} where ${isCurrent(itemId, ["draft_original", "draft_cover"])})`,
    })
    .from(drafts)
    .innerJoin(contents, eq(contents.itemId, drafts.itemId))
    .where(eq(drafts.itemId, itemId));
  return draft;
}

/** The tags to look for in the item's library, and what gives the item's own once it is known which are there. */
export type TagChoice = { asked: string[]; choose: (known: KnownTag[]) => string[] };

/** Indexes the text now, outside any transaction, and returns the write that makes it the item's content. */
export function preparePublishing(
  itemId: string,
  draft: StoredDraft,
  tags?: TagChoice,
): (tx: Queryable) => Promise<void> {
  const { facts, text, layout = null, labels, hasFiles } = draft;
  const content = { facts, text: text || null, layout, ...indexText(text, facts.language) };
  return async (tx) => {
    const source = hasFiles ? await promoteDraftFiles(tx, itemId, content) : undefined;
    // The two share a statement, so that reusing tags costs no round trip.
    const known = await rowsOf<KnownTag>(
      tx,
      sql`
      with published as (delete from ${drafts} where item_id = ${itemId})
      ${selectKnownTags(tags?.asked ?? [], ownerOf(itemId), itemId)}`,
    );
    const tagged = tags && { facts: { ...facts, tags: tags.choose(known) } };
    await changeContent(tx, itemId, () => ({ ...content, ...source, ...tagged }), labels);
  };
}
