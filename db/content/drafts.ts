import { and, eq, isNotNull, sql } from "drizzle-orm";
import type { Database, Queryable, Transaction } from "../connect.js";
import { cleanJson, cleanText } from "../text.js";
import type { Facts } from "./facts.js";
import { deleteFiles, findFile } from "./files.js";
import { changeContent } from "./labels.js";
import { contents, drafts } from "./schema/contents.js";
import { type FileRole, files } from "./schema/files.js";
import { searchVector } from "./search-vector.js";

export type Draft = { facts: Facts; text: string };

export async function saveDraft(tx: Transaction, itemId: string, { facts, text }: Draft): Promise<void> {
  const statement = sql`
    insert into intake.drafts (item_id, facts, text)
    values (${itemId}, ${JSON.stringify(cleanJson(facts))}, ${cleanText(text)})
    on conflict (item_id) do update set facts = excluded.facts, text = excluded.text`;
  await tx.execute(statement);
}

/** The draft, and the user's own title, which says more than the source's. */
export async function readDraft(
  db: Database,
  itemId: string,
): Promise<(Draft & { ownTitle: string | null }) | undefined> {
  const statement = sql`select drafts.facts, drafts.text, own_title as "ownTitle"
    from intake.drafts join intake.contents using (item_id) where item_id = ${itemId}`;
  const [draft] = await db.execute<Draft & { ownTitle: string | null }>(statement);
  return draft;
}

/** Deletes what an unfinished run has left. */
export async function discardDraft(tx: Queryable, itemId: string): Promise<void> {
  await tx.delete(drafts).where(eq(drafts.itemId, itemId));
  await deleteFiles(tx, itemId, ["draft_original", "draft_cover"]);
}

/** Indexes the text now, outside any transaction, and returns the write that makes it the item's content. */
export function preparePublishing(itemId: string, { facts, text }: Draft): (tx: Transaction) => Promise<void> {
  const content = { facts, text: text || null, textTerms: searchVector({ D: text }) };
  return async (tx) => {
    let hadContent = false;
    await changeContent(tx, itemId, (current) => {
      hadContent = current.facts !== null;
      return content;
    });
    if (hadContent) await publishDraftFiles(tx, itemId);
    await tx.delete(drafts).where(eq(drafts.itemId, itemId));
  };
}

const PUBLISHED_ROLES = { draft_original: "original", draft_cover: "cover" } as const;

/** The role for a file that a step has found. It is a draft if the item has content, which a failure must not change. */
export async function roleOfFound(tx: Queryable, itemId: string, role: "original" | "cover"): Promise<FileRole> {
  const [published] = await tx
    .select({ itemId: contents.itemId })
    .from(contents)
    .where(and(eq(contents.itemId, itemId), isNotNull(contents.facts)));
  return published ? `draft_${role}` : role;
}

/** An original is only ever replaced by another: one whose link now leads to a page may be the last copy. */
async function publishDraftFiles(tx: Queryable, itemId: string): Promise<void> {
  for (const draft of ["draft_original", "draft_cover"] as const) {
    const file = await findFile(tx, itemId, [draft]);
    if (!file) continue;
    await deleteFiles(tx, itemId, [PUBLISHED_ROLES[draft]]);
    await tx.update(files).set({ role: PUBLISHED_ROLES[draft] }).where(eq(files.id, file.id));
  }
}
